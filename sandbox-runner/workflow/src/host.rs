//! How a workflow sees the outside. A runner serves it over HTTP, the CLI in its own process.

use anyhow::{Context, Result, bail, ensure};
use reflex_git::Oid;
use reflex_rules::memory::Plan;
use reflex_schema::{
    BugFate, Decision, EventBody, FollowUp, Message, NewIssue, OpenIssue, Proposal, Published, Role,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::preview::Preview;

pub trait Host: Sync {
    /// Adds to the session's timeline. It never blocks on the network.
    fn emit(&self, event: EventBody);

    /// Saves what another runner needs in order to carry on from here.
    fn checkpoint(&self, _state: Value) -> Result<()> {
        bail!("nothing can be saved from here")
    }

    /// Puts a proposal to a human. `None` means that the answer will come in a later turn.
    fn ask(&self, _: &Proposal) -> Result<Option<Decision>> {
        bail!("nobody can be asked from here")
    }

    /// Writes approved memory, wholly or not at all. `message` is for a commit.
    fn write(&self, _: &Plan, _message: &str) -> Result<Written> {
        bail!("no memory can be written from here")
    }

    /// Whether a human has stopped the session. It is asked many times a second.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Fails once the session is cancelled.
    fn may_go_on(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), reflex_agent::Error::Cancelled);
        Ok(())
    }

    /// What people have said since this was last asked. The next checkpoint must take it in.
    fn messages(&self) -> Vec<Message> {
        Vec::new()
    }

    /// In place of [`Self::messages`], for a session that works on several at once.
    fn follow_ups(&self) -> Vec<FollowUp> {
        Vec::new()
    }

    /// As [`Self::checkpoint`], but the follow-ups from `first_open` on are delivered again.
    fn checkpoint_before(&self, state: Value, _first_open: Option<u32>) -> Result<()> {
        self.checkpoint(state)
    }

    /// A session is cancelled, too, when another runner is to carry on with it.
    fn is_cancelled_by_a_person(&self) -> bool {
        self.is_cancelled()
    }

    /// The role that decides which context sources the session may read. With none, it has none.
    fn role(&self) -> Option<Role> {
        None
    }

    /// Whether what the session pushes is seen at once by people other than the one who asked.
    fn is_shared(&self) -> bool {
        false
    }

    /// Whether there is a skill library, which takes proposals and counts what Builds are given.
    fn keeps_skills(&self) -> bool {
        false
    }

    /// Whether the team has asked for skills to be kept from some Builds in this repository.
    fn holds_out_skills(&self, _repository: &str) -> bool {
        false
    }

    /// Those of the session's repository, if it is on a connected forge.
    fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        bail!("no forge is connected")
    }

    /// Has that forge file an issue, unless it has one for the bug. Ask until there is an answer.
    fn file_issue(&self, _: &NewIssue) -> Result<Option<BugFate>> {
        bail!("no forge is connected")
    }

    /// Lets people open the session's application, where there is a server. It never blocks.
    fn preview(&self) -> Option<Preview> {
        None
    }

    /// Moves one of Reflex's branches, and no other.
    fn publish(&self, push: &Push) -> Result<()> {
        bail!("{} cannot be written from here", push.branch)
    }
}

/// What an earlier turn gave to [`Host::checkpoint`], if anything.
pub(crate) fn read_checkpoint<T: DeserializeOwned>(saved: Option<&Value>) -> Result<Option<T>> {
    saved.map(T::deserialize).transpose().context("cannot read the session's checkpoint")
}

pub struct Push<'a> {
    pub repository: &'a str,
    pub branch: &'a str,
    pub commit: &'a Oid,
    /// Where the branch must be now. `None` means that it must not exist.
    pub expected: Option<&'a Oid>,
}

impl Push<'_> {
    /// The branch's full name, if it is one that Reflex may write.
    pub fn reference(&self) -> Result<String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let name = self.branch.strip_prefix("reflex/").unwrap_or_default();
        ensure!(
            !name.is_empty() && name.chars().all(is_plain),
            "Reflex never writes {}",
            self.branch
        );
        Ok(format!("refs/heads/{}", self.branch))
    }
}

/// Where a host put the memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Written {
    WorkingTree,
    Commit(String),
    Branch(Published),
}
