//! Makes a rule leave a false alarm alone, and changes as little else as it can.

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{Check, EvalCase, Example, Expectation, Rule};
use serde_json::{Value, json};

use super::cases;
use super::code::{Code, Node, print};
use super::draft::{example, showings};
use super::matching::{all_of, exactly, pattern_for};
use crate::check::source::Source;
use crate::{Checker, Violation, replay};

/// How much of a file stands for it as an example, where a check is about all of it.
const EXCERPT_LINES: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum NarrowError {
    #[error(transparent)]
    Rule(#[from] crate::Error),
    #[error("`{rule}` does not fire at {path}:{line}")]
    NoAlarm { rule: String, path: String, line: u32 },
    #[error(
        "nothing tells {path}:{line} from the mistakes that `{rule}` was learned from. \
         Put the comment `reflex-ignore {rule}: REASON` on that line, or retire the rule"
    )]
    SameAsMistake { rule: String, path: String, line: u32 },
}

/// `rule` with an exception for what it finds at `line`, which joins its good examples.
pub fn narrow(rule: &Rule, path: &str, text: &str, line: u32) -> Result<Rule, NarrowError> {
    let text = &*Source::new(text).text;
    let code = SupportLang::from_path(path).map(|language| Code::parse(text, language));
    let alarms = |rule: &Rule| -> crate::Result<Vec<Violation>> {
        let mut found = Checker::new(std::slice::from_ref(rule))?.check_file(path, text);
        found.retain(|alarm| alarm.start_line == line);
        Ok(found)
    };
    let mut remaining = alarms(rule)?;
    if remaining.is_empty() {
        return Err(NarrowError::NoAlarm { rule: rule.id.clone(), path: path.to_owned(), line });
    }
    let mut mistakes = cases(rule);
    mistakes.retain(|case| case.expect == Expectation::Violation);
    let mut narrower = Rule { proof: None, ..rule.clone() };
    while let Some(alarm) = remaining.first() {
        let is_syntax = matches!(rule.checks[alarm.check], Check::ForbiddenSyntax(_));
        let node = code.as_ref().filter(|_| is_syntax).and_then(|code| code.node_at(&alarm.range));
        let spare = |exception| {
            let mut trial = with_exception(&narrower, alarm, exception);
            let left = alarms(&trial).ok().filter(|left| left.len() < remaining.len())?;
            let shown = shown_by(&narrower, &trial, alarm, node, text)?;
            trial.examples.good.push(shown);
            still_catches(&trial, &mistakes).then_some((trial, left))
        };
        (narrower, remaining) =
            exceptions(node.map(Node::unwrapped)).into_iter().find_map(spare).ok_or_else(|| {
                NarrowError::SameAsMistake { rule: rule.id.clone(), path: path.to_owned(), line }
            })?;
    }
    Ok(narrower)
}

enum Exception {
    /// What matches this ast-grep rule.
    Code(Value),
    File,
}

/// What may have made the code right, the likeliest first: its own form, and then its place.
fn exceptions(node: Option<Node>) -> Vec<Exception> {
    let Some(node) = node else { return vec![Exception::File] };
    let receiver = node.target().map(|(receiver, _)| receiver);
    let form = |keeps_receiver: bool| {
        let is_kept = |part: Node| keeps_receiver && receiver.is_some_and(|own| own.contains(part));
        let hole = |part: Node| (part.is_variable() && !is_kept(part)).then(|| "$_".to_owned());
        pattern_for(node, &print(&[node], &hole))
    };
    let function = node.lineage().skip(1).filter(|outer| outer.is_function()).find_map(|outer| {
        let name = exactly(outer.child("name")?.text());
        let has = json!({ "field": "name", "regex": name });
        Some(json!({ "inside": { "kind": outer.kind(), "has": has, "stopBy": "end" } }))
    });
    let forms = [form(false), form(true)].into_iter().flatten().map(Exception::Code);
    forms.chain([Exception::File]).chain(function.map(Exception::Code)).collect()
}

fn with_exception(rule: &Rule, alarm: &Violation, exception: Exception) -> Rule {
    let mut rule = rule.clone();
    match (exception, &mut rule.checks[alarm.check]) {
        (Exception::Code(spared), Check::ForbiddenSyntax(check)) => {
            check.rule = all_of(vec![check.rule.take(), json!({ "not": spared })]);
        }
        _ => rule.scope.exclude.push(globset::escape(&alarm.path)),
    }
    rule
}

/// The shortest excerpt on which the two rules disagree.
fn shown_by(
    wide: &Rule,
    narrow: &Rule,
    alarm: &Violation,
    node: Option<Node>,
    text: &str,
) -> Option<Example> {
    let [wide, narrow] = [wide, narrow].map(|rule| Checker::new(std::slice::from_ref(rule)).ok());
    let (wide, narrow) = (wide?, narrow?);
    let from_alarm = || text.split_inclusive('\n').skip(alarm.start_line as usize - 1);
    let lengths = [(alarm.end_line - alarm.start_line) as usize + 1, EXCERPT_LINES];
    let lines = lengths.into_iter().map(|length| from_alarm().take(length).collect());
    let plain = lines.chain([text.to_owned()]).map(|code| example(&alarm.path, &code));
    showings(&alarm.path, node.as_slice()).chain(plain).find(|shown| {
        !wide.check_example(shown).is_empty() && narrow.check_example(shown).is_empty()
    })
}

fn still_catches(rule: &Rule, mistakes: &[EvalCase]) -> bool {
    replay(rule, mistakes).is_ok_and(|results| results.iter().all(|result| result.held))
}
