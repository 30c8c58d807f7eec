//! What became of each test that passed before a change.
//!
//! A missing result is excused only by what the change visibly did to the test's source.

use std::collections::{HashMap, HashSet, VecDeque};

use reflex_schema::TestChange;

use super::edits::{DefinitionId, Edit, Edits};
use super::report::{Fault, Report, Status, Test};

pub enum Fate {
    Kept,
    Changed { change: TestChange, renamed_to: Option<String>, passes: bool },
    Broken(String),
}

impl Fate {
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Broken(_))
    }

    fn changed(change: TestChange, passes: bool) -> Self {
        Self::Changed { change, renamed_to: None, passes }
    }
}

/// The fate of each of `before`'s passing tests, in their order.
pub fn judge(before: &Report, after: &Report, edits: &Edits) -> Vec<Fate> {
    let mut judge = Judge::new(before, after, edits);
    before.passed().map(|test| judge.fate(test)).collect()
}

/// What ties a new result to a test that is no longer reported.
#[derive(PartialEq, Eq, Hash)]
enum Kin<'a> {
    Definition(DefinitionId),
    Family(&'a str),
}

struct Judge<'a> {
    edits: &'a Edits,
    results: HashMap<&'a str, &'a Test>,
    /// Results under names that the earlier version did not have, and that are not yet claimed.
    newcomers: HashMap<Kin<'a>, VecDeque<&'a Test>>,
    /// Everything that still has a result.
    reported: HashSet<Kin<'a>>,
    failed_before: HashSet<&'a str>,
    new_faults: Vec<&'a Fault>,
}

impl<'a> Judge<'a> {
    fn new(before: &'a Report, after: &'a Report, edits: &'a Edits) -> Self {
        let known: HashSet<_> = before.tests.iter().map(|test| &test.id).collect();
        let mut newcomers: HashMap<_, VecDeque<_>> = HashMap::new();
        let mut reported = HashSet::new();
        for test in &after.tests {
            let definition = edits.definition_after(test);
            let kin = || definition.map_or(Kin::Family(test.family()), Kin::Definition);
            reported.insert(kin());
            if !known.contains(&test.id) {
                newcomers.entry(kin()).or_default().push_back(test);
            }
        }
        let old_faults: HashSet<_> = before.faults.iter().map(|fault| &fault.place).collect();
        let failed = before.tests.iter().filter(|test| test.status == Status::Failed);
        Self {
            edits,
            results: after.tests.iter().map(|test| (test.id.as_str(), test)).collect(),
            newcomers,
            reported,
            failed_before: failed.map(Test::family).collect(),
            new_faults: after.faults.iter().filter(|f| !old_faults.contains(&f.place)).collect(),
        }
    }

    fn fate(&mut self, test: &'a Test) -> Fate {
        let edit = self.edits.of(test);
        let is_rewritten = matches!(edit, Edit::Rewritten(_));
        let Some(now) = self.results.get(test.id.as_str()) else { return self.missing(test, edit) };
        match now.status {
            Status::Passed if is_rewritten => Fate::changed(TestChange::Rewritten, true),
            Status::Passed => Fate::Kept,
            Status::Failed => Fate::Broken(now.detail.clone()),
            Status::Skipped if self.edits.adds_skip(test) => {
                Fate::changed(TestChange::Rewritten, false)
            }
            Status::Skipped => Fate::Broken(explain("It is now skipped.", &now.detail)),
        }
    }

    fn missing(&mut self, test: &'a Test, edit: Edit) -> Fate {
        let kin = match edit {
            Edit::Around(id) | Edit::Rewritten(id) | Edit::Renamed(id) => Kin::Definition(id),
            Edit::None | Edit::Unknown | Edit::Removed => Kin::Family(test.family()),
        };
        match self.claim(&kin, test) {
            Some(heir) if heir.status == Status::Passed => {
                let renamed_to = Some(heir.id.clone());
                return Fate::Changed { change: TestChange::Renamed, renamed_to, passes: true };
            }
            Some(heir) if heir.status == Status::Failed => {
                return Fate::Broken(explain(&format!("It fails as {}.", heir.id), &heir.detail));
            }
            _ => {}
        }
        let own = self.new_faults.iter().find(|fault| Some(&fault.place) == test.place.as_ref());
        if let Some(fault) = own.or(self.new_faults.first()) {
            return Fate::Broken(explain("It did not run.", &fault.detail));
        }
        match edit {
            Edit::Removed | Edit::Renamed(_) | Edit::Unknown => {
                Fate::changed(TestChange::Removed, false)
            }
            // One case was taken out of its table, and the others still run.
            Edit::Around(_) | Edit::Rewritten(_) if self.reported.contains(&kin) => {
                Fate::changed(TestChange::Removed, false)
            }
            _ if self.edits.adds_skip(test) => Fate::changed(TestChange::Rewritten, false),
            _ => Fate::Broken("It no longer runs, and the change did not remove it.".to_owned()),
        }
    }

    /// Takes the new result that stands in for `test`.
    fn claim(&mut self, kin: &Kin<'a>, test: &Test) -> Option<&'a Test> {
        let heirs = self.newcomers.get_mut(kin)?;
        // Where some cases already failed, a failing newcomer is likelier to be one of those.
        let spare_failures = self.failed_before.contains(test.family());
        let same_case = heirs.iter().position(|heir| heir.parameters() == test.parameters());
        let any_case =
            || heirs.iter().position(|heir| !spare_failures || heir.status != Status::Failed);
        heirs.remove(same_case.or_else(any_case)?)
    }
}

fn explain(summary: &str, output: &str) -> String {
    format!("{summary}\n{output}").trim_end().to_owned()
}
