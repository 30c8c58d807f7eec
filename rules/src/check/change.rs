//! Checks of a change as a whole: which paths it touches, and what its messages say.

use reflex_schema::{Check, MessageKind};

use super::source::Source;
use super::{Checker, Finding, Violation};

/// A commit's or pull request's text.
#[derive(Clone, Debug)]
pub struct Message {
    pub kind: MessageKind,
    /// What its violations give as their path, such as "commit 1a2b3c4d".
    pub label: String,
    pub text: String,
}

impl Checker {
    /// The violations of a change that adds, edits or removes `paths`.
    pub fn check_change(&self, paths: &[&str], messages: &[Message]) -> Vec<Violation> {
        let mut violations = Vec::new();
        for &id in &self.change_checks {
            let (rule, check) = (self.rule(id), self.check(id));
            let mut in_scope = paths.iter().filter(|path| self.covers(id, path));
            let on_file = |path: &&str| self.violation(path, Finding::on_whole_file(id));
            match check {
                Check::Protected {} => violations.extend(in_scope.map(on_file)),
                Check::ChangeTogether { .. }
                    if !paths.iter().any(|path| self.companions[&id].is_match(path)) =>
                {
                    violations.extend(in_scope.map(on_file));
                }
                Check::ForbiddenMessage { of, .. } | Check::RequiredMessage { of, .. }
                    if rule.scope.is_everywhere() || in_scope.next().is_some() =>
                {
                    for message in messages.iter().filter(|message| message.kind == *of) {
                        let source = Source::new(message.text.trim_end());
                        let found = self.match_text(id, &source);
                        violations
                            .extend(found.into_iter().map(|f| self.violation(&message.label, f)));
                    }
                }
                _ => {}
            }
        }
        violations
    }

    /// The commands that a change to `paths` calls for, each with the violation that its failure is.
    pub fn commands_due(&self, paths: &[&str]) -> Vec<(&str, Violation)> {
        let due = self.command_checks.iter().filter_map(|&id| {
            let Check::Command { run } = self.check(id) else { return None };
            let path = paths.iter().find(|path| self.covers(id, path))?;
            Some((run.as_str(), self.violation(path, Finding::on_whole_file(id))))
        });
        due.collect()
    }

    /// Whether any check is about a change as a whole.
    pub fn checks_changes(&self) -> bool {
        !self.change_checks.is_empty()
    }
}
