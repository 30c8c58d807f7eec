//! Implement: the agent changes the files. What it says of its work proves nothing.

use anyhow::Result;
use reflex_agent::{Error, Failure, Model, Work, one_line};
use reflex_schema::Phase;

use super::implementer;
use super::session::Session;
use crate::timeline::{Finding, count};

const ROLE: (Phase, &str) = (Phase::Implement, include_str!("prompts/implement.md"));
pub(super) const UNFINISHED: &str = "Unfinished: ";
const SUBJECT_CHARS: usize = 100;
const SHOWN_LEFT_OUT: usize = 20;
const BODY_BYTES: usize = 8 << 10;

pub(super) struct Attempt {
    /// A commit message.
    pub account: String,
    /// Why the agent did not finish.
    pub stopped: Option<String>,
}

pub(super) fn run(session: &Session, model: &Model, work: &mut Work) -> Result<(Finding, Attempt)> {
    let answer = session.with_agent(ROLE, model, work, |agent, reporter, work| {
        implementer::run(agent, session.bench, reporter, work)
    });
    session.look()?;
    let files = session.changed().iter().map(|(_, change)| change.diffs.changes.len()).sum();
    let changed = format!("{} changed in {}", count(files, "file"), session.bench.isolation());
    for (path, why) in session.left_out().iter().take(SHOWN_LEFT_OUT) {
        session.timeline.progress(Phase::Implement, &format!("Left out {}: {why}", path.display()));
    }
    match answer {
        Ok(answer) => {
            session.say(Phase::Implement, &answer);
            let attempt = Attempt { account: commit_message(&answer), stopped: None };
            Ok((Finding::passed(format!("{changed}; {}", work.spent), Vec::new()), attempt))
        }
        // What it had done by then is still worth a draft.
        Err(stop @ (Error::OverBudget(_) | Error::Model { failure: Failure::Repeating, .. }))
            if files > 0 =>
        {
            let request = session.state().requests.last().cloned().unwrap_or_default();
            let account = one_line(&format!("{UNFINISHED}{request}"), 72);
            let finding = Finding::failed(format!("{changed}, and then {stop}"), Vec::new());
            Ok((finding, Attempt { account, stopped: Some(stop.to_string()) }))
        }
        Err(error) => Err(error.into()),
    }
}

/// `answer` as a subject and a body, with nothing in it that commands git or a terminal.
fn commit_message(answer: &str) -> String {
    let answer = answer.replace(|c: char| c.is_control() && !"\n\t".contains(c), "");
    let answer = answer.trim();
    let unfenced = answer.strip_suffix("```").filter(|_| answer.starts_with("```"));
    let answer = unfenced.and_then(|text| text.split_once('\n')).map_or(answer, |it| it.1.trim());
    let (first, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    let subject = one_line(first.trim_start_matches(['#', ' ']), SUBJECT_CHARS);
    // A first line that is too long for a subject is kept whole in the body.
    let body = if first.chars().count() > SUBJECT_CHARS { answer } else { rest.trim() };
    let subject = if subject.is_empty() { "Make the requested change" } else { &subject };
    format!("{subject}\n\n{}", &body[..body.floor_char_boundary(BODY_BYTES)]).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::commit_message;

    #[test]
    fn any_answer_becomes_a_subject_and_a_body() {
        let long = "word ".repeat(30);
        for (answer, message) in [
            ("Add refunds", "Add refunds".to_owned()),
            ("\r\n## Add refunds\r\nThey restock.\r\n", "Add refunds\n\nThey restock.".to_owned()),
            ("```text\nAdd refunds\n\nWhy.\n```", "Add refunds\n\nWhy.".to_owned()),
            ("Add\0 \u{1b}[2Jrefunds", "Add [2Jrefunds".to_owned()),
            ("#", "Make the requested change".to_owned()),
            (&long, format!("{}\n\n{}", long[..100].trim(), long.trim())),
        ] {
            assert_eq!(commit_message(answer), message);
        }
    }
}
