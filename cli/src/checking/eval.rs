//! `reflex eval`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use console::style;
use reflex_git::{EntryKind, Repo, TreeEdit};
use reflex_rules::Checker;
use reflex_rules::memory::{Memory, eval_path};
use reflex_schema::{EvalCase, Example, Expectation, Rule};
use reflex_workflow::learn::regression::{self, TestResult};
use reflex_workflow::{Workspace, count};

use crate::terminal::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Replay only these rules
    rules: Vec<String>,
}

enum Outcome {
    Passed { cases: usize },
    Failed(Vec<String>),
    NotRun(&'static str),
}

impl Args {
    pub fn run(self, repo: &Repo, out: &mut dyn Write) -> Result<ExitCode> {
        let workspace = Workspace::local(repo.root())?;
        let memory = workspace.memory()?;
        let (mut passed, mut failed, mut not_run) = (0, 0, 0);
        for rule in super::rules::select(&memory, &self.rules)? {
            match replay(&workspace, &memory, rule)? {
                Outcome::Passed { cases } => {
                    passed += 1;
                    writeln!(
                        out,
                        "{}  {} ({})",
                        style("passed ").green(),
                        rule.id,
                        count(cases, "case")
                    )?;
                }
                Outcome::NotRun(reason) => {
                    not_run += 1;
                    writeln!(out, "{}  {}: {reason}", style("not run").yellow(), rule.id)?;
                }
                Outcome::Failed(problems) => {
                    failed += 1;
                    writeln!(out, "{}  {}", style("failed ").red().bold(), rule.id)?;
                    for line in printable(&problems.join("\n")).lines() {
                        writeln!(out, "         {line}")?;
                    }
                }
            }
        }
        let rest = if not_run > 0 { format!(", {not_run} not run") } else { String::new() };
        writeln!(out, "{passed} passed, {failed} failed{rest}")?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn replay(workspace: &Workspace, memory: &Memory, rule: &Rule) -> Result<Outcome> {
    let checker = Checker::new(&[Rule { retired: None, ..rule.clone() }])?;
    let mut eval = memory.eval(&rule.id)?;
    let test = eval.as_mut().and_then(|eval| eval.test.take());
    let mut cases = match eval {
        Some(eval) => eval.cases,
        None if rule.proof.as_ref().is_some_and(|proof| proof.cases > 0) => {
            return Ok(Outcome::Failed(vec![format!(
                "{} is missing. Restore it from git",
                eval_path(&rule.id)
            )]));
        }
        None if rule.checks.is_empty() => {
            return Ok(Outcome::NotRun("it is guidance, which nothing checks"));
        }
        None => Vec::new(),
    };
    for (name, expect, examples) in [
        ("bad example", Expectation::Violation, &rule.examples.bad),
        ("good example", Expectation::Clean, &rule.examples.good),
    ] {
        for example in examples {
            if !cases.iter().any(|case| case.example == *example && case.expect == expect) {
                cases.push(EvalCase { name: name.to_owned(), expect, example: example.clone() });
            }
        }
    }
    let mut problems = Vec::new();
    for case in &cases {
        let verdict = match (case.expect, fires(workspace, &checker, &case.example)?) {
            (Expectation::Violation, false) => "missed",
            (Expectation::Clean, true) => "false alarm on",
            _ => continue,
        };
        let shown = case.example.message.as_ref().unwrap_or(&case.example.code);
        problems.push(format!("{verdict} \"{}\" {}", case.name, case.example.path));
        problems.extend(shown.lines().map(|line| format!("  | {line}")));
    }
    if let Some(test) = &test {
        let failure = match regression::run(workspace, &workspace.repo.working_tree()?, test)? {
            TestResult::Passed => None,
            TestResult::Failed(output) => Some(("fails", output)),
            TestResult::Crashed(output) => Some(("crashes", output)),
        };
        if let Some((how, output)) = failure {
            problems.push(format!("its test {how}"));
            problems.extend(output.lines().map(|line| format!("  | {line}")));
        }
    }
    Ok(match cases.len() + usize::from(test.is_some()) {
        0 => Outcome::NotRun("it has no eval and no examples"),
        cases if problems.is_empty() => Outcome::Passed { cases },
        _ => Outcome::Failed(problems),
    })
}

/// A command runs on the working tree with the example written into it.
fn fires(workspace: &Workspace, checker: &Checker, example: &Example) -> Result<bool> {
    if !checker.check_example(example).is_empty() {
        return Ok(true);
    }
    let repo = &workspace.repo;
    for (command, _) in checker.commands_due(&[&example.path]) {
        let content = Some((EntryKind::File, example.code.clone().into_bytes()));
        let tree = repo.edit_tree(
            &repo.working_tree()?,
            &[TreeEdit { path: example.path.clone(), content }],
        )?;
        if workspace.failure_of(Some(&tree), command)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
