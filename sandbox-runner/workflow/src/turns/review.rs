//! What an agent's turn did against the rules.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::thread;

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo, joined};
use reflex_rules::memory::RULES_DIR;
use reflex_rules::{Checker, Report, Scan, Violation, catches};
use reflex_schema::Level;

use super::commits::Commits;
use super::journal::State;
use super::rules;
use crate::run_due_commands;

pub struct Review {
    pub checker: Checker,
    pub report: Report,
    /// The tree that the report's ranges refer to. `None` is the working tree.
    pub tree: Option<Oid>,
    /// Why the rules cannot be read since the turn edited them.
    pub broken_rule: Option<String>,
    /// The rule files and hook settings that the turn changed.
    pub changed_gate: Vec<String>,
    /// What could not be done, for the person.
    pub notes: Vec<String>,
}

impl Review {
    pub fn blocking(&self) -> impl Iterator<Item = &Violation> {
        self.report.violations.iter().filter(|violation| violation.level == Level::Block)
    }

    pub fn blocks(&self) -> bool {
        self.broken_rule.is_some() || self.blocking().next().is_some()
    }

    /// Stays the same as long as the agent repairs nothing.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.broken_rule.hash(&mut hasher);
        self.blocking().for_each(|v| (&v.rule, &v.path, v.fingerprint).hash(&mut hasher));
        hasher.finish()
    }
}

/// Takes a snapshot, and checks what is new since `origin` or else since HEAD.
pub(super) fn run(repo: &Repo, origin: Option<&State>) -> Result<(Review, Option<State>)> {
    thread::scope(|scope| {
        let capture = scope.spawn(|| repo.capture());
        let first_head = match origin {
            Some(origin) => origin.head.clone(),
            None => repo.head()?,
        };
        let loaded = rules::load(repo, first_head.as_ref());
        let capture = joined(capture);
        let end = capture.as_ref().ok().map(State::of);
        let too_large = capture.as_ref().map(|capture| capture.too_large.clone());
        let too_large = too_large.unwrap_or_default();
        let kept = scope.spawn(|| repo.keep(&capture?));

        let turn = Span { repo, origin, first_head, end: end.as_ref(), too_large };
        let mut review = turn.rules(loaded)?;
        turn.check(&mut review)?;
        if let Err(error) = joined(kept) {
            review.notes.push(format!("No snapshot was kept for `reflex learn`: {error}"));
        }
        Ok((review, end))
    })
}

/// The two ends of a turn.
struct Span<'a> {
    repo: &'a Repo,
    origin: Option<&'a State>,
    first_head: Option<Oid>,
    /// Absent if git could not store the working tree, which is then read as it lies.
    end: Option<&'a State>,
    /// Untracked files that are in neither end's tree.
    too_large: Vec<String>,
}

impl Span<'_> {
    fn base(&self) -> Option<&Oid> {
        self.origin.map(|origin| &origin.tree).or(self.first_head.as_ref())
    }

    fn tree(&self) -> Option<&Oid> {
        self.end.map(|end| &end.tree)
    }

    /// A review that has its rules and no findings yet.
    fn rules(&self, loaded: reflex_rules::Result<reflex_rules::RuleSet>) -> Result<Review> {
        let changed_gate = match self.base().zip(self.tree()) {
            Some((base, tree)) if base != tree => rules::changed(self.repo, base, tree)?,
            _ => Vec::new(),
        };
        let edited_rules = changed_gate.iter().any(|path| path.starts_with(RULES_DIR));
        let earlier: Vec<_> = self.base().into_iter().chain(&self.first_head).collect();
        let (mut notes, mut broken_rule) = (Vec::new(), None);
        let checker = match loaded {
            Ok(set) => {
                let skipped = |error| format!("A committed rule is not enforced: {error}");
                notes.extend(set.broken_in_base.iter().map(skipped));
                if edited_rules {
                    // A rule that was learned and not yet committed is in the base alone.
                    rules::joined(self.repo, Some(&set.checker), &earlier)?
                } else {
                    set.checker
                }
            }
            Err(error) => {
                let checker = rules::joined(self.repo, None, &earlier)?;
                if edited_rules {
                    broken_rule = Some(error.to_string());
                } else if checker.rules().is_empty() {
                    return Err(error).context("no rule was checked");
                } else {
                    notes.push(format!("Only the committed rules were checked: {error}"));
                }
                checker
            }
        };
        let (report, tree) = (Report::default(), self.tree().cloned());
        Ok(Review { checker, report, tree, broken_rule, changed_gate, notes })
    }

    fn check(&self, review: &mut Review) -> Result<()> {
        let Review { checker, report, notes, .. } = review;
        if checker.rules().is_empty() {
            return Ok(());
        }
        let head = match self.end {
            Some(end) => end.head.clone(),
            None => self.repo.head()?,
        };
        let Commits { messages, built_on } = Commits::since(self.repo, self.origin, head)?;
        *report = Scan { messages, ..self.scan(self.base()) }.run(checker)?;
        // What came with a pull, a merge or a change of branch is not the agent's doing.
        for commit in built_on.iter().filter(|&commit| Some(commit) != self.base()) {
            let Report { violations, suppressed, commands, unread, .. } = &*report;
            if violations.len() + suppressed.len() + commands.len() + unread.len() > 0 {
                keep_shared(checker, report, &self.scan(Some(commit)).run(checker)?);
            }
        }
        self.check_too_large(checker, report)?;
        let in_working_tree = Scan { tree: None, ..self.scan(self.base()) };
        if let Err(error) = run_due_commands(&in_working_tree, report) {
            notes.push(format!("A rule's command was not run: {error:#}"));
        }
        if let Err(error) = catches::record(&in_working_tree, checker, report) {
            notes.push(format!("`reflex stats` will not count this turn: {error}"));
        }
        Ok(())
    }

    /// Those that the turn wrote are checked on disk.
    fn check_too_large(&self, checker: &Checker, report: &mut Report) -> Result<()> {
        let is_written = |path: &&String| {
            let about = self.repo.root().join(path).symlink_metadata();
            about.is_ok_and(|about| self.origin.is_none_or(|origin| about.mtime() >= origin.at))
        };
        let paths: Vec<_> = self.too_large.iter().filter(is_written).cloned().collect();
        if !paths.is_empty() {
            let found = Scan { paths, tree: None, ..self.scan(self.base()) }.run(checker)?;
            report.violations.extend(found.violations);
            report.unread.extend(found.unread);
        }
        Ok(())
    }

    fn scan(&self, base: Option<&Oid>) -> Scan<'_> {
        Scan { base: base.cloned(), include_old: false, ..Scan::everything(self.repo, self.tree()) }
    }
}

/// Drops from `report` what `other`, a scan of the same tree against another base, does not have.
fn keep_shared(checker: &Checker, report: &mut Report, other: &Report) {
    let place = |v: &Violation| (v.rule.clone(), v.check, v.path.clone(), v.range.start);
    let shared: HashSet<_> = other.violations.iter().chain(&other.suppressed).map(place).collect();
    let stays =
        |v: &Violation| checker.check_of(v).is_about_messages() || shared.contains(&place(v));
    report.violations.retain(stays);
    report.suppressed.retain(stays);
    report.commands.retain(|(command, _)| other.commands.iter().any(|(due, _)| due == command));
    report.unread.retain(|file| other.unread.iter().any(|same| same.path == file.path));
}
