//! Relating a rule that a person or a model wrote to the correction that is to prove it.

use std::ops::RangeInclusive;

use anyhow::Result;
use reflex_rules::Checker;
use reflex_rules::learn::{Candidate, Site};
use reflex_schema::{Check, Example, FileChange, Rule};

use super::capture::Captured;
use super::corrected::overlaps;

pub(super) const MAX_EXAMPLE_BYTES: usize = 8_000;
/// How many sites are tried for an example.
const TRIED_SITES: usize = 20;

/// `rule`, unproven, with the edits that it fires on and any example that it lacks.
pub(super) fn on_correction(rule: &Rule, captured: &Captured) -> Result<Candidate> {
    let mut rule = Rule { proof: None, retired: None, ..rule.clone() };
    let checker = Checker::new(std::slice::from_ref(&rule))?;
    let mut sites = Vec::new();
    for edits in captured.edits.chunk_by(|one, other| one.path == other.path) {
        let path = &edits[0].path;
        let Some(text) = captured.file(path).and_then(|file| file.before.as_ref()) else {
            continue;
        };
        let found = checker.check_file(path, text);
        let whole_file = found.iter().any(|found| !rule.checks[found.check].points_at_text());
        let corrects =
            |edit: &&Site| whole_file || found.iter().any(|found| overlaps(&edit.before, found));
        sites.extend(edits.iter().filter(corrects).cloned());
    }

    if rule.checks.iter().all(reads_content) {
        // Where the code was only removed, nothing shows what to write in its place.
        let (removals, replacements): (Vec<_>, Vec<_>) =
            sites.iter().partition(|site| site.after.is_empty());
        let files = replacements.into_iter().chain(removals);
        let files = files.filter_map(|site| Some((site, captured.file(&site.path)?)));
        let files = files.take(TRIED_SITES);
        let fires = |example: &Example| !checker.check_example(example).is_empty();
        if rule.examples.bad.is_empty() {
            let mut shown =
                files.clone().flat_map(|(site, file)| excerpts(file, &file.before, &site.before));
            rule.examples.bad.extend(shown.find(fires));
        }
        if rule.examples.good.is_empty() {
            let mut shown = files.flat_map(|(site, file)| excerpts(file, &file.after, &site.after));
            rule.examples.good.extend(shown.find(|example| !fires(example)));
        }
    }
    Ok(Candidate { rule, sites })
}

fn reads_content(check: &Check) -> bool {
    check.points_at_text() || matches!(check, Check::RequiredSyntax(_) | Check::RequiredText { .. })
}

/// The edited lines, then the same with more and more of the code around them.
fn excerpts(file: &FileChange, text: &Option<String>, edit: &RangeInclusive<u32>) -> Vec<Example> {
    let text = text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
    let lines: Vec<_> = text.lines().collect();
    let with_context = |context: usize| {
        let end = lines.len().min(*edit.end() as usize + context);
        dedented(&lines[(*edit.start() as usize - 1).saturating_sub(context).min(end)..end])
    };
    ([0, 1, 3, 10, lines.len()].into_iter().map(with_context))
        .filter(|code| !code.trim().is_empty() && code.len() <= MAX_EXAMPLE_BYTES)
        .map(|code| Example::new(&file.path, code))
        .collect()
}

fn dedented(lines: &[&str]) -> String {
    let indent = |line: &&str| line.find(|c| c != ' ' && c != '\t');
    let margin = lines.iter().filter_map(indent).min().unwrap_or_default();
    lines.iter().flat_map(|line| [line.get(margin..).unwrap_or_default(), "\n"]).collect()
}
