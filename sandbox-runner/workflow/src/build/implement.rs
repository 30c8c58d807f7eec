//! Implement: the agent changes the files. What it says of its work proves nothing.

use anyhow::Result;
use reflex_agent::{Error, Failure, Model, Work, one_line};
use reflex_schema::Phase;

use super::message::commit_message;
use super::session::Session;
use crate::bench::implementer;
use crate::timeline::{Finding, count};

const ROLE: (Phase, &str) = (Phase::Implement, include_str!("prompts/implement.md"));
pub(super) const UNFINISHED: &str = "Unfinished: ";
const SHOWN_LEFT_OUT: usize = 20;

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
            let answer = session.bench.secrets().redact(&answer);
            session.say(Phase::Implement, &answer);
            let account = if session.is_confidential() {
                one_line(request(session).lines().next().unwrap_or_default(), 72)
            } else {
                answer
            };
            let attempt = Attempt { account: commit_message(&account), stopped: None };
            Ok((Finding::passed(format!("{changed}; {}", work.spent), Vec::new()), attempt))
        }
        // What it had done by then is still worth a draft.
        Err(stop @ (Error::OverBudget(_) | Error::Model { failure: Failure::Repeating, .. }))
            if files > 0 =>
        {
            let request = request(session);
            let account = commit_message(&one_line(&format!("{UNFINISHED}{request}"), 72));
            let finding = Finding::failed(format!("{changed}, and then {stop}"), Vec::new());
            Ok((finding, Attempt { account, stopped: Some(stop.to_string()) }))
        }
        Err(error) => Err(error.into()),
    }
}

fn request(session: &Session) -> String {
    session.state().requests.last().cloned().unwrap_or_default()
}
