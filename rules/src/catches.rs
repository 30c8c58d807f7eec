//! This clone's record of what its rules caught. A catch is a distinct violation that a check of
//! a change reported and that was then repaired.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use reflex_git::Repo;
use reflex_schema::{FORMAT_VERSION, Rule};
use serde::{Deserialize, Serialize};

use crate::check::source::hash_without_spaces;
use crate::memory::files::if_present;
use crate::memory::plan::replace_file;
use crate::scan::read_text;
use crate::{Checker, Error, Report, Result, Scan, Violation};

/// What became of the violations that one rule reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub fixed: u32,
    pub open: u32,
    pub suppressed: u32,
}

#[derive(Serialize, Deserialize)]
struct Ledger {
    version: u32,
    entries: Vec<Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    rule: String,
    /// A hash of the rule's checks and scope. A violation that ends because they changed is no catch.
    rule_hash: u64,
    path: String,
    fingerprint: u64,
    /// The worktree and branch. A violation that ends with a switch of branch is no catch.
    place: String,
    /// The base at the time. A violation of a whole change also ends by being committed.
    base: Option<String>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Open,
    Fixed,
    Suppressed,
}

/// The tally of each rule that has reported something here.
pub fn tallies(repo: &Repo) -> Result<BTreeMap<String, Tally>> {
    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    for entry in load(repo)? {
        let tally = tallies.entry(entry.rule).or_default();
        *match entry.state {
            State::Open => &mut tally.open,
            State::Fixed => &mut tally.fixed,
            State::Suppressed => &mut tally.suppressed,
        } += 1;
    }
    Ok(tallies)
}

/// The rule, path and fingerprint of each catch.
pub fn fixed(repo: &Repo) -> Result<Vec<(String, String, u64)>> {
    let fixed = load(repo)?.into_iter().filter(|entry| entry.state == State::Fixed);
    Ok(fixed.map(|entry| (entry.rule, entry.path, entry.fingerprint)).collect())
}

/// Takes in the `report` of a scan for new violations in the working tree or the index.
pub fn record(scan: &Scan, checker: &Checker, report: &Report) -> Result<()> {
    let path = ledger_path(scan.repo);
    if scan.include_old || (report.violations.is_empty() && !path.exists()) {
        return Ok(());
    }
    let failed = |cause| Error::Write { path: path.display().to_string(), cause };
    fs::create_dir_all(scan.repo.private_dir()).map_err(failed)?;
    let lock = fs::File::create(path.with_extension("lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;

    let before = load(scan.repo)?;
    let entries = Update::new(scan, checker, report).apply(before.clone());
    if entries != before {
        let ledger = serde_json::to_vec(&Ledger { version: FORMAT_VERSION, entries });
        replace_file(&path, ledger.expect("the ledger holds only plain data")).map_err(failed)?;
    }
    Ok(())
}

struct Update<'a> {
    scan: &'a Scan<'a>,
    checker: &'a Checker,
    report: &'a Report,
    place: String,
    base: Option<String>,
    /// The rule and path of each suppression that the change adds.
    newly_suppressed: HashSet<(&'a str, &'a str)>,
    /// The files that were looked at again. `None` for one that is gone.
    rechecked: HashMap<String, Option<Standing>>,
}

/// Whether each of a file's violations, old or new, is suppressed, by its rule and fingerprint.
type Standing = HashMap<(String, u64), bool>;

impl<'a> Update<'a> {
    fn new(scan: &'a Scan, checker: &'a Checker, report: &'a Report) -> Self {
        let git_dir = scan.repo.git_dir();
        let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
        let place =
            format!("{} {}", git_dir.file_name().unwrap_or_default().display(), head.trim());
        let base = scan.base.as_ref().map(ToString::to_string);
        let newly_suppressed = report.suppressed.iter().map(|v| (&*v.rule, &*v.path)).collect();
        Self { scan, checker, report, place, base, newly_suppressed, rechecked: HashMap::new() }
    }

    fn apply(mut self, entries: Vec<Entry>) -> Vec<Entry> {
        let key = |v: &'a Violation| (v.rule.clone(), v.path.clone(), v.fingerprint);
        let reported =
            self.report.violations.iter().filter(|v| !self.checker.check_of(v).is_about_messages());
        let mut fresh: BTreeMap<_, _> =
            reported.map(|violation| (key(violation), violation)).collect();
        let (mut kept, mut unreported) = (Vec::new(), Vec::new());
        for entry in entries {
            match fresh.remove(&(entry.rule.clone(), entry.path.clone(), entry.fingerprint)) {
                Some(violation) => kept.push(self.open(violation)),
                None if entry.state == State::Open && entry.place == self.place => {
                    unreported.push(entry)
                }
                None => kept.push(entry),
            }
        }
        let mut successors: HashMap<String, usize> = HashMap::new();
        for violation in fresh.into_values() {
            *successors.entry(violation.rule.clone()).or_default() += 1;
            kept.push(self.open(violation));
        }
        for entry in unreported {
            let state = self.outcome(&entry);
            // A violation that gave way to another of its rule was edited or moved, not repaired.
            let spare = successors.get_mut(&entry.rule).filter(|spare| **spare > 0);
            match (state, spare) {
                (None | Some(State::Fixed), Some(spare)) => *spare -= 1,
                (None, None) => {}
                (Some(state), _) => kept.push(Entry { state, ..entry }),
            }
        }
        kept.sort_by(|a, b| {
            (&a.rule, &a.path, a.fingerprint).cmp(&(&b.rule, &b.path, b.fingerprint))
        });
        kept
    }

    fn open(&self, violation: &Violation) -> Entry {
        Entry {
            rule: violation.rule.clone(),
            rule_hash: hash_of(self.checker.rule_of(violation)),
            path: violation.path.clone(),
            fingerprint: violation.fingerprint,
            place: self.place.clone(),
            base: self.base.clone(),
            state: State::Open,
        }
    }

    /// What became of a violation that this scan did not report. `None` if it ended without a repair.
    fn outcome(&mut self, entry: &Entry) -> Option<State> {
        let checker = self.checker;
        let rule = checker
            .rules()
            .iter()
            .find(|rule| rule.id == entry.rule && hash_of(rule) == entry.rule_hash)?;
        let saw_everything = self.scan.paths.is_empty()
            && self.scan.tree.is_none()
            && self.report.commands.is_empty();
        if !rule.checks.iter().any(|check| check.points_at_text() || check.is_requirement()) {
            let state = if saw_everything { State::Fixed } else { State::Open };
            return (entry.base == self.base).then_some(state);
        }
        let standing = self.rechecked.entry(entry.path.clone()).or_insert_with(|| {
            let text = read_text(self.scan.repo.root(), &entry.path)?;
            // Of identical lines, the first decides.
            let findings = checker.findings(&entry.path, Some(&text)).into_iter().rev();
            let violations = findings.map(|finding| checker.violation(&entry.path, finding));
            Some(violations.map(|v| ((v.rule.clone(), v.fingerprint), v.is_suppressed())).collect())
        });
        let is_suppressed = standing.as_ref()?.get(&(entry.rule.clone(), entry.fingerprint));
        Some(match is_suppressed {
            Some(true) => State::Suppressed,
            Some(false) => State::Open,
            None if self.newly_suppressed.contains(&(&*entry.rule, &*entry.path)) => {
                State::Suppressed
            }
            None if saw_everything => State::Fixed,
            None => State::Open,
        })
    }
}

fn hash_of(rule: &Rule) -> u64 {
    hash_without_spaces(&serde_json::to_vec(&(&rule.checks, &rule.scope)).unwrap_or_default())
}

fn ledger_path(repo: &Repo) -> PathBuf {
    repo.private_dir().join("catches.json")
}

fn load(repo: &Repo) -> Result<Vec<Entry>> {
    let file = ledger_path(repo);
    let path = file.display().to_string();
    let bytes =
        if_present(fs::read(&file)).map_err(|cause| Error::Read { path: path.clone(), cause })?;
    let Some(bytes) = bytes else { return Ok(Vec::new()) };
    match serde_json::from_slice(&bytes) {
        Ok(Ledger { version: FORMAT_VERSION, entries }) => Ok(entries),
        Ok(_) => Err(Error::BrokenFile { path, problem: "A later Reflex wrote it".to_owned() }),
        Err(error) => Err(Error::BrokenFile { path, problem: error.to_string() }),
    }
}
