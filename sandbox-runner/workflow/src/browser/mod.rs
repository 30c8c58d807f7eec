//! A real Chromium inside the sandbox, driven from outside. Every step is recorded in terms that
//! another browser can replay, with what the host saw go wrong.

mod chromium;
mod devtools;
mod outline;
mod page;
mod recorder;
mod step;
mod symptom;
mod tools;
mod visit;

use anyhow::{Context, Result};
use reflex_git::{Git, Repo};
use reflex_sandbox::{Access, Place, Sandbox, Workspace};

pub(crate) use self::chromium::lend;
use self::page::Page;
pub(crate) use self::page::WINDOW;
pub(crate) use self::recorder::Seen;
pub(crate) use self::step::Step;
pub(crate) use self::symptom::Symptom;
pub(crate) use self::tools::tools;
pub(crate) use self::visit::{Trail, Visit};

/// Why accessibility cannot be checked, if it cannot.
pub fn lack_of_axe() -> Option<&'static str> {
    page::AXE.is_empty().then_some(
        "Accessibility is not checked: Reflex was built without axe-core. Install Node, and \
         build it again",
    )
}

/// Starts a browser in `sandbox`, and returns its name and version.
pub fn probe(sandbox: &Sandbox) -> Result<String> {
    let mut toolchains = sandbox.toolchains(&Place::default(), &[""; 0])?;
    let lent = lend(sandbox, &mut toolchains);
    let empty = tempfile::tempdir()?;
    Git::new(empty.path(), "init").args(["--quiet", "--template="]).bytes()?;
    let repo = Repo::discover(empty.path())?;
    let files = Workspace::new()?.with_tree(&repo, &repo.working_tree()?, &toolchains)?;
    let session = sandbox.start(files, &Access::default())?;
    let program = chromium::find(&session, lent.as_deref())?.context(chromium::NOT_FOUND)?;
    Page::new(&session, chromium::start(&session, &program)?, 0)?.version()
}
