//! The JSON reports of Jest, Vitest (which writes Jest's), Mocha and our node:test reporter.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::{Places, Report, Status, Test, excerpt};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub fn read_jest(json: &str, places: &Places, report: &mut Report) -> Result<()> {
    let mut files = serde_json::from_str::<JestReport>(json)?.test_results;
    files.sort_by(|one, other| one.name.cmp(&other.name));
    for file in files {
        let place = places.of(&file.name);
        let has_failing_test = file.assertion_results.iter().any(|test| test.status == "failed");
        if file.status == "failed" && !has_failing_test {
            report.fault(&place, excerpt(&without_stack(&file.message)));
        }
        for found in file.assertion_results {
            let status = match found.status.as_str() {
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            let output = found.failure_messages.unwrap_or_default().join("\n");
            report.tests.push(test(&place, &found.ancestor_titles, &found.title, status, &output));
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct MochaReport {
    passes: Vec<MochaTest>,
    failures: Vec<MochaTest>,
    pending: Vec<MochaTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MochaTest {
    title: String,
    full_title: String,
    file: Option<String>,
    err: serde_json::Value,
}

pub fn read_mocha(json: &str, places: &Places, report: &mut Report) -> Result<()> {
    let MochaReport { passes, failures, pending } = serde_json::from_str(json)?;
    let lists = [(passes, Status::Passed), (failures, Status::Failed), (pending, Status::Skipped)];
    for (tests, status) in lists {
        for found in tests {
            let place = places.of(found.file.as_deref().unwrap_or_default());
            let output = found.err["stack"].as_str().or(found.err["message"].as_str());
            let output = output.unwrap_or_default();
            // A failing hook is listed as a test, and the tests behind it are not listed.
            if found.title.starts_with('"') && found.title.contains("\" hook") {
                report.fault(&place, excerpt(&without_stack(output)));
                continue;
            }
            let suites = found.full_title.strip_suffix(&found.title).unwrap_or_default().trim();
            let suites: Vec<_> =
                (!suites.is_empty()).then(|| suites.to_owned()).into_iter().collect();
            report.tests.push(test(&place, &suites, &found.title, status, output));
        }
    }
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeEvent {
    file: String,
    titles: Vec<String>,
    is_suite: bool,
    skipped: bool,
    error: Option<String>,
    stderr: String,
}

pub fn read_node(lines: &str, places: &Places, report: &mut Report) {
    let mut complaints: HashMap<String, String> = HashMap::new();
    for event in lines.lines().filter_map(|line| serde_json::from_str::<NodeEvent>(line).ok()) {
        let place = places.of(&event.file);
        let Some((title, suites)) = event.titles.split_last() else {
            *complaints.entry(place).or_default() += &event.stderr;
            continue;
        };
        // Node reports a file as a test of its own when it crashes or registers no test.
        let is_file = places.of(title) == place;
        let status = match &event.error {
            _ if event.skipped => Status::Skipped,
            None => Status::Passed,
            Some(error) if is_file || event.is_suite => {
                let output = complaints.remove(&place).unwrap_or_default() + error;
                report.fault(&place, excerpt(&without_stack(&output)));
                continue;
            }
            Some(_) => Status::Failed,
        };
        let title = if is_file { "(whole file)" } else { title };
        report.tests.push(test(&place, suites, title, status, &event.error.unwrap_or_default()));
    }
}

fn test(file: &str, suites: &[String], title: &str, status: Status, output: &str) -> Test {
    let prefix = suites.iter().fold(format!("{file} > "), |prefix, suite| prefix + suite + " > ");
    Test::new(&prefix, title, "", status).at(file.to_owned()).saying(&without_stack(output))
}

/// `output` without the frames in Node and in libraries, which would crowd out the message.
fn without_stack(output: &str) -> String {
    let is_foreign = |line: &str| {
        line.trim_start().starts_with("at ")
            && (line.contains("node:") || line.contains("node_modules"))
    };
    output.lines().filter(|line| !is_foreign(line)).collect::<Vec<_>>().join("\n")
}
