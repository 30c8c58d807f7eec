//! Writing out a tree, before any task can touch it.

use std::path::Path;

use reflex_git::{EntryKind, Oid, Repo};

use super::checkout::submodule;
use crate::Result;
use crate::mount::first_link;

/// Writes `tree`, and those of its submodules that `checkout` has fetched.
pub fn export(repo: &Repo, tree: &Oid, into: &Path, checkout: Option<&Path>) -> Result<()> {
    repo.export(tree, into)?;
    let Some(checkout) = checkout.filter(|_| into.join(".gitmodules").is_file()) else {
        return Ok(());
    };
    for entry in repo.entries(tree, &[])? {
        let path = Path::new(&entry.path);
        if entry.kind == EntryKind::Submodule
            && first_link(into, path).is_none()
            && let Some(submodule) = submodule(checkout, path)?
            && let Some(tree) = submodule.find(entry.oid.as_str(), "tree")?
        {
            export(&submodule, &tree, &into.join(path), Some(submodule.root()))?;
        }
    }
    Ok(())
}
