//! The version under test, of which each phase gets a new sandbox.

use anyhow::Result;
use reflex_git::Oid;
use reflex_schema::Phase;

use crate::Target;
use crate::bench::watch::watch;
use crate::bench::{Bench, Start};
use crate::browser::Visit;
use crate::timeline::Timeline;

pub(super) struct Site<'a> {
    pub timeline: &'a Timeline<'a>,
    pub target: &'a Target,
    /// The trunk's tree, from which the instructions and the way to start the application come.
    base: Oid,
    tree: Oid,
    /// The repository's first commit, which is the same in every clone whatever it is called there.
    pub identity: String,
}

impl<'a> Site<'a> {
    pub fn new(timeline: &'a Timeline<'a>, target: &'a Target, commit: &str) -> Result<Self> {
        let (repo, trunk) = (&target.workspace.repo, target.trunk.as_str());
        let first = repo.git("rev-list").args(["--max-parents=0", "--first-parent", trunk]);
        let identity = first.text()?;
        Ok(Self { timeline, target, base: repo.tree(trunk)?, tree: repo.tree(commit)?, identity })
    }

    /// Neither the application nor the browser has started yet.
    pub fn open(&self, phase: Phase) -> Result<(Bench<'_>, Visit)> {
        let Target { name, workspace, .. } = self.target;
        let start = Start { name, workspace, base: &self.base, tree: &self.tree };
        Visit::open(&[start], self.timeline.host, phase)
    }

    /// A cancel ends the bench's processes, and so the `work`.
    pub fn until_cancelled<T: Send>(
        &self,
        bench: &Bench,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T> {
        watch(&bench.session, |_| work(), |_| self.timeline.host.may_go_on())
    }
}
