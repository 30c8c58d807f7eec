//! Writing out a tree, before any task can touch it.

use std::path::Path;

use reflex_git::{EntryKind, Oid, Repo};

use super::listing::submodule;
use crate::Result;
use crate::mount::first_link;

/// What chooses the filters that git runs on the host, and where Git LFS downloads from.
const FILTER_SETTINGS: [&str; 2] = [".gitattributes", ".lfsconfig"];

/// Writes `tree`, and those of its submodules that `checkout` has fetched.
pub fn export(repo: &Repo, tree: &Oid, into: &Path, checkout: Option<&Path>) -> Result<()> {
    let mut filters = repo.filters()?;
    if !filters.is_empty() && has_trusted_filters(repo, tree)? {
        filters.clear();
    }
    repo.export_without(tree, into, &filters)?;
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

/// Whether `tree` steers git's filters just as HEAD does. A task may have written it.
fn has_trusted_filters(repo: &Repo, tree: &Oid) -> Result<bool> {
    let Some(trusted) = repo.find("HEAD", "tree")? else { return Ok(false) };
    let changes = repo.changes(&trusted, tree)?;
    let mut sides = changes.iter().flat_map(|change| [&change.before, &change.after]).flatten();
    Ok(!sides
        .any(|file| FILTER_SETTINGS.iter().any(|name| file.path.to_lowercase().ends_with(name))))
}
