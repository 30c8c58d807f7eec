//! Acceptance criteria. They are the request's and the ticket's own words, never a model's.

use reflex_agent::one_line;
use reflex_schema::{Criterion, CriterionState};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::squeezed;

const MAX_CRITERIA: usize = 50;
const MAX_CHARS: usize = 600;
const HEADINGS: [&str; 3] = ["acceptance criteria", "definition of done", "done when"];
const MARKS: &str = "`*_~\\[]\"'“”‘’";
const MISQUOTED: &str =
    "A criterion went unjudged, and the lead called one unmet in words that the request lacks";

#[derive(Deserialize, JsonSchema)]
pub(super) struct Judged {
    /// Word for word.
    criterion: String,
    /// The code or test that settles it, or what is missing.
    reason: String,
    state: CriterionState,
}

/// The items of each list that stands under a heading such as "Acceptance criteria".
pub(super) fn listed(intent: &str) -> Vec<String> {
    // Under a heading, whether its list has begun.
    let (mut has_begun, mut found) = (None, Vec::new());
    for whole in intent.lines().filter(|line| !line.trim().is_empty()) {
        let line = whole.trim_start_matches([' ', '\t', '>', '\u{feff}']);
        let words = line.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        has_begun = match (has_begun, item(line)) {
            _ if HEADINGS.contains(&one_line(&words, MAX_CHARS).as_str()) => Some(false),
            (Some(_), Some(item)) => {
                found.push(one_line(item, MAX_CHARS));
                Some(true)
            }
            (Some(true), None) if !whole.starts_with([' ', '\t']) => None,
            (_, None) if line.starts_with('#') => None,
            _ => has_begun,
        };
    }
    found.retain(|criterion| !criterion.is_empty());
    found
}

fn item(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once([' ', '\t'])?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u32>().is_ok());
    let rest = rest.trim_start();
    let unboxed = ["[ ]", "[x]", "[X]"].iter().find_map(|tick| rest.strip_prefix(tick));
    (is_number || matches!(mark, "-" | "*" | "+" | "•")).then_some(unboxed.unwrap_or(rest))
}

/// `text` without what a model drops as it quotes: spacing, case, Markdown marks and link targets.
fn key(text: &str) -> String {
    let words = text.lines().flat_map(|line| line.split("](").enumerate()).map(|(at, piece)| {
        piece.split_once(')').filter(|_| at > 0).map_or(piece, |(_target, rest)| rest)
    });
    let mut key = squeezed(&words.collect::<String>());
    key.retain(|c| !MARKS.contains(c));
    key.trim_end_matches('.').to_lowercase()
}

/// One that is listed and was not judged is unclear. One that the model made up is dropped. If that
/// one was unmet, it may be a listed one in other words, so a gap comes with the criteria.
pub(super) fn settle(intent: &str, judged: Vec<Judged>) -> (Vec<Criterion>, Option<&'static str>) {
    let whole = key(intent);
    let is_stated =
        |it: &Judged| !key(&it.criterion).is_empty() && whole.contains(&key(&it.criterion));
    let (mut judged, dropped): (Vec<_>, Vec<_>) = judged.into_iter().partition(is_stated);
    let has_dropped_unmet = dropped.iter().any(|it| it.state == CriterionState::Unmet);
    let with = |text: String, it: Judged| Criterion {
        text,
        state: it.state,
        reason: one_line(&it.reason, MAX_CHARS),
    };
    let (mut criteria, mut gap) = (Vec::new(), None);
    for text in listed(intent) {
        // A quote may run on past the item's first line. The shortest is the closest.
        let own = key(&text);
        let quotes = judged.iter().map(|it| key(&it.criterion)).enumerate();
        let quotes = quotes.filter(|(_, quote)| quote.starts_with(&own));
        criteria.push(match quotes.min_by_key(|(_, quote)| quote.len()) {
            Some((position, _)) => with(text, judged.remove(position)),
            None => {
                gap = has_dropped_unmet.then_some(MISQUOTED);
                let reason = "No reviewer judged it".into();
                Criterion { text, state: CriterionState::Unclear, reason }
            }
        });
    }
    criteria.extend(judged.into_iter().map(|it| with(one_line(&it.criterion, MAX_CHARS), it)));
    if criteria.len() > MAX_CRITERIA {
        criteria.sort_by_key(|it| it.state == CriterionState::Met);
        criteria.truncate(MAX_CRITERIA);
    }
    (criteria, gap)
}

#[cfg(test)]
mod tests {
    use super::listed;

    #[test]
    fn a_list_counts_only_under_its_heading() {
        let text = "- A note\r\n\r\n**Acceptance  Criteria:**\r\n\r\n- [ ] Café is 10% off\r\n\
                    > 2)\tIt rounds down\r\n\r\n## Checklist\r\n- [x] I ran the tests\r\n";
        assert_eq!(listed(text), ["Café is 10% off", "It rounds down"]);
    }
}
