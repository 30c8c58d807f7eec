//! What someone says in a thread that has a session: a command, or else a follow-up.

use reflex_schema::{Decision, Message, NewDecision, Timestamp};
use serde::{Deserialize, Serialize};

use super::Place;
use crate::access::{Action, Caller};
use crate::outbox::Attempt;
use crate::{App, Error, Result, sessions, text};

/// A service has a clock of its own, and a forge's shows whole seconds.
const CLOCK_SLACK_MS: i64 = 3000;

/// These are stored, so a variant keeps its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Approve,
    Reject,
    Cancel,
    Retry,
}

impl Command {
    /// A command is the whole message: "approve refunds over $100" is a request.
    pub fn parse(words: &str) -> Option<Self> {
        let own = text::unquoted(words);
        Some(match &*own.trim().trim_end_matches(['.', '!']).to_lowercase() {
            "approve" | "approved" => Self::Approve,
            "reject" => Self::Reject,
            "cancel" | "stop" => Self::Cancel,
            "retry" => Self::Retry,
            _ => return None,
        })
    }
}

/// What its author can have seen, so that a late or stale command answers nothing newer.
#[derive(Clone, Copy)]
pub enum Seen {
    /// The session as it was at this time.
    At(Timestamp),
    /// The proposal that a button names.
    Proposal(u32),
}

pub enum Reply {
    Command(Command, Seen),
    FollowUp(Message),
}

impl Reply {
    /// Acts on the session, and finishes `attempt` in the same batch.
    pub async fn act(
        self,
        app: &App,
        attempt: &Attempt,
        caller: Caller,
        place: &Place,
        id: &str,
    ) -> Result<()> {
        if !matches!(self, Self::Command(Command::Cancel, _)) {
            app.admit_thread(&attempt.workspace, place).await?;
        }
        let also = &[attempt.settle(app.now()), place.join(id, app.now())].concat();
        let (decision, seen) = match self {
            Self::Command(Command::Approve, seen) => {
                (Decision::Approve { lessons: None, plan: None }, seen)
            }
            Self::Command(Command::Reject, seen) => (Decision::Reject { reason: None }, seen),
            Self::Command(Command::Cancel, _) => {
                return sessions::stop(app, &caller.may(Action::Steer)?, id, also).await.map(drop);
            }
            Self::Command(Command::Retry, _) => {
                let member = caller.may(Action::Steer)?;
                return sessions::take_up(app, &member, id, also).await.map(drop);
            }
            Self::FollowUp(message) => {
                let member = caller.may(Action::Steer)?;
                return sessions::say(app, &member, id, message, also).await.map(drop);
            }
        };
        let session = app.session(&attempt.workspace, id).await?;
        let proposal = match seen {
            Seen::Proposal(seq) => Some(seq),
            Seen::At(at) if session.updated_at <= at + CLOCK_SLACK_MS => session.proposal_seq,
            Seen::At(_) => {
                return Err(Error::Conflict(
                    "The session has moved on since that was written. See its status.".into(),
                ));
            }
        };
        let answer = NewDecision { proposal_seq: Some(proposal.unwrap_or_default()), decision };
        sessions::answer(app, &caller.may(Action::Decide)?, id, answer, also).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::Command;

    #[test]
    fn a_command_is_the_whole_message() {
        assert_eq!(Command::parse("> The plan\n\nApprove!"), Some(Command::Approve));
        assert_eq!(Command::parse("approve refunds over $100"), None);
        assert_eq!(Command::parse("stop\nlogging card numbers"), None);
    }
}
