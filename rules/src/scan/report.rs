//! What a scan found, and what it could not check.

use reflex_schema::Level;

use super::reading::{File, Reading};
use crate::check::Finding;
use crate::{Checker, Violation};

#[derive(Debug, Default)]
pub struct Report {
    /// In order of path and position.
    pub violations: Vec<Violation>,
    /// What would be among `violations` but for a comment with a reason.
    pub suppressed: Vec<Violation>,
    /// Files that a rule covers and that could not be checked.
    pub unread: Vec<Unread>,
    /// The command checks that are due. The caller runs them; see [`Report::run_commands`].
    pub commands: Vec<(String, Violation)>,
    /// How many files were looked at.
    pub files: usize,
}

#[derive(Debug)]
pub struct Unread {
    pub path: String,
    pub reason: String,
}

impl Report {
    /// What was not checked has not passed.
    pub fn passed(&self) -> bool {
        self.unread.is_empty()
            && self.commands.is_empty()
            && self.violations.iter().all(|violation| violation.level == Level::Warn)
    }

    /// Settles each due command through `run`, which returns the output of one that fails.
    pub fn run_commands<E>(
        &mut self,
        mut run: impl FnMut(&str) -> Result<Option<String>, E>,
    ) -> Result<(), E> {
        while let Some((command, _)) = self.commands.first() {
            let failure = run(command)?;
            let command = command.clone();
            for (_, mut violation) in self.commands.extract_if(.., |(due, _)| *due == command) {
                violation.output.clone_from(&failure);
                self.violations.extend(failure.is_some().then_some(violation));
            }
            self.put_in_order();
        }
        Ok(())
    }

    pub(super) fn put_in_order(&mut self) {
        // The base's version of a rule and the edited one can both fire on the same code.
        fn place(v: &Violation) -> (&str, usize, &str, usize, usize) {
            (&v.path, v.range.start, &v.rule, v.range.end, v.check)
        }
        for list in [&mut self.violations, &mut self.suppressed] {
            list.sort_by(|a, b| {
                (place(a), a.level == Level::Warn).cmp(&(place(b), b.level == Level::Warn))
            });
            list.dedup_by(|later, earlier| place(later) == place(earlier));
        }
        self.unread.sort_by(|a, b| a.path.cmp(&b.path));
    }

    pub(super) fn admit<T>(&mut self, file: &File, outcome: Reading<T>) -> Option<T> {
        match &outcome {
            Reading::Checked(_) => self.files += 1,
            Reading::Unread(reason) => {
                self.unread.push(Unread { path: file.path.clone(), reason: reason.clone() });
            }
            Reading::Absent => {}
        }
        outcome.checked()
    }

    pub(super) fn add(&mut self, checker: &Checker, path: &str, findings: Vec<Finding>) {
        for violation in findings.into_iter().map(|finding| checker.violation(path, finding)) {
            let list =
                if violation.is_suppressed() { &mut self.suppressed } else { &mut self.violations };
            list.push(violation);
        }
    }

    pub(super) fn add_commands<'p>(
        &mut self,
        checker: &Checker,
        paths: impl Iterator<Item = &'p str>,
    ) {
        for (command, violation) in checker.commands_due(&paths.collect::<Vec<_>>()) {
            let is_twin = |(known, due): &(String, Violation)| {
                known == command && (&due.rule, due.level) == (&violation.rule, violation.level)
            };
            if !self.commands.iter().any(is_twin) {
                self.commands.push((command.to_owned(), violation));
            }
        }
    }
}
