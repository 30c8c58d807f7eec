//! Holding a claim to the files: its path, its symbol and its quoted lines must exist.

use std::ops::RangeInclusive;

use reflex_sandbox::Secrets;
use reflex_schema::ReviewFinding;

use super::change::{Change, rows};

const MAX_QUOTE_LINES: usize = 20;
const MAX_QUOTE_BYTES: usize = 2000;

pub(super) type Lines = RangeInclusive<u32>;

/// Looks at the files as the reviewers were shown them.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub change: &'a Change<'a>,
    pub secrets: &'a Secrets,
}

impl Locator<'_> {
    /// Moves `finding` to where its quote is, nearest to its line. An error says what is missing.
    pub fn place(self, finding: &mut ReviewFinding, symbol: Option<&str>) -> Result<(), String> {
        let mut fault = format!("There is no text file {}", finding.path);
        for removed in [finding.removed, !finding.removed] {
            let Some(text) = self.text(&finding.path, removed) else { continue };
            let near = finding.line.unwrap_or(1);
            let found = find(&text, &finding.quote, near)
                .or_else(|| find(&text, &without_diff_marks(&finding.quote), near));
            let Some(lines) = found else {
                fault = format!("The quoted lines are not in {}", finding.path);
                continue;
            };
            if let Some(symbol) = symbol.filter(|symbol| !has_symbol(&text, symbol)) {
                return Err(format!("There is no {symbol} in {}", finding.path));
            }
            finding.removed = removed;
            self.settle(finding, &text, lines);
            return Ok(());
        }
        Err(fault)
    }

    /// Moves an earlier round's finding to where its lines are now, and says whether they still are.
    pub fn follow(self, finding: &mut ReviewFinding) -> bool {
        let mut paths = vec![finding.path.clone()];
        if !finding.removed && self.is_gone(&finding.path) {
            let line = finding.quote.lines().map(str::trim).max_by_key(|line| line.len());
            let has_it = |patch: &str| line.is_some_and(|line| patch.contains(line));
            let files = self.change.files.iter().filter(|file| file.patch().is_some_and(has_it));
            paths = files.take(MAX_QUOTE_LINES).map(|file| file.path.clone()).collect();
        }
        for path in paths {
            if let Some(text) = self.text(&path, finding.removed)
                && let Some(lines) = find(&text, &finding.quote, finding.line.unwrap_or(1))
            {
                finding.path = path;
                self.settle(finding, &text, lines);
                return true;
            }
        }
        (finding.line, finding.anchor) = (None, None);
        false
    }

    /// Quotes the finding's own line, for one that no model made.
    pub fn quote(self, finding: &mut ReviewFinding) {
        if let Some((text, line)) = self.text(&finding.path, false).zip(finding.line) {
            self.settle(finding, &text, line..=line);
        }
    }

    pub fn is_gone(self, path: &str) -> bool {
        self.change.text(path, false).is_none()
    }

    fn text(self, path: &str, before: bool) -> Option<String> {
        Some(self.secrets.redact(self.change.text(path, before)?.trim_start_matches('\u{feff}')))
    }

    fn settle(self, finding: &mut ReviewFinding, text: &str, lines: Lines) {
        let (start, length) = (*lines.start() as usize, lines.clone().count());
        let quoted = text.lines().skip(start.saturating_sub(1)).take(length.min(MAX_QUOTE_LINES));
        finding.quote = quoted.collect::<Vec<_>>().join("\n");
        finding.quote.truncate(finding.quote.floor_char_boundary(MAX_QUOTE_BYTES));
        finding.line = Some(*lines.start());
        let patch = self.change.file(&finding.path).and_then(|file| file.patch());
        finding.anchor = patch.and_then(|patch| anchor(patch, &lines, finding.removed));
    }
}

/// The lines that a finding quotes, if they were found.
pub(super) fn lines_of(finding: &ReviewFinding) -> Option<Lines> {
    let more = finding.quote.matches('\n').count() as u32;
    finding.line.map(|line| line..=line + more)
}

/// `text` without spacing, which neither a model nor a formatter keeps.
pub(super) fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).collect()
}

fn find(text: &str, quote: &str, near: u32) -> Option<Lines> {
    let quote = Some(squeezed(quote)).filter(|quote| !quote.is_empty())?;
    let (mut all, mut ends) = (String::new(), Vec::new());
    for line in text.split('\n') {
        all += &squeezed(line);
        ends.push(all.len());
    }
    let line_at = |at: usize| 1 + ends.partition_point(|&end| end <= at) as u32;
    let places =
        all.match_indices(&quote).map(|(at, _)| line_at(at)..=line_at(at + quote.len() - 1));
    places.min_by_key(|lines| near.abs_diff(near.clamp(*lines.start(), *lines.end())))
}

fn without_diff_marks(quote: &str) -> String {
    quote.lines().map(|line| line.strip_prefix(['+', '-']).unwrap_or(line)).collect()
}

/// Of `Cart.total()`, only `total` need stand in the file.
fn has_symbol(text: &str, symbol: &str) -> bool {
    let is_break = |c: char| !c.is_alphanumeric() && c != '_';
    let path = symbol.split(['(', '<']).next().unwrap_or_default();
    let name = path.split(is_break).rfind(|word| !word.is_empty());
    name.is_none_or(|name| text.split(is_break).any(|word| word == name))
}

/// The last of `lines` that is changed, or else the last that a hunk shows.
fn anchor(patch: &str, lines: &Lines, removed: bool) -> Option<u32> {
    let shown = rows(patch).filter_map(|row| {
        let (own, other) = if removed { (row.old, row.new) } else { (row.new, row.old) };
        // A forge numbers an unchanged line by the new side only.
        let own = own.filter(|own| lines.contains(own) && !(removed && other.is_some()))?;
        Some((other.is_none(), own))
    });
    shown.max().map(|(_, line)| line)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use reflex_rules::unified_diff;

    use super::*;

    #[test]
    fn a_quote_is_found_whatever_its_spacing_and_nearest_to_its_line() {
        let text = "def a():\r\n\treturn  é\r\n\r\ndef b():\r\n    return é\r\n";
        assert_eq!(find(text, "return é", 1), Some(2..=2));
        assert_eq!(find(text, "return é", 900), Some(5..=5));
        assert_eq!(find(text, "  return é\ndef b():", 1), Some(2..=4));
        assert_eq!(find(text, "return e", 2), None);
        assert_eq!(find(text, " \n", 2), None);
    }

    #[test]
    fn a_symbol_is_a_whole_word() {
        assert!(has_symbol("fn total(&self)", "Cart::total(items)"));
        assert!(!has_symbol("fn subtotal(&self)", "Cart::total"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn only_lines_in_a_hunk_are_anchors(added in 0..30usize, asked in 1..32u32) {
            // Lines that look like a diff's own must not mislead.
            let mut lines: Vec<_> = (0..30).map(|n| format!("@@ -{n} +{n} @@\n")).collect();
            let old = lines.concat();
            lines.insert(added, "++ new\n".into());
            let patch = unified_diff("a", Some(&old), Some(&lines.concat())).patch;
            let is_shown = asked.abs_diff(added as u32 + 1) <= 3;
            prop_assert_eq!(anchor(&patch, &(asked..=asked), false), is_shown.then_some(asked));
            prop_assert_eq!(anchor(&patch, &(1..=31), false), Some(added as u32 + 1));
            prop_assert_eq!(anchor(&patch, &(1..=31), true), None);
        }
    }
}
