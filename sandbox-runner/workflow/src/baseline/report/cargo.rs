//! The log of `cargo test`. Stable Rust has no structured report.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{Places, Report, Status, Test, excerpt};

/// The line with which cargo starts each test program.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ +(?:Running (?:unittests )?(.+) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests \S+)$")
        .expect("it is valid")
});
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"test (.+?)(?: - (?:should panic|compile|compile fail))? \.\.\. (ok|FAILED|ignored)",
    )
    .expect("it is valid")
});

pub fn read(log: &str, places: &Places, report: &mut Report) {
    let programs: Vec<_> = PROGRAM.captures_iter(log).collect();
    let ends = programs.iter().skip(1).map(|next| next.get_match().start()).chain([log.len()]);
    for (program, end) in programs.iter().zip(ends) {
        let output = &log[program.get_match().end()..end];
        // What failing tests printed follows, and may look like results.
        let (results, failures) = output.split_once("\nfailures:\n").unwrap_or((output, ""));
        let failures = failure_outputs(failures);
        let label = match (program.get(1), program.get(2)) {
            (Some(file), Some(name)) => format!("{} ({})", name.as_str(), places.of(file.as_str())),
            _ => program[0].trim().to_owned(),
        };
        let mut results: Vec<_> = RESULT.captures_iter(results).map(|c| c.extract().1).collect();
        // Results come in the order that tests end. Namesakes must be numbered in source order.
        results.sort_by_key(|[name, _]| (name.len(), *name));
        for [name, result] in results {
            let status = match result {
                "ok" => Status::Passed,
                "FAILED" => Status::Failed,
                _ => Status::Skipped,
            };
            let test = documentation_test(name, status, places).unwrap_or_else(|| {
                let (modules, title) = name.split_at(name.rfind(':').map_or(0, |at| at + 1));
                Test::new(&format!("{label} {modules}"), title, "", status)
            });
            report.tests.push(test.saying(failures.get(name).unwrap_or(&"")));
        }
        if !output.contains("\ntest result: ") && output.contains("\nerror") {
            report.fault(&label, excerpt(output));
        }
    }
}

/// `src/lib.rs - item (line 3)`, named without the line, which any edit above it moves.
fn documentation_test(name: &str, status: Status, places: &Places) -> Option<Test> {
    let (file, item) = name.rsplit_once("(line ")?.0.split_once(" - ")?;
    let file = places.of(file);
    let title = format!("example {item}");
    Some(Test::new(&format!("{file} "), title.trim_end(), "", status).at(file))
}

fn failure_outputs(failures: &str) -> HashMap<&str, &str> {
    let outputs = failures.rsplit_once("\nfailures:\n").map_or(failures, |(outputs, _)| outputs);
    outputs.split("\n---- ").filter_map(|part| part.split_once(" stdout ----\n")).collect()
}
