//! Checks a repository: the one entry point for the command line, hooks and sessions.

mod cache;
mod changes;
mod listing;
mod newness;
mod reading;
mod report;
mod rule_set;

use rayon::prelude::*;
use reflex_git::{Oid, Repo};

use self::cache::FindingsCache;
use self::changes::Change;
pub use self::changes::{is_merging, staged_tree};
use self::newness::Version;
pub use self::reading::is_binary;
pub(crate) use self::reading::read_text;
use self::reading::{File, Reading};
pub use self::report::{Report, Unread};
pub use self::rule_set::RuleSet;
use crate::memory::plan::replace_file;
use crate::{Checker, Error, Message, Result, Violation};

pub struct Scan<'a> {
    pub repo: &'a Repo,
    /// The tree to check. `None` is the working tree, untracked files included.
    pub tree: Option<Oid>,
    /// The commit or tree that the change started from. `None` makes every file new.
    pub base: Option<Oid>,
    /// Whether violations that the base already had are reported too.
    pub include_old: bool,
    /// Files and folders from the repository's root. Empty means all.
    pub paths: Vec<String>,
    pub messages: Vec<Message>,
    pub use_cache: bool,
}

impl<'a> Scan<'a> {
    /// What the working tree adds to HEAD or, during a merge, to what git merged by itself.
    pub fn uncommitted(repo: &'a Repo) -> Result<Self> {
        let merged = if is_merging(repo) { repo.find("AUTO_MERGE", "tree")? } else { None };
        let base = if merged.is_some() { merged } else { repo.head()? };
        Ok(Self { base, ..Self::everything(repo, None) }.only_new())
    }

    /// What the working tree and its commits add to their merge base with `revision`.
    pub fn since(repo: &'a Repo, revision: &str) -> Result<Self> {
        let (head, other) = (repo.commit("HEAD")?, repo.commit(revision)?);
        let base = repo.merge_base(&head, &other)?;
        let base = base.ok_or_else(|| Error::NoMergeBase(revision.to_owned()))?;
        let messages = changes::commit_messages(repo, &base, &head)?;
        Ok(Self { base: Some(base), messages, ..Self::everything(repo, None) }.only_new())
    }

    /// What the commits from `base` to `head` add, and their messages.
    pub fn of_commits(repo: &'a Repo, base: &Oid, head: &Oid) -> Result<Self> {
        let messages = changes::commit_messages(repo, base, head)?;
        Ok(Self { messages, ..Self::between(repo, base, &repo.tree(head.as_str())?) })
    }

    /// What one tree adds to another.
    pub fn between(repo: &'a Repo, base: &Oid, tree: &Oid) -> Self {
        Self { base: Some(base.clone()), ..Self::everything(repo, Some(tree)) }.only_new()
    }

    /// Every file of `tree`, or of the working tree. With no base, there is no change to check.
    pub fn everything(repo: &'a Repo, tree: Option<&Oid>) -> Self {
        Self {
            repo,
            tree: tree.cloned(),
            base: None,
            include_old: true,
            paths: Vec::new(),
            messages: Vec::new(),
            use_cache: true,
        }
    }

    fn only_new(self) -> Self {
        Self { include_old: false, ..self }
    }

    pub fn run(&self, checker: &Checker) -> Result<Report> {
        let needs_changes = !self.include_old || (self.base.is_some() && checker.checks_changes());
        let changes = if needs_changes { changes::list(self)? } else { Vec::new() };
        let changed: Vec<_> = changes.iter().flat_map(Change::paths).collect();
        let mut report = Report::default();
        if self.include_old {
            self.find_all(checker, &mut report)?;
        } else {
            self.find_new(checker, &changes, &mut report)?;
            report.add_commands(checker, changed.iter().copied().filter(|path| self.selects(path)));
        }
        let mut of_change = checker.check_change(&changed, &self.messages);
        of_change.retain(|violation| {
            self.selects(&violation.path) || checker.check_of(violation).is_about_messages()
        });
        report.violations.extend(of_change);

        report.put_in_order();
        Ok(report)
    }

    /// The violations of `messages` alone.
    pub fn run_on_messages(&self, checker: &Checker) -> Result<Report> {
        let changes = if checker.checks_changes() { changes::list(self)? } else { Vec::new() };
        let changed: Vec<_> = changes.iter().flat_map(Change::paths).collect();
        let mut violations = checker.check_change(&changed, &self.messages);
        violations.retain(|violation| checker.check_of(violation).is_about_messages());
        Ok(Report { violations, ..Report::default() })
    }

    /// Applies the safe fixes for `report`'s violations to the working tree, and counts them.
    pub fn fix(&self, checker: &Checker, report: &Report) -> Result<usize> {
        let in_files: Vec<_> = report.violations.chunk_by(|a, b| a.path == b.path).collect();
        let fixable =
            in_files.into_par_iter().filter(|in_file| in_file.iter().any(|v| checker.can_fix(v)));
        let fix_file = |violations: &[Violation]| {
            let path = &violations[0].path;
            let file = self.repo.root().join(path);
            // A file that is not UTF-8 could not be written back byte for byte.
            let text = std::fs::read_to_string(&file).ok();
            let Some(fixed) = text.and_then(|text| checker.fix(path, &text, violations)) else {
                return Ok(0);
            };
            replace_file(&file, fixed.text.into_bytes())
                .map_err(|cause| Error::Fix { path: path.clone(), cause })?;
            Ok(fixed.count)
        };
        fixable.map(fix_file).sum()
    }

    /// The text of a scanned file or message, as the ranges of its violations count it.
    pub fn text_of(&self, path: &str) -> Option<String> {
        if let Some(message) = self.messages.iter().find(|message| message.label == path) {
            return Some(message.text.clone());
        }
        let bytes = match &self.tree {
            Some(tree) => self.repo.read_file(tree, path).ok()??,
            None => return read_text(self.repo.root(), path),
        };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn selects(&self, path: &str) -> bool {
        let holds = |folder: &String| {
            let rest = path.strip_prefix(folder.as_str());
            folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.paths.is_empty() || self.paths.iter().any(holds)
    }

    fn find_all(&self, checker: &Checker, report: &mut Report) -> Result<()> {
        let repo = self.repo;
        let on_disk = |paths: Vec<String>| paths.into_iter().map(File::on_disk).collect();
        if let Some(tree) = &self.tree {
            let files = repo.entries(tree, &[])?.into_iter().map(File::stored).collect();
            return self.find_in(files, None, checker, report);
        }
        let named = listing::ignored(repo, &self.paths)?;
        if self.use_cache {
            let (paths, cache) =
                rayon::join(|| listing::cached(repo), || FindingsCache::open(repo, checker));
            let files = paths?.into_iter().chain(named).map(File::on_disk).collect();
            return self.find_in(files, Some(cache), checker, report);
        }
        // Git names the tracked files at once, and takes long to find the others.
        let untracked = std::thread::scope(|scope| -> Result<_> {
            let untracked = scope.spawn(|| listing::untracked(repo));
            let mut tracked = listing::tracked(repo)?;
            tracked.retain(|path| self.selects(path));
            listing::drop_those_behind_links(repo, &mut tracked);
            self.find_in(on_disk(tracked), None, checker, report)?;
            reflex_git::joined(untracked)
        })?;
        self.find_in(on_disk([untracked, named].concat()), None, checker, report)
    }

    fn find_in(
        &self,
        mut files: Vec<File>,
        cache: Option<FindingsCache>,
        checker: &Checker,
        report: &mut Report,
    ) -> Result<()> {
        files.retain(|file| self.selects(&file.path));
        report.add_commands(checker, files.iter().map(|file| file.path.as_str()));
        files.retain(|file| checker.looks_at(&file.path));
        let outcomes = match cache {
            Some(cache) => cache.findings(self, checker, &files)?,
            None => reading::check(self.repo, checker, &files, |findings, _| findings)?,
        };
        for (file, outcome) in files.iter().zip(outcomes) {
            if let Some(findings) = report.admit(file, outcome) {
                report.add(checker, &file.path, findings);
            }
        }
        Ok(())
    }

    fn find_new(&self, checker: &Checker, changes: &[Change], report: &mut Report) -> Result<()> {
        let versions = |side: fn(&Change) -> Option<&File>| -> Result<Vec<_>> {
            let files: Vec<_> = changes.iter().filter_map(side).cloned().collect();
            let mut read = reading::check(self.repo, checker, &files, Version::new)?.into_iter();
            Ok(changes.iter().map(|change| side(change).and_then(|_| read.next())).collect())
        };
        let mut after = Vec::new();
        for (change, outcome) in changes.iter().zip(versions(|change| change.after.as_ref())?) {
            let mut unselected = Report::default();
            after.push(change.after.as_ref().zip(outcome).and_then(|(file, outcome)| {
                if self.selects(&file.path) { &mut *report } else { &mut unselected }
                    .admit(file, outcome)
            }));
        }
        if after.iter().flatten().all(|version| version.findings.is_empty()) {
            return Ok(());
        }
        let before = versions(|change| change.before.as_ref())?.into_iter();
        let before = before.map(|outcome| outcome.and_then(Reading::checked)).collect();
        let new = newness::new_findings(checker, changes, before, after);
        for (change, findings) in changes.iter().zip(new) {
            if let Some(file) = change.after.as_ref().filter(|file| self.selects(&file.path)) {
                report.add(checker, &file.path, findings);
            }
        }
        Ok(())
    }
}
