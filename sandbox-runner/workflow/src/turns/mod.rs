//! A coding agent's turns, as its hooks report them: each is recorded, and reviewed when it ends.

mod commits;
pub(crate) mod journal;
mod review;
mod rules;
pub mod wiring;
mod words;

use anyhow::Result;
use reflex_git::Repo;
use reflex_sandbox::Secrets;

pub use journal::forget;
use journal::{State, Turn};
pub use review::Review;

/// How often an agent is sent back in one turn, if it keeps making progress.
const MAX_ROUNDS: usize = 3;

pub struct Stop {
    pub review: Review,
    /// Whether the agent must carry on. If not, what it left is for the person to hear.
    pub send_back: bool,
}

/// Records that a person typed `prompt`, and how they left the worktree.
pub fn start(repo: &Repo, session: &str, prompt: &str) -> Result<()> {
    let capture = repo.capture()?;
    repo.keep(&capture)?;
    let now = State::of(&capture);
    journal::update(repo, |turns| {
        let mut origin = now.clone();
        let last = turns.iter_mut().rfind(|turn| turn.session == session);
        // An interrupted turn was never reviewed, so the next one answers for its work too.
        if let Some(interrupted) = last.filter(|turn| !turn.finished) {
            (interrupted.finished, interrupted.end) = (true, None);
            let leads_here = |earlier: &mut State| {
                earlier.head == now.head || (now.branch.is_some() && earlier.branch == now.branch)
            };
            if let Some(earlier) = interrupted.origin.take_if(leads_here) {
                origin = earlier;
            }
        }
        turns.push(Turn {
            session: session.to_owned(),
            words: words::opening(prompt, &Secrets::from_environment()),
            start: Some(now),
            origin: Some(origin),
            ..Turn::default()
        });
    })
}

/// Reviews the turn that the agent wants to end. It is `continued` if a hook sent it back before.
pub fn stop(repo: &Repo, session: &str, continued: bool) -> Result<Stop> {
    let last = journal::read(repo).into_iter().rfind(|turn| turn.session == session);
    let resumes = last.as_ref().is_some_and(|turn| continued || !turn.finished);
    let mut turn = match last {
        Some(turn) if resumes => turn,
        last => unprompted(session, last),
    };
    if !continued {
        turn.sent_back.clear();
    }

    let (mut review, end) = review::run(repo, turn.origin.as_ref())?;
    let digest = review.digest();
    let may_help = turn.sent_back.len() < MAX_ROUNDS && !turn.sent_back.contains(&digest);
    let mut send_back = review.blocks() && may_help && (resumes || !continued);
    turn.sent_back.extend(send_back.then_some(digest));
    turn.finished = !send_back;
    turn.origin = turn.origin.or_else(|| end.as_ref().and_then(at_head));
    turn.end = end;
    let recorded = journal::update(repo, |turns| {
        match turns.iter_mut().rfind(|known| resumes && known.session == session) {
            Some(known) => *known = turn,
            None => turns.push(turn),
        }
    });
    if let Err(error) = recorded {
        review.notes.push(format!("This turn was not recorded: {error:#}"));
        // Rounds that cannot be counted could go on for ever.
        send_back &= !continued;
    }
    Ok(Stop { review, send_back })
}

/// A turn whose prompt no hook saw. It picks up where the session's last turn ended.
fn unprompted(session: &str, last: Option<Turn>) -> Turn {
    let origin = last.and_then(|last| match last.start {
        Some(_) => last.end,
        // With no record of prompts, a person's uncommitted work cannot be told from the agent's.
        None => at_head(&last.end?),
    });
    Turn { session: session.to_owned(), origin, ..Turn::default() }
}

fn at_head(state: &State) -> Option<State> {
    Some(State { tree: state.head.clone()?, ..state.clone() })
}
