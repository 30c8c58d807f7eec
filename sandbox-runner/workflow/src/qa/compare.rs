//! Deduplicate: which of the reproduced bugs an open issue has already.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use reflex_agent::{Agent, Model, Work};
use reflex_schema::{Bug, BugFate, OpenIssue, Phase};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::Host;
use crate::bench::reporter::Reporter;
use crate::timeline::{Finding, count};

const ROLE: &str = include_str!("prompts/compare.md");
/// The model reads all the open issues if they are this few, and otherwise the likeliest.
const MAX_CANDIDATES: usize = 100;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    duplicates: Vec<Duplicate>,
}

#[derive(Deserialize, JsonSchema)]
struct Duplicate {
    bug: usize,
    issue: String,
}

/// Reflex's own issues are known by their fingerprints. A model judges the rest, which can only
/// keep a bug from being filed, and only by naming an issue that is open.
pub(super) fn run(
    host: &dyn Host,
    model: &Model,
    issues: &[OpenIssue],
    bugs: &mut [&mut Bug],
) -> Result<Finding> {
    let mut unknown = Vec::new();
    for bug in bugs.iter_mut() {
        let fingerprint = bug.reproduction.as_ref().map(|seen| &seen.fingerprint);
        match issues.iter().find(|issue| issue.fingerprint.as_ref() == fingerprint) {
            Some(issue) => bug.fate = BugFate::Known { issue: issue.link.clone() },
            None => unknown.push(bug),
        }
    }
    if !unknown.is_empty() && !issues.is_empty() {
        let texts: Vec<_> = unknown.iter().map(|bug| in_words(bug)).collect();
        let candidates = likeliest(issues, &texts);
        let listed = candidates
            .iter()
            .map(|it| json!({ "key": it.link.key, "title": it.title, "text": it.text }));
        let numbered =
            texts.iter().zip(1..).map(|(text, number)| json!({ "number": number, "text": text }));
        let question =
            json!({ "bugs": Vec::from_iter(numbered), "issues": Vec::from_iter(listed) });

        let mut work = Work::on(question.to_string());
        let reporter = Reporter::new(host, Phase::Deduplicate, model.name(), &work, &());
        let Answer { duplicates } =
            Agent { supervisor: &reporter, ..Agent::new(model, ROLE) }.ask(&mut work)?;
        for Duplicate { bug, issue } in duplicates {
            let issue = candidates.iter().find(|candidate| candidate.link.key == issue.trim());
            if let Some((bug, issue)) = unknown.get_mut(bug.wrapping_sub(1)).zip(issue) {
                bug.fate = BugFate::Known { issue: issue.link.clone() };
            }
        }
    }
    let known = bugs.iter().filter(|bug| matches!(bug.fate, BugFate::Known { .. })).count();
    let summary = format!(
        "{known} of {} found among {}",
        count(bugs.len(), "bug"),
        count(issues.len(), "open issue")
    );
    Ok(Finding::passed(summary, Vec::new()))
}

fn in_words(bug: &Bug) -> String {
    let seen =
        bug.reproduction.iter().flat_map(|it| it.steps.last().into_iter().chain([&it.observed]));
    [&bug.title, &bug.problem].into_iter().chain(seen).cloned().collect::<Vec<_>>().join("\n")
}

/// For each of the `bugs`, the issues that share its rarest words.
fn likeliest<'a>(issues: &'a [OpenIssue], bugs: &[String]) -> Vec<&'a OpenIssue> {
    if issues.len() <= MAX_CANDIDATES {
        return issues.iter().collect();
    }
    let vocabularies: Vec<_> =
        issues.iter().map(|it| words(&format!("{} {}", it.title, it.text))).collect();
    let mut uses = HashMap::<_, usize>::new();
    vocabularies.iter().flatten().for_each(|word| *uses.entry(word).or_default() += 1);
    let mut chosen = BTreeSet::new();
    for bug in bugs.iter().map(|text| words(text)) {
        let rarity = |word: &String| (issues.len() / uses[word]).ilog2();
        let mut ranked: Vec<_> = (0..issues.len()).collect();
        ranked.sort_by_cached_key(|&it| {
            Reverse(vocabularies[it].intersection(&bug).map(rarity).sum::<u32>())
        });
        chosen.extend(&ranked[..MAX_CANDIDATES / bugs.len()]);
    }
    chosen.into_iter().map(|index: usize| &issues[index]).collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|it: char| !it.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use reflex_schema::IssueLink;

    use super::*;

    #[test]
    fn an_old_issue_in_a_large_tracker_is_still_a_candidate() {
        let issue = |title: String| OpenIssue {
            link: IssueLink { key: title.clone(), url: String::new() },
            title,
            text: String::new(),
            fingerprint: None,
        };
        let mut issues: Vec<_> =
            (0..2000).map(|number| issue(format!("The page fails {number}"))).collect();
        issues.push(issue("Coupon is ignored".to_owned()));
        let chosen = likeliest(&issues, &["The cart page fails with a coupon".to_owned()]);
        assert_eq!(
            (chosen.len(), &*chosen.last().unwrap().title),
            (MAX_CANDIDATES, "Coupon is ignored")
        );
    }
}
