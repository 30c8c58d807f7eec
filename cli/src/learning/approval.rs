//! Asking whether to keep a rule.

use std::io::{self, IsTerminal};

use anyhow::Result;
use console::style;
use reflex_schema::{ApprovedLesson, MAX_STATEMENT_CHARS, Rule};

use crate::terminal::{plain, read_line, say};

pub(super) enum Answer {
    Keep(ApprovedLesson),
    Drop,
}

/// `None` if the input ends before an answer.
pub(super) fn ask(rule: &Rule) -> Result<Option<Answer>> {
    let keep = |statement| Some(Answer::Keep(ApprovedLesson { id: rule.id.clone(), statement }));
    loop {
        let question =
            format!("\n{} [y]es, [n]o, [e]dit its wording: ", style("Keep this rule?").bold());
        let Some(answer) = read_line(&question)? else { return Ok(None) };
        match answer.to_lowercase().as_str() {
            "y" | "yes" => return Ok(keep(None)),
            "n" | "no" => return Ok(Some(Answer::Drop)),
            "e" | "edit" => match edit(&rule.statement)? {
                None => return Ok(None),
                Some(words) if (1..=MAX_STATEMENT_CHARS).contains(&words.chars().count()) => {
                    return Ok(keep(Some(words)));
                }
                Some(_) => say(format!("A statement has 1 to {MAX_STATEMENT_CHARS} characters.")),
            },
            _ => say("Answer y, n or e."),
        }
    }
}

/// Only a person at a terminal is asked: piped answers are meant for the rules.
pub(super) fn goes_on_without_tests(no_sandbox: &anyhow::Error) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    say(format!("\n{}", plain(&format!("{no_sandbox:#}"))));
    let answer = read_line("Go on, with the baseline marked as not run? [y]es, [n]o: ")?;
    Ok(answer.is_some_and(|answer| ["y", "yes"].contains(&&*answer.to_lowercase())))
}

fn edit(statement: &str) -> Result<Option<String>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(read_line("Statement: ")?);
    }
    let input = dialoguer::Input::<String>::new().with_prompt("Statement");
    Ok(Some(input.with_initial_text(plain(statement)).interact_text()?.trim().to_owned()))
}
