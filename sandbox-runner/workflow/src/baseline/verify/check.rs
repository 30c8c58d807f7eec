//! A lint or type check. The base is run only if the change fails.

use std::collections::HashMap;
use std::path::Path;

use reflex_git::Oid;
use reflex_sandbox::Exit;
use reflex_schema::Outcome;
use serde::{Deserialize, Serialize};

use super::Finding;
use crate::baseline::report::excerpt;
use crate::baseline::runner::Runner;
use crate::baseline::{Baseline, Result};
use crate::config;

const NOT_FOUND: Exit = Exit::Code(127);
const MAX_NEW_LINES: usize = 50;

#[derive(Serialize, Deserialize)]
enum Ending {
    Passed,
    Failed {
        how: String,
        output: String,
        is_whole: bool,
    },
    /// Its program or its dependencies are missing. The first line says which.
    Unready(String),
    TimedOut,
}

pub fn find(versions: &Baseline, runner: &Runner, changed: &[&str]) -> Result<Finding> {
    let after = recall_or_run(runner, versions.after)?;
    let failed = |text: &str| Finding::new(Outcome::Failed, text);
    let before = || recall_or_run(runner, versions.before);
    Ok(match after {
        Ending::Passed => Finding::new(Outcome::Passed, "No complaints"),
        Ending::TimedOut => Finding::new(
            Outcome::NotRun,
            &format!("It ran out of time. Raise `timeout_seconds` in {}", config::PATH),
        ),
        Ending::Unready(why) => match before()? {
            Ending::Unready(_) => Finding::beyond_reach(&why),
            _ => failed(&why),
        },
        Ending::Failed { how, output, is_whole } => match before()? {
            Ending::Failed { output: old, is_whole: is_old_whole, .. } => {
                let new = match is_whole && is_old_whole {
                    true => new_complaints(&old, &output, &runner.suite.dir, changed),
                    false => Vec::new(),
                };
                if new.is_empty() {
                    let text = format!("It {how}, and fails on the base too\n{}", excerpt(&output));
                    Finding { failed_on_base: true, ..failed(&text) }
                } else {
                    failed(&format!("The change adds to the base's complaints\n{}", new.join("\n")))
                }
            }
            _ => failed(&format!("It {how}\n{}", excerpt(&output))),
        },
    })
}

fn recall_or_run(runner: &Runner, tree: &Oid) -> Result<Ending> {
    let plan = runner.plan(tree)?;
    if let Some(ending) = runner.cache.load(tree, &plan.toolchains) {
        return Ok(ending);
    }
    let outcome = match runner.execute(tree, &plan)? {
        Ok((_, outcome)) => outcome,
        Err(failure) => return Ok(Ending::Unready(failure)),
    };
    let ending = match outcome.exit {
        Exit::TimedOut => return Ok(Ending::TimedOut),
        NOT_FOUND => {
            let advice = "Its program is not installed. Add it to the project's dependencies";
            return Ok(Ending::Unready(format!("{advice}\n{}", excerpt(&outcome.output))));
        }
        Exit::Code(0) => Ending::Passed,
        Exit::Code(_) => Ending::Failed {
            how: outcome.ending().to_owned(),
            is_whole: outcome.output_bytes <= reflex_sandbox::KEPT_OUTPUT_BYTES as u64,
            output: outcome.output,
        },
    };
    if outcome.limit.is_none() {
        runner.cache.store(tree, &plan.toolchains, &ending)?;
    }
    Ok(ending)
}

/// The lines of `new` that point at a place in a changed file, beyond those that `old` has.
/// Numbers are not compared, since lines move.
fn new_complaints<'a>(old: &str, new: &'a str, dir: &str, changed: &[&str]) -> Vec<&'a str> {
    let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "");
    let mut known: HashMap<_, usize> = HashMap::new();
    old.lines().for_each(|line| *known.entry(shape(line)).or_default() += 1);
    let changed =
        changed.iter().filter_map(|path| Path::new(path).strip_prefix(dir).ok()?.to_str());
    let changed: Vec<_> = changed.collect();
    // ESLint and others name the file once, and start each complaint with `line:column`.
    let is_placed = |line: &str| {
        let start = line.split_whitespace().next().and_then(|word| word.split_once(':'));
        start.is_some_and(|(row, column)| row.parse::<u32>().and(column.parse::<u32>()).is_ok())
            || changed.iter().any(|path| line.contains(path))
    };
    let is_new = |line: &&str| match known.get_mut(&shape(line)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => is_placed(line),
    };
    new.lines().filter(is_new).take(MAX_NEW_LINES).collect()
}
