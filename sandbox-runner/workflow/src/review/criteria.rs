//! Acceptance criteria. They are the request's and the ticket's own words, never a model's.

use reflex_agent::one_line;
use reflex_schema::{Criterion, CriterionState};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::squeezed;

const MAX_CRITERIA: usize = 50;
const MAX_CHARS: usize = 600;
const HEADINGS: [&str; 3] = ["acceptance criteria", "definition of done", "done when"];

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

/// One that is listed and was not judged is unclear. One that the model made up is dropped.
pub(super) fn settle(intent: &str, mut judged: Vec<Judged>) -> Vec<Criterion> {
    let key = |text: &str| squeezed(text).trim_end_matches('.').to_lowercase();
    let whole = key(intent);
    judged.retain(|it| !key(&it.criterion).is_empty() && whole.contains(&key(&it.criterion)));
    let with = |text: String, it: Judged| Criterion {
        text,
        state: it.state,
        reason: one_line(&it.reason, MAX_CHARS),
    };
    let mut criteria = Vec::new();
    for text in listed(intent) {
        criteria.push(
            match judged.iter().position(|it| key(&it.criterion).starts_with(&key(&text))) {
                Some(position) => with(text, judged.remove(position)),
                None => Criterion {
                    text,
                    state: CriterionState::Unclear,
                    reason: "No reviewer judged it".into(),
                },
            },
        );
    }
    criteria.extend(judged.into_iter().map(|it| with(one_line(&it.criterion, MAX_CHARS), it)));
    if criteria.len() > MAX_CRITERIA {
        criteria.sort_by_key(|it| it.state == CriterionState::Met);
        criteria.truncate(MAX_CRITERIA);
    }
    criteria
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
