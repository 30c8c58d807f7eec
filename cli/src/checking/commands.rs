//! Runs rules' commands in the sandbox.

use anyhow::{Result, bail};
use reflex_git::{Oid, Repo};

/// What `command` printed, if it fails on `tree` or else on the working tree.
pub fn failure(_repo: &Repo, _tree: Option<&Oid>, command: &str) -> Result<Option<String>> {
    bail!("`{command}` was not run: this build has no sandbox")
}
