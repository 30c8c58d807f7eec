//! Runs rules on text. Nothing here touches the file system or git.

mod build;
mod change;
mod finding;
pub(crate) mod fix;
mod layout;
mod needs;
mod outline;
pub(crate) mod scope;
mod sight;
pub(crate) mod source;
mod suppression;
pub(crate) mod syntax;

use std::collections::HashMap;

use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{Language, NodeMatch};
use ast_grep_language::SupportLang;
use globset::GlobSet;
use reflex_schema::{Check, Example, MessageKind, Rule, SyntaxCheck};
use regex::Regex;

pub(crate) use self::build::Prepared;
pub use self::change::Message;
pub use self::finding::Violation;
pub(crate) use self::finding::{CheckId, Finding};
pub use self::fix::Fixed;
use self::layout::Layout;
use self::scope::PathFilter;
use self::source::Source;
pub use self::suppression::Suppression;
use self::syntax::{Candidate, SyntaxChecks, Tree};
use crate::memory;

/// A larger file is reported as unread.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// A set of rules, ready to run. Retired rules are left out.
#[derive(Default)]
pub struct Checker {
    rules: Vec<Rule>,
    /// Rules that have the same scope share a filter.
    filters: Vec<PathFilter>,
    filter_of_rule: Vec<usize>,
    syntax: HashMap<SupportLang, SyntaxChecks>,
    text_checks: Vec<CheckId>,
    path_checks: Vec<CheckId>,
    change_checks: Vec<CheckId>,
    command_checks: Vec<CheckId>,
    regexes: HashMap<CheckId, Regex>,
    companions: HashMap<CheckId, GlobSet>,
}

/// What a caller wants of each match.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Places,
    /// All that its variables captured, which an outline may lack.
    Captures,
}

impl Checker {
    /// The rules in force.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The rule that `violation` breaks. A base's rule and its edited version share an id.
    pub fn rule_of(&self, violation: &Violation) -> &Rule {
        self.rule(violation.id)
    }

    pub fn check_of(&self, violation: &Violation) -> &Check {
        self.check(violation.id)
    }

    /// The rules that apply to a file at `path`, guidance included.
    pub fn rules_for(&self, path: &str) -> impl Iterator<Item = &Rule> {
        let language = SupportLang::from_path(path).and_then(|language| self.syntax.get(&language));
        let applies = move |id: CheckId, rule: &Rule| {
            let mut in_language = language.into_iter().flat_map(|checks| &checks.entries);
            rule.checks.is_empty()
                || rule.checks.iter().any(|check| check.syntax().is_none())
                || in_language.any(|entry| entry.id.rule == id.rule)
        };
        (0..).zip(&self.rules).filter_map(move |(number, rule)| {
            let id = CheckId { rule: number, check: 0 };
            (self.covers(id, path) && applies(id, rule)).then_some(rule)
        })
    }

    /// Whether any check looks at the path or the content of a file at `path`.
    pub(crate) fn looks_at(&self, path: &str) -> bool {
        self.reads(path) || self.path_checks.iter().any(|&id| self.covers(id, path))
    }

    /// Whether any check looks at the content of a file at `path`.
    pub fn reads(&self, path: &str) -> bool {
        self.parses(path)
            || (!memory::is_generated(path)
                && self.text_checks.iter().any(|&id| self.covers(id, path)))
    }

    /// Whether any structural check looks at a file at `path`.
    pub(crate) fn parses(&self, path: &str) -> bool {
        let Some(host) = SupportLang::from_path(path).filter(|_| !memory::is_generated(path))
        else {
            return false;
        };
        let languages = [host].into_iter().chain(syntax::embedded_languages(host));
        let mut entries =
            languages.filter_map(|l| self.syntax.get(&l)).flat_map(|set| &set.entries);
        entries.any(|entry| self.covers(entry.id, path))
    }

    /// The violations in one file's path and content, in order, but for suppressed ones.
    pub fn check_file(&self, path: &str, text: &str) -> Vec<Violation> {
        let found = self.findings(path, Some(text)).into_iter();
        found.map(|finding| self.violation(path, finding)).filter(|v| !v.is_suppressed()).collect()
    }

    /// The violations of the small change that `example` describes. Commands are not run.
    pub fn check_example(&self, example: &Example) -> Vec<Violation> {
        let mut paths: Vec<_> = example.changed_with.iter().map(String::as_str).collect();
        let mut violations = Vec::new();
        if !example.path.is_empty() {
            paths.insert(0, &example.path);
            violations = self.check_file(&example.path, &example.code);
        }
        let messages = example.message.iter().flat_map(|text| {
            [MessageKind::Commit, MessageKind::PullRequest].map(|kind| Message {
                kind,
                label: "message".to_owned(),
                text: text.clone(),
            })
        });
        violations.extend(self.check_change(&paths, &messages.collect::<Vec<_>>()));
        violations
    }

    /// Everything that fires on a file, suppressed or not. Without `text`, only its path is checked.
    pub(crate) fn findings(&self, path: &str, text: Option<&str>) -> Vec<Finding> {
        // Reflex's own files quote what each rule forbids.
        if memory::is_generated(path) {
            return Vec::new();
        }
        let misnamed = self.path_checks.iter().filter(|&&id| {
            self.covers(id, path)
                && self.regexes[&id].is_match(path) != self.check(id).is_requirement()
        });
        let mut findings: Vec<_> = misnamed.map(|&id| Finding::on_whole_file(id)).collect();
        let Some(text) = text else { return findings };

        let source = Source::new(text);
        for &id in self.text_checks.iter().filter(|&&id| self.covers(id, path)) {
            findings.extend(self.match_text(id, &source));
        }
        let lacking = self.match_syntax(path, &source, Detail::Places, |candidate, matched| {
            findings.push(Finding::at(candidate.entry.id, &source, &matched.range()));
        });
        findings.extend(lacking.into_iter().map(Finding::on_whole_file));
        if memory::may_hold_block(path) {
            let blocks = memory::block::locate(text.as_bytes()).unwrap_or_default();
            findings.retain(|finding| {
                finding.range.is_empty()
                    || !blocks.iter().any(|block| block.contains(&finding.range.start))
            });
        }
        if !findings.is_empty() {
            findings.sort_by_key(|finding| (finding.range.start, finding.id, finding.range.end));
            self.attach_suppressions(path, &source, &mut findings);
        }
        findings
    }

    fn match_text(&self, id: CheckId, source: &Source) -> Vec<Finding> {
        let regex = &self.regexes[&id];
        if !self.check(id).is_requirement() {
            regex.find_iter(&source.text).map(|m| Finding::at(id, source, &m.range())).collect()
        } else if regex.is_match(&source.text) {
            Vec::new()
        } else {
            vec![Finding::on_whole_file(id)]
        }
    }

    /// Hands each match of forbidden syntax to `forbidden`, and returns the required checks
    /// that matched nowhere.
    fn match_syntax(
        &self,
        path: &str,
        source: &Source,
        detail: Detail,
        mut forbidden: impl FnMut(&Candidate, NodeMatch<StrDoc<SupportLang>>),
    ) -> Vec<CheckId> {
        let Some(host) = SupportLang::from_path(path) else { return Vec::new() };
        let mut lacking = Vec::new();
        for language in [host].into_iter().chain(syntax::embedded_languages(host)) {
            let Some(checks) = self.syntax.get(&language) else { continue };
            let mut occurrences = checks.locate(&source.text);
            let mut layout = Layout::default();
            if language == host && checks.entries.iter().any(|entry| occurrences.allow(entry)) {
                layout = Layout::of(&source.text, host);
                checks.leave_out(&layout.prose, &mut occurrences);
            }
            let mut candidates = Vec::new();
            for entry in &checks.entries {
                let possible = occurrences.allow(entry);
                let relevant = if entry.required { language == host } else { possible };
                if relevant
                    && self.covers(entry.id, path)
                    && let Some(compiled) = entry.compiled(self.syntax_check(entry.id), language)
                {
                    lacking.extend(entry.required.then_some(entry.id));
                    candidates.extend(possible.then_some(Candidate { entry, compiled }));
                }
            }
            if candidates.is_empty() {
                continue;
            }
            let whole = || Tree::new(&source.text, host);
            let ignores_bodies =
                |c: &Candidate| c.entry.ignores_bodies(self.syntax_check(c.entry.id), language);
            let needed =
                |body: &_| candidates.iter().any(|c| occurrences.allow_within(c.entry, body));
            let trees = if language == host {
                let can_outline = detail == Detail::Places && candidates.iter().all(ignores_bodies);
                let outline =
                    can_outline.then(|| outline::parse(&source.text, host, &layout.bodies, needed));
                vec![outline.flatten().unwrap_or_else(whole)]
            } else {
                whole().get_injections(|name| name.parse().ok().filter(|&found| found == language))
            };
            for tree in &trees {
                syntax::find_matches(tree, &candidates, &occurrences, |candidate, matched| {
                    if candidate.entry.required {
                        lacking.retain(|&id| id != candidate.entry.id);
                    } else {
                        forbidden(candidate, matched);
                    }
                });
            }
        }
        lacking
    }

    fn attach_suppressions(&self, path: &str, source: &Source, findings: &mut [Finding]) {
        let comments = suppression::comments(source, SupportLang::from_path(path));
        let mut by_place = HashMap::new();
        for comment in &comments {
            for rule in &comment.rules {
                by_place.insert((rule.as_str(), Some(comment.covered_line)), &comment.suppression);
                by_place.insert((rule.as_str(), None), &comment.suppression);
            }
        }
        for finding in findings {
            let rule = self.rule(finding.id).id.as_str();
            let at = |line| by_place.get(&(rule, line)).map(|&found| found.clone());
            finding.suppression = match self.check(finding.id) {
                Check::ForbiddenSyntax(_) | Check::ForbiddenText { .. } => {
                    at(Some(finding.start_line))
                }
                Check::RequiredSyntax(_) | Check::RequiredText { .. } => at(None),
                _ => None,
            };
        }
    }

    pub(crate) fn violation(&self, path: &str, finding: Finding) -> Violation {
        let rule = self.rule(finding.id);
        Violation {
            rule: rule.id.clone(),
            check: finding.id.check as usize,
            level: rule.level,
            path: path.to_owned(),
            start_line: finding.start_line,
            end_line: finding.end_line,
            range: finding.range,
            message: rule.statement.trim().to_owned(),
            suppression: finding.suppression,
            output: None,
            fingerprint: finding.fingerprint,
            id: finding.id,
        }
    }

    fn covers(&self, id: CheckId, path: &str) -> bool {
        self.filters[self.filter_of_rule[id.rule as usize]].covers(path)
    }

    fn rule(&self, id: CheckId) -> &Rule {
        &self.rules[id.rule as usize]
    }

    pub(crate) fn check(&self, id: CheckId) -> &Check {
        &self.rule(id).checks[id.check as usize]
    }

    fn syntax_check(&self, id: CheckId) -> &SyntaxCheck {
        self.check(id).syntax().expect("only structural checks have a language")
    }
}
