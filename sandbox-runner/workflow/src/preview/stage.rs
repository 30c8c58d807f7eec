//! Changing the files under a running application.

use anyhow::{Result, ensure};
use reflex_git::{EntryKind, Oid, TreeChange};
use reflex_sandbox::{Session, Task};

use crate::bench::Place;
use crate::environment::Inputs;

/// Past either, a new sandbox is the quicker way.
const MAX_COPIED_FILES: usize = 200;
const MAX_COPIED_BYTES: u64 = 8 << 20;

/// It fails at what takes a new sandbox: other dependencies, links, modes and large changes.
pub(crate) fn copy_changes(
    session: &Session,
    place: &Place,
    before: &Oid,
    after: &Oid,
) -> Result<()> {
    let repo = &place.workspace.repo;
    let mut changes = repo.changes(before, after)?;
    let inside = |path: &str| place.root.join(path).to_string_lossy().into_owned();
    let inputs = Inputs::new(&place.config);
    let mut sides = changes.iter().flat_map(|change| change.before.iter().chain(&change.after));
    let is_plain = sides.all(|it| it.kind == EntryKind::File && !inputs.includes(&it.path));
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
