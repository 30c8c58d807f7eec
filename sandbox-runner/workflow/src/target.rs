//! A repository that a session works on, and the branch that its work is meant for.

use reflex_git::Oid;
use reflex_schema::Delivery;

use crate::Workspace;

pub struct Target {
    pub name: String,
    pub workspace: Workspace,
    /// The tip of the branch that the work is meant for.
    pub trunk: Oid,
    /// The commit to go on from, if that is not the trunk's.
    pub start: Option<Oid>,
    /// Whether it is on a connected forge, where the branch gets a pull request.
    pub is_linked: bool,
}

impl Target {
    /// The code that a session starts with.
    pub(crate) fn commit(&self) -> &Oid {
        self.start.as_ref().unwrap_or(&self.trunk)
    }

    /// What Monitor says of a change of the memory, until a forge has more to tell.
    pub(crate) fn what_follows(&self, is_delivered: bool) -> &'static str {
        match (is_delivered, self.is_linked) {
            (false, _) => "There is nothing to merge",
            (true, true) => "Waiting for the pull request",
            (true, false) => "No forge is connected, so merge the branch yourself",
        }
    }

    /// A change of the memory that has been pushed, and that no check can make a draft.
    pub(crate) fn delivery(
        &self,
        branch: String,
        commit: &Oid,
        title: String,
        description: String,
    ) -> Delivery {
        Delivery {
            repository: self.name.clone(),
            branch,
            commit: commit.to_string(),
            base: self.trunk.to_string(),
            title,
            description,
            draft_reasons: Vec::new(),
            ci_decides: false,
            concerns: Vec::new(),
        }
    }
}
