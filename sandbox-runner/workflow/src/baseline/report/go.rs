//! The events of `go test -json`.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{Places, Report, Status, Test, excerpt};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    import_path: String,
    failed_build: String,
}

pub fn read(log: &str, places: &Places, module: Option<&str>, report: &mut Report) {
    // By package and test. A package's or a build's own output has no test.
    let mut outputs: HashMap<(String, String), String> = HashMap::new();
    let mut with_failing_test = HashSet::new();
    let place = |package: &str| Some(places.of(package.strip_prefix(module?)?.trim_matches('/')));
    for line in log.lines() {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            // Before Go 1.24 a failed build is no event.
            if let Some(package) = line.strip_prefix("FAIL\t").and_then(|l| l.split(' ').next()) {
                report.fault(&place(package).unwrap_or_else(|| package.to_owned()), line);
            }
            continue;
        };
        let Event { action, package, test, output, import_path, failed_build } = event;
        let status = match action.as_str() {
            "pass" => Status::Passed,
            "fail" => Status::Failed,
            "skip" => Status::Skipped,
            _ => {
                *outputs.entry((package + &import_path, test)).or_default() += &output;
                continue;
            }
        };
        let output = outputs.remove(&(package.clone(), test.clone())).unwrap_or_default();
        let mut crash = None;
        if !test.is_empty() {
            let (title, subtest) = test.split_at(test.find('/').unwrap_or(test.len()));
            let result = Test::new(&format!("{package}."), title, subtest, status);
            let output = without_stacks(&output);
            report.tests.push(result.at(place(&package)).saying(output));
            if status == Status::Failed {
                with_failing_test.insert(package.clone());
                crash = output.contains("\npanic: ").then(|| output.to_owned());
            }
        } else if status == Status::Failed {
            let unfinished =
                outputs.iter().filter(|((owner, _), _)| [&package, &failed_build].contains(&owner));
            let unfinished: String = unfinished.map(|(_, text)| without_stacks(text)).collect();
            if !unfinished.is_empty() || !with_failing_test.contains(&package) {
                crash = Some(unfinished + without_stacks(&output));
            }
        }
        if let Some(output) = crash {
            report.fault(&place(&package).unwrap_or(package), excerpt(&output));
        }
    }
}

fn without_stacks(output: &str) -> &str {
    output.find("\ngoroutine ").map_or(output, |start| &output[..start])
}
