//! What people can read of a workspace without a runner.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use reflex_git::{Oid, Repo};
use reflex_sandbox::Secrets;
use reflex_schema::StudioFiles;

use crate::changes::as_text;

const MAX_PATHS: usize = 20_000;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TEXT_BYTES: usize = 2 << 20;

/// `wanted` are the paths whose text it is to hold, the most wanted first. `None` means all.
pub(super) fn of(repo: &Repo, tree: &Oid, wanted: Option<Vec<&str>>) -> Result<StudioFiles> {
    let entries = repo.entries(tree, &[])?;
    let files = entries.iter().filter(|entry| entry.kind.is_file());
    let blobs: BTreeMap<_, _> = files.map(|file| (&*file.path, &file.oid)).collect();
    let mut wanted = wanted.unwrap_or_else(|| blobs.keys().copied().collect());
    let mut seen = BTreeSet::new();
    wanted.retain(|path| blobs.contains_key(*path) && seen.insert(*path));

    let mut texts: BTreeMap<_, _> = wanted.iter().map(|&path| (path.to_owned(), None)).collect();
    let (secrets, mut room) = (Secrets::from_environment(), MAX_TEXT_BYTES);
    repo.read_blobs(wanted.iter().map(|path| blobs[*path]), MAX_FILE_BYTES, |position, bytes| {
        if let Some(text) = as_text(bytes).filter(|text| text.len() <= room) {
            room -= text.len();
            texts.insert(wanted[position].to_owned(), Some(secrets.redact(&text)));
        }
    })?;
    let paths: Vec<_> = blobs.keys().take(MAX_PATHS).map(|&path| path.to_owned()).collect();
    Ok(StudioFiles { unlisted: (blobs.len() - paths.len()) as u32, paths, texts })
}
