//! A sandbox that runs an application for people to look at, and follows the files of another.

use std::path::Path;

use anyhow::{Result, ensure};
use reflex_git::{EntryKind, Oid, TreeChange};
use reflex_sandbox::{Session, Task};
use reflex_schema::Phase;

use crate::Host;
use crate::application::{Application, Running};
use crate::bench::watch::watch;
use crate::bench::{Bench, Place, Start};
use crate::environment::Inputs;

/// Past either, a new sandbox is the quicker way.
const MAX_COPIED_FILES: usize = 200;
const MAX_COPIED_BYTES: u64 = 8 << 20;

pub(crate) struct Stage<'a> {
    bench: Bench<'a>,
    /// The number of the repository that holds the application.
    number: usize,
    /// Each repository's files, as the sandbox has them.
    trees: Vec<Oid>,
}

impl<'a> Stage<'a> {
    pub fn open(starts: &[Start<'a>], number: usize, host: &dyn Host) -> Result<Self> {
        let trees = starts.iter().map(|start| start.tree.clone()).collect();
        Ok(Self { bench: Bench::open(starts, None, host, Phase::Boot)?, number, trees })
    }

    pub fn session(&self) -> &Session {
        &self.bench.session
    }

    /// The path of the application's repository, inside.
    pub fn root(&self) -> &Path {
        &self.bench.places()[self.number].root
    }

    /// Returns once the application answers, or the host is cancelled.
    pub fn start(&self, application: &Application, host: &dyn Host) -> Result<Running> {
        let (session, root) = (self.session(), self.root());
        watch(session, |_| application.start(session, root), |_| host.may_go_on())?
    }

    /// Brings the files up to `latest`, and says whether it could. Other dependencies, links, modes
    /// and large changes take a new stage.
    pub fn follow(&mut self, latest: &[Oid]) -> bool {
        let earlier = std::mem::replace(&mut self.trees, latest.to_vec());
        let mut moves = self.bench.places().iter().zip(&earlier).zip(latest);
        moves.all(|((place, before), after)| {
            before == after || copy_changes(self.session(), place, before, after).is_ok()
        })
    }
}

fn copy_changes(session: &Session, place: &Place, before: &Oid, after: &Oid) -> Result<()> {
    let repo = &place.workspace.repo;
    let mut changes = repo.changes(before, after)?;
    let inside = |path: &str| place.root.join(path).to_string_lossy().into_owned();
    let inputs = Inputs::new(&place.config);
    let is_plain = (changes.iter().flat_map(TreeChange::sides))
        .all(|it| it.kind == EntryKind::File && !inputs.includes(&it.path));
    ensure!(is_plain && changes.len() <= MAX_COPIED_FILES, "it is more than an edit");

    // New files come first and old ones go last, so that no import ever leads nowhere.
    changes
        .sort_by_key(|it: &TreeChange| it.before.as_ref().is_some_and(|old| old.path == it.path()));
    let written: Vec<_> = changes.iter().filter_map(|change| change.after.as_ref()).collect();
    let mut copied = 0;
    repo.read_blobs(written.iter().map(|it| &it.oid), MAX_COPIED_BYTES, |number, content| {
        copied += usize::from(session.write(&inside(&written[number].path), &content).is_ok());
    })?;
    ensure!(copied == written.len(), "files are missing");

    let gone = changes.iter().filter_map(|change| change.before.as_ref());
    let gone = gone.filter(|old| written.iter().all(|new| new.path != old.path));
    let gone: Vec<_> = gone.map(|old| inside(&old.path)).collect();
    if !gone.is_empty() {
        let argv = ["rm", "-f", "--"].map(str::to_owned).into_iter().chain(gone);
        ensure!(session.run(&Task::new(argv))?.succeeded(), "files are left");
    }
    Ok(())
}
