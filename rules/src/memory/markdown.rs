//! The rules as agents read them. Nothing here holds a count or a date, so that two branches
//! that each add a rule differ only in those rules' lines.

use std::fmt::Write;

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{Level, Room, Rule};

use super::SKILL_DIR;
use crate::describe_scope;
use crate::markdown::{as_text, code_span, fenced, one_line};

/// Codex cuts the AGENTS.md files that it loads at this size, without a word.
const AGENT_LIMIT_BYTES: usize = 32 << 10;
const BLOCK_BYTES: usize = 8 << 10;
/// About the 5,000 tokens that the Agent Skills specification advises.
const SKILL_BYTES: usize = 16 << 10;
/// Room for the markers, the introduction and the closing line.
const FRAME_BYTES: usize = 640;

/// The body of the managed block, for an AGENTS.md in which people wrote `own_text`.
pub(super) fn agents_block(rules: &[&Rule], own_text: &str) -> String {
    let stated: Vec<_> = own_text.split(['\r', '\n']).map(line_as_statement).collect();
    let unstated =
        rules.iter().copied().filter(|rule| !stated.contains(&one_line(&rule.statement)));
    let budget = BLOCK_BYTES.min(AGENT_LIMIT_BYTES.saturating_sub(own_text.len()));
    let list = list_within(unstated.collect(), budget, |rule| format!("`{}`", rule.id));
    format!(
        "## Repository conventions\n\n\
         Run `reflex check` before you finish: it enforces this repository's rules. Reasons and \
         examples are in `{SKILL_DIR}/references/`. Reflex writes this block from `.reflex/rules/`.\n\n\
         {list}"
    )
}

pub(super) fn skill(rules: &[&Rule]) -> String {
    let list = list_within(rules.to_vec(), SKILL_BYTES, |rule| {
        format!("[{0}](references/{0}.md)", rule.id)
    });
    format!(
        "---\n\
         name: repository-conventions\n\
         description: This repository's coding conventions, each with its reason and examples. \
         Use before writing or reviewing code here, and when `reflex check` reports a violation.\n\
         ---\n\n\
         # Repository conventions\n\n\
         1. Before you edit, read the rules that cover your files. `reflex rules list PATH` names them.\n\
         2. Run `reflex check` before you finish, and repair what it reports. `references/<rule>.md` shows how.\n\
         3. Do not edit `.reflex/` or suppress a rule to get a pass. If a rule is wrong for the case, tell the user.\n\n\
         ## Rules\n\n\
         {list}"
    )
}

pub(super) fn reference(rule: &Rule) -> String {
    let enforcement = match rule.level {
        _ if rule.checks.is_empty() => "This is guidance, and unverified: nothing checks it.",
        Level::Block => "A violation fails `reflex check`.",
        Level::Warn => "`reflex check` warns of a violation.",
    };
    let mut page = format!("# {}\n\nRule: {}\n\n", rule.id, as_text(&rule.statement));
    if !rule.rationale.trim().is_empty() {
        let _ = write!(page, "Why: {}\n\n", as_text(&rule.rationale));
    }
    let _ = writeln!(page, "It covers {}. {enforcement}", as_text(&describe_scope(rule)));
    for (heading, examples) in [("Avoid", &rule.examples.bad), ("Prefer", &rule.examples.good)] {
        if !examples.is_empty() {
            let _ = write!(page, "\n## {heading}\n");
        }
        for example in examples {
            let paths = [&example.path].into_iter().chain(&example.changed_with);
            let paths: Vec<_> =
                paths.filter(|path| !path.is_empty()).map(|path| code_span(path)).collect();
            if !paths.is_empty() {
                let _ = write!(page, "\nIn {}\n", paths.join(", "));
            }
            let language =
                SupportLang::from_path(&example.path).map(|l| l.to_string().to_lowercase());
            page += &fenced(&example.code, language.as_deref().unwrap_or("text"));
            page += &fenced(example.message.as_deref().unwrap_or_default(), "text");
        }
    }
    page
}

/// A line a rule, in order of id. Guidance has first claim on `budget`: nothing else enforces it.
fn list_within(mut rules: Vec<&Rule>, budget: usize, name: impl Fn(&Rule) -> String) -> String {
    rules.sort_by_key(|rule| (!rule.checks.is_empty(), rule.level == Level::Warn, &rule.id));
    let mut room = Room(budget.saturating_sub(FRAME_BYTES));
    let fitting = rules.iter().map_while(|rule| {
        let mut notes = vec![name(rule)];
        if !rule.scope.is_everywhere() {
            notes.push(as_text(&describe_scope(rule)));
        }
        if rule.checks.is_empty() {
            notes.push("unverified".to_owned());
        }
        let line = format!("- {} ({})\n", as_text(&rule.statement), notes.join("; "));
        // The file's lines may end in CRLF.
        (room.takes(&line) && room.takes("\r")).then_some((&rule.id, line))
    });
    let mut lines: Vec<_> = fitting.collect();
    lines.sort();
    let complete = lines.len() == rules.len();
    let mut list: String = lines.into_iter().map(|(_, line)| line).collect();
    if !complete {
        list +=
            "- More rules apply than fit here. `reflex rules list PATH` names those for a file.\n";
    }
    list
}

/// A line of Markdown without its list marker.
pub fn line_as_statement(line: &str) -> String {
    let line = one_line(line.trim_start_matches('\u{feff}'));
    let is_marker = |word: &str| {
        matches!(word, "-" | "*" | "+")
            || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok())
    };
    match line.split_once(' ') {
        Some((first, rest)) if is_marker(first) => rest.to_owned(),
        _ => line,
    }
}
