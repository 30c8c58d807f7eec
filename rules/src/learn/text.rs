//! Lessons about files that are not source code: one term that the human put for another.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use reflex_schema::Check;
use regex::Regex;

use super::code::words_in;
use super::draft::Draft;
use super::hunks::Hunk;
use super::paths::files_like;
use super::wording::{Wording, quoted};
use super::{Correction, Refusal, Refused};

const MAX_TERM_TOKENS: usize = 3;
/// Each is searched for in the changed files, so their number is bounded.
const MAX_TERMS: usize = 50;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+([./@-]\w+)*|\S").expect("a valid literal"));

pub(super) fn lessons<'t>(correction: &Correction<'t>, refused: &mut Refused) -> Vec<Draft<'t>> {
    let mut swaps = BTreeMap::<_, Vec<_>>::new();
    for (path, hunks) in &correction.texts {
        for hunk in hunks {
            let site = hunk.site(path);
            let swap = swapped(hunk).filter(|(old, _)| is_term(old));
            let why = if swap.is_some() { Refusal::OneOff } else { Refusal::Value };
            refused.add(path, *site.before.start(), why);
            if let Some(swap) = swap {
                swaps.entry((files_like(path), swap)).or_default().push((site, hunk));
            }
        }
    }
    swaps.retain(|(_, (old, new)), places| {
        places.len() > 1 || correction.names(words_in(old).chain(words_in(new)))
    });
    let mut drafts = Vec::new();
    for ((glob, (old, new)), places) in swaps.into_iter().take(MAX_TERMS) {
        let edge =
            |end: Option<char>| if end.is_some_and(char::is_alphanumeric) { r"\b" } else { "" };
        let (first, last) = (edge(old.chars().next()), edge(old.chars().last()));
        let regex = format!("{first}{}{last}", regex::escape(old));
        let Ok(term) = Regex::new(&regex) else { continue };
        let mut paths: Vec<_> = places.iter().map(|(site, _)| &site.path).collect();
        paths.dedup();
        let remains = |path: &&String| {
            correction.versions(path).1.is_some_and(|(_, text)| term.is_match(text))
        };
        if paths.iter().any(remains) {
            continue;
        }
        let statement = format!("Write {} instead of {}.", quoted(new), quoted(old));
        let mut draft = Draft::new(
            Wording::new(format!("no {old}"), statement),
            Check::ForbiddenText { regex },
        );
        draft.scope.include.push(glob);
        for (site, hunk) in places {
            draft.add_text_site(site, hunk.before[0], hunk.after[0]);
        }
        drafts.push(draft);
    }
    drafts
}

/// The few tokens in which one line differs from its successor.
fn swapped<'t>(hunk: &Hunk<'t>) -> Option<(&'t str, &'t str)> {
    let (&[before], &[after]) = (&hunk.before[..], &hunk.after[..]) else { return None };
    let [old, new] = [before, after].map(|line| TOKEN.find_iter(line).collect::<Vec<_>>());
    let is_same = |(a, b): &(&regex::Match, &regex::Match)| a.as_str() == b.as_str();
    let start = old.iter().zip(&new).take_while(is_same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(is_same).count();
    let middle = |line: &'t str, tokens: &[regex::Match]| {
        let own = &tokens[start..tokens.len() - end];
        (own.len() <= MAX_TERM_TOKENS).then_some(&line[own.first()?.start()..own.last()?.end()])
    };
    middle(before, &old).zip(middle(after, &new))
}

/// Versions, amounts and switches change all the time, and say nothing of how to write.
fn is_term(text: &str) -> bool {
    let is_switch = ["true", "false", "yes", "off", "null"].contains(&&*text.to_lowercase());
    text.chars().filter(|c| c.is_alphabetic()).count() > 2
        && !text.contains(|c: char| c.is_ascii_digit())
        && !is_switch
}
