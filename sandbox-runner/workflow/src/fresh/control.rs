//! The control's files: the same repository, as if it had learned nothing.

use anyhow::Result;
use reflex_git::{Entry, Oid, Repo, TreeEdit};
use reflex_rules::MAX_FILE_BYTES;
use reflex_rules::memory::{Memory, is_generated};

pub(super) fn without_memory(repo: &Repo, tree: &Oid) -> Result<Oid> {
    let is_memory = |entry: &Entry| entry.path.starts_with(".reflex/") || is_generated(&entry.path);
    let removals: Vec<_> =
        repo.entries(tree, &[])?.into_iter().filter(is_memory).map(removal).collect();
    let tree = repo.edit_tree(tree, &removals)?;
    // With no rules left, bringing the memory up to date takes out every managed block.
    let mut edits = Memory::in_tree(repo, &tree)?.plan_sync()?.edits().to_vec();
    for edit in &mut edits {
        edit.content.take_if(|(_, text)| text.trim_ascii().is_empty());
    }
    Ok(repo.edit_tree(&tree, &edits)?)
}

/// `onto`, with the changes from `before` to `after`. Files too large for any rule are passed over.
pub(super) fn carried_over(repo: &Repo, before: &Oid, after: &Oid, onto: &Oid) -> Result<Oid> {
    let (mut edits, mut written) = (Vec::new(), Vec::new());
    for change in repo.changes(before, after)? {
        edits.extend(change.before.map(removal));
        written.extend(change.after);
    }
    repo.read_blobs(written.iter().map(|entry| &entry.oid), MAX_FILE_BYTES, |position, bytes| {
        let Entry { path, kind, .. } = &written[position];
        edits.push(TreeEdit { path: path.clone(), content: Some((*kind, bytes)) });
    })?;
    Ok(repo.edit_tree(onto, &edits)?)
}

fn removal(entry: Entry) -> TreeEdit {
    TreeEdit { path: entry.path, content: None }
}
