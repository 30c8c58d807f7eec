//! Skills that name what is gone, repeat another, or show code that a rule forbids.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_agent::one_line;
use reflex_git::{Oid, Repo};
use reflex_rules::Checker;
use reflex_rules::markdown::code_span;
use reflex_schema::{Curated, CurationReason, Observation};
use regex::Regex;

use crate::skills::Skill;

/// They are git's arguments.
const MAX_PATHS: usize = 2000;
/// The share of a skill's three-word phrases that another must have too.
const REPEATED: f64 = 0.7;
const LEAST_PHRASES: usize = 10;

static PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.-]*\w(?:/[\w.-]*\w)*").expect("the pattern is fixed"));
static FENCED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?ms)^```(\w+)[^\n]*\n(.*?)^```").expect("the pattern is fixed"));

fn about(
    skill: &Skill,
    reason: CurationReason,
    other: Option<Curated>,
    evidence: Vec<String>,
) -> Observation {
    Observation { subject: Curated::Skill(skill.name.clone()), reason, other, evidence }
}

/// Only a path that history has deleted counts: a skill may well name one that is yet to be made.
pub(super) fn stale(
    repo: &Repo,
    head: &Oid,
    skills: &[Skill],
    files: &[String],
) -> Result<Vec<Observation>> {
    let present: HashSet<_> = files.iter().flat_map(|path| with_folders(path)).collect();
    let absent = |skill: &Skill| -> BTreeSet<String> {
        let is_path = |word: &&str| {
            word.contains(['/', '.'])
                && word.len() < 256
                && word.split('/').all(|part| !part.starts_with(".."))
        };
        let words = PATH.find_iter(&skill.text).map(|found| found.as_str()).filter(is_path);
        words.filter(|path| !present.contains(path)).map(str::to_owned).collect()
    };
    let named: Vec<_> = skills.iter().map(absent).collect();
    let wanted: BTreeSet<_> = named.iter().flatten().collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let options = ["-z", "--format=", "--name-only", "--no-renames", "--no-show-signature"];
    let log = repo.git("log").args(options).args(["--diff-filter=D", head.as_str(), "--"]);
    let deleted = log.args(wanted.into_iter().take(MAX_PATHS)).fields()?;
    let deleted: HashSet<_> = deleted.iter().flat_map(|path| with_folders(path)).collect();
    let observe = |(skill, paths): (&Skill, &BTreeSet<String>)| {
        let gone = paths.iter().filter(|path| deleted.contains(path.as_str()));
        let lines: Vec<_> = gone
            .map(|path| format!("It names `{path}`, which has been deleted or moved."))
            .collect();
        (!lines.is_empty()).then(|| about(skill, CurationReason::Stale, None, lines))
    };
    Ok(skills.iter().zip(&named).filter_map(observe).collect())
}

fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(move |(at, _)| &path[..at]).chain([path])
}

pub(super) fn redundant(skills: &[Skill]) -> Vec<Observation> {
    let phrases = |skill: &Skill| -> HashSet<String> {
        let body =
            skill.text.split_once("\n---").map_or(&*skill.text, |(_, body)| body).to_lowercase();
        let words: Vec<_> =
            body.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        words.windows(3).map(|phrase| phrase.join(" ")).collect()
    };
    let mut all: Vec<_> = skills.iter().map(|skill| (skill, phrases(skill))).collect();
    // Of two that repeat each other, the longer stays.
    all.sort_by_key(|(_, phrases)| std::cmp::Reverse(phrases.len()));
    let (mut holders, mut found) = (HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (position, (skill, own)) in all.iter().enumerate() {
        let mut shared = vec![0; position];
        for phrase in own {
            let longer = holders.entry(phrase).or_default();
            longer.iter().for_each(|&other| shared[other] += 1);
            longer.push(position);
        }
        let shares = shared.into_iter().map(|count: u32| f64::from(count) / own.len() as f64);
        let repeated = all.iter().zip(shares).find(|(_, share)| *share >= REPEATED);
        if let Some(((other, _), share)) = repeated.filter(|_| own.len() >= LEAST_PHRASES) {
            let line = format!("{:.0}% of its wording is also in {}.", share * 100.0, other.name);
            let other = Some(Curated::Skill(other.name.clone()));
            found.push(about(skill, CurationReason::Redundant, other, vec![line]));
        }
    }
    found
}

/// Each block of code is checked as if it were in a file of its language that a rule covers.
pub(super) fn against_rules<'a>(
    skills: &[Skill],
    checker: &Checker,
    files: &'a [String],
) -> Vec<Observation> {
    let blocks = |skill: &Skill| -> Vec<(SupportLang, String)> {
        let found = FENCED.captures_iter(&skill.text);
        found.filter_map(|block| Some((block[1].parse().ok()?, block[2].to_owned()))).collect()
    };
    let blocks: Vec<_> = skills.iter().map(blocks).collect();
    // By language, then by rule.
    let mut homes: HashMap<SupportLang, BTreeMap<&str, &str>> =
        blocks.iter().flatten().map(|(language, _)| (*language, BTreeMap::new())).collect();
    // One file stands for those of its kind in its folder.
    let mut kinds = HashSet::new();
    let is_first = |path: &&'a String| {
        let path = Path::new(path.as_str());
        kinds.insert((path.parent(), path.extension()))
    };
    for path in files.iter().filter(is_first) {
        let Some(homes) = SupportLang::from_path(path).and_then(|it| homes.get_mut(&it)) else {
            continue;
        };
        for rule in checker.rules_for(path) {
            homes.entry(&rule.id).or_insert(path);
        }
    }
    let mut found = Vec::new();
    for (skill, blocks) in skills.iter().zip(&blocks) {
        let mut broken = BTreeMap::new();
        for (language, code) in blocks {
            let paths: BTreeSet<&str> = homes[language].values().copied().collect();
            let violations = paths.into_iter().flat_map(|path| checker.check_file(path, code));
            for it in violations.filter(|it| checker.check_of(it).points_at_text()) {
                broken.entry(it.rule).or_insert_with(|| one_line(&code[it.range], 200));
            }
        }
        found.extend(broken.into_iter().map(|(rule, code)| {
            let lines = vec![
                format!("It shows code that breaks {rule}: {}", code_span(&code)),
                "If it shows this as a mistake, dismiss this.".to_owned(),
            ];
            about(skill, CurationReason::Contradictory, Some(Curated::Rule(rule)), lines)
        }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_stays_code_although_it_has_backticks() {
        let rule = "version: 1\nid: no-log\nstatement: Do not log.\nchecks:\n  \
            - { kind: forbidden_syntax, language: javascript, rule: { pattern: console.log($A) } }";
        let checker = Checker::new(&[reflex_rules::parse_rule(rule).unwrap()]).unwrap();
        let skill = Skill { name: "log".into(), text: "```js\nconsole.log(`*a*`)\n```".into() };
        let found = against_rules(&[skill], &checker, &["a.js".into()]);
        assert_eq!(
            found[0].evidence[0],
            "It shows code that breaks no-log: `` console.log(`*a*`) ``"
        );
    }
}
