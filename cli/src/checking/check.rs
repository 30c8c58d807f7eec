//! `reflex check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use console::style;
use reflex_git::Repo;
use reflex_rules::{Checker, Message, Report, RuleSet, Scan, catches, is_merging, staged_tree};
use reflex_schema::{Check, Level, MessageKind};
use reflex_workflow::{count, run_due_commands};

use super::formats::Format;
use super::{fix, path_in, read_input};
use crate::terminal::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Check only these files and folders
    paths: Vec<PathBuf>,
    /// Also report the violations that were already there
    #[arg(long)]
    all: bool,
    /// Compare with the merge base of HEAD and REV, and enforce its rules too
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Check what the next commit would hold, instead of the working tree
    #[arg(long)]
    staged: bool,
    /// Apply the rules' fixes where that is safe
    #[arg(long, conflicts_with = "staged")]
    fix: bool,
    /// Check this commit message too (- for standard input)
    #[arg(long, value_name = "FILE")]
    commit_message: Option<PathBuf>,
    /// Check this pull-request text too: the title, a blank line, the description
    #[arg(long, value_name = "FILE")]
    pull_request: Option<PathBuf>,
    /// Check only that text, and no file
    #[arg(long, conflicts_with_all = ["paths", "all", "fix"])]
    only_messages: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// How to print the violations
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the report to this file, as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

impl Args {
    pub fn run(self, repo: &Repo, out: &mut dyn Write) -> Result<ExitCode> {
        let mut scan = self.scan(repo)?;
        let RuleSet { checker, broken_in_base } =
            if self.since.is_some() { scan.own_and_base_rules()? } else { scan.own_rules()? };
        for error in broken_in_base {
            warn(&format!("a rule of the merge base is not enforced: {error}"));
        }
        // Asking git for HEAD is a good part of a cached `--all`, which seldom needs it.
        if self.since.is_none() && (!self.all || checker.checks_changes()) {
            scan.base = Scan::uncommitted(repo)?.base;
        }
        let mut report =
            if self.only_messages { scan.run_on_messages(&checker)? } else { scan.run(&checker)? };
        let mut fixed = 0;
        if self.fix {
            record(&scan, &checker, &report);
            fixed = fix::apply(&scan, &checker, &mut report)?;
        }
        let not_run = run_due_commands(&scan, &mut report);
        if !self.only_messages {
            record(&scan, &checker, &report);
        }

        self.format.write(out, &scan, &checker, &report)?;
        out.flush()?;
        if let Some(file) = &self.sarif {
            let mut sarif = Vec::new();
            Format::Sarif.write(&mut sarif, &scan, &checker, &report)?;
            std::fs::write(file, sarif)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        for unread in &report.unread {
            let problem = printable(&format!("{} was not checked: {}", unread.path, unread.reason));
            eprintln!("{} {problem}", style("error:").for_stderr().red().bold());
        }
        if self.since.is_some() && self.pull_request.is_none() && checks_pull_requests(&checker) {
            warn(
                "the rules for pull-request text were not run. Pass the text with --pull-request FILE",
            );
        }
        if matches!(self.format, Format::Text) && !self.only_messages {
            eprintln!("{}", self.summary(&checker, &report, fixed));
        }
        not_run?;
        ensure!(
            report.unread.is_empty(),
            "{} could not be checked. Repair each, or list it under `scope.exclude` in the rules that cover it",
            count(report.unread.len(), "file")
        );
        Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn scan<'a>(&self, repo: &'a Repo) -> Result<Scan<'a>> {
        let mut scan = match &self.since {
            Some(revision) => Scan::since(repo, revision)?,
            None => Scan::everything(repo, None),
        };
        scan.include_old = self.all;
        scan.use_cache = !self.no_cache;
        scan.tree = self.staged.then(|| staged_tree(repo)).transpose()?;
        for typed in &self.paths {
            ensure!(typed.symlink_metadata().is_ok(), "{} does not exist", typed.display());
            scan.paths.push(path_in(repo, typed)?);
        }
        // Git words a merge's message, and `--since` passes over it too.
        if let Some(file) = self.commit_message.as_ref().filter(|_| !is_merging(repo)) {
            let text = as_git_would_store(repo, &read_input(file)?)?;
            scan.messages.push(Message {
                kind: MessageKind::Commit,
                label: "commit message".to_owned(),
                text,
            });
        }
        if let Some(file) = &self.pull_request {
            let text = read_input(file)?;
            scan.messages.push(Message {
                kind: MessageKind::PullRequest,
                label: "pull request".to_owned(),
                text,
            });
        }
        let has_text = self.commit_message.is_some() || self.pull_request.is_some();
        ensure!(
            !self.only_messages || has_text || self.since.is_some(),
            "`--only-messages` needs `--commit-message`, `--pull-request` or `--since`"
        );
        Ok(scan)
    }

    fn summary(&self, checker: &Checker, report: &Report, fixed: usize) -> String {
        if checker.rules().is_empty() {
            return "No rules yet. Correct an agent's patch, then run `reflex learn`.".to_owned();
        }
        let noun = if self.all { "violation" } else { "new violation" };
        let warnings = report.violations.iter().filter(|v| v.level == Level::Warn).count();
        let mut parts = vec![match report.violations.len() - warnings {
            0 => format!("No {noun}s"),
            blocking => count(blocking, noun),
        }];
        parts.extend((warnings > 0).then(|| count(warnings, "warning")));
        for (number, what) in [(report.suppressed.len(), "suppressed"), (fixed, "fixed")] {
            parts.extend((number > 0).then(|| format!("{number} {what}")));
        }
        let files = count(report.files, if self.all { "file" } else { "changed file" });
        let rules = checker.rules().iter().filter(|rule| !rule.checks.is_empty()).count();
        let mut summary = format!("{} ({files}, {}).", parts.join(", "), count(rules, "rule"));
        let fixable = report.violations.iter().filter(|v| checker.can_fix(v)).count();
        match (fixable, self.fix) {
            (0, _) => {}
            (_, false) => summary += &format!(" `--fix` may repair {fixable}."),
            (_, true) => summary += &format!(" {fixable} had no safe fix."),
        }
        if report.files == 0 && !self.all && self.since.is_none() {
            summary += " For committed work, use `--since REV` or `--all`.";
        }
        summary
    }
}

/// A commit-msg hook gets the editor's text, with git's comments and perhaps the diff below them.
fn as_git_would_store(repo: &Repo, edited: &str) -> Result<String> {
    let above_diff =
        edited.trim_start_matches('\u{feff}').lines().take_while(|line| !line.contains("-- >8 --"));
    let text = above_diff.collect::<Vec<_>>().join("\n");
    // This is how git tells a hook that no editor ran, in which case a `#` line is kept.
    let had_editor = std::env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":");
    Ok(repo.git("stripspace").args(had_editor.then_some("--strip-comments")).input(text).text()?)
}

fn checks_pull_requests(checker: &Checker) -> bool {
    checker.rules().iter().flat_map(|rule| &rule.checks).any(|check| {
        matches!(
            check,
            Check::ForbiddenMessage { of: MessageKind::PullRequest, .. }
                | Check::RequiredMessage { of: MessageKind::PullRequest, .. }
        )
    })
}

/// The verdict does not depend on the statistics, so a read-only clone is still checked.
fn record(scan: &Scan, checker: &Checker, report: &Report) {
    if let Err(error) = catches::record(scan, checker, report) {
        warn(&format!("`reflex stats` will not count this run: {error}"));
    }
}

fn warn(text: &str) {
    eprintln!("{} {}", style("warning:").for_stderr().yellow().bold(), printable(text));
}
