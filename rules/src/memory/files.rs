//! A repository's files, on disk or in a git tree.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use reflex_git::{Entry, EntryKind, Oid, Repo};

use crate::{Error, MAX_FILE_BYTES, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What a path holds. A link's bytes are its target.
pub(super) type Content = (EntryKind, Vec<u8>);

pub(crate) enum Files {
    Disk(PathBuf),
    Tree { repo: Repo, tree: Oid, listing: OnceLock<BTreeMap<String, Entry>> },
}

impl Files {
    pub fn in_tree(repo: &Repo, tree: &Oid) -> Self {
        Self::Tree { repo: repo.clone(), tree: tree.clone(), listing: OnceLock::new() }
    }

    /// The path and text of each YAML file in `folder`, in order.
    pub fn yaml_in(&self, folder: &str) -> Result<Vec<(String, String)>> {
        let is_yaml = |path: &str| {
            let name = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
            name.is_some_and(|name| {
                !name.contains('/')
                    && !name.starts_with('.')
                    && [".yml", ".yaml"].iter().any(|end| name.ends_with(end))
            })
        };
        // A link would let a patch weaken a rule without touching the rule's file.
        let linked = |path: &str| Error::BrokenFile {
            path: path.to_owned(),
            problem: "It is a link, and rules and evals must be plain files in plain folders"
                .to_owned(),
        };
        let top = folder.split('/').next().unwrap_or(folder);
        let mut found = Vec::new();
        match self {
            Self::Disk(root) => {
                if let Some(link) = [top, folder].iter().find(|path| root.join(path).is_symlink()) {
                    return Err(linked(link));
                }
                if is_left_out_of_checkout(root, folder)? {
                    return Err(Error::NotCheckedOut);
                }
                let unreadable = |cause| Error::Read { path: folder.to_owned(), cause };
                let listing = if_present(fs::read_dir(root.join(folder))).map_err(unreadable)?;
                for entry in listing.into_iter().flatten() {
                    let path =
                        format!("{folder}/{}", entry.map_err(unreadable)?.file_name().display());
                    match is_yaml(&path).then(|| self.content(&path)).transpose()?.flatten() {
                        Some((EntryKind::Symlink, _)) => return Err(linked(&path)),
                        Some((_, bytes)) => found.push((path, bytes)),
                        None => {}
                    }
                }
            }
            Self::Tree { repo, tree, .. } => {
                let mut entries = repo.entries(tree, &[top])?;
                entries
                    .retain(|entry| is_yaml(&entry.path) || [top, folder].contains(&&*entry.path));
                if let Some(link) = entries.iter().find(|entry| !entry.kind.is_file()) {
                    return Err(linked(&link.path));
                }
                let blobs = read_whole(repo, &entries.iter().collect::<Vec<_>>())?;
                found.extend(entries.into_iter().map(|entry| entry.path).zip(blobs));
            }
        }
        found.sort();
        found
            .into_iter()
            .map(|(path, bytes)| Ok((path.clone(), into_text(&path, bytes)?)))
            .collect()
    }

    /// The text of the file that `path` leads to.
    pub(super) fn text(&self, path: &str) -> Result<Option<String>> {
        let content = self.content(&self.resolve(path)?)?;
        content.map(|(_, bytes)| into_text(path, bytes)).transpose()
    }

    /// What is at `path`, without following a link there. A folder has no content.
    pub(super) fn content(&self, path: &str) -> Result<Option<Content>> {
        Ok(self.contents(&[path])?.pop().flatten())
    }

    pub(super) fn contents(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        match self {
            Self::Disk(root) => {
                let read = |path: &&str| {
                    read_from_disk(&root.join(path))
                        .map_err(|cause| Error::Read { path: (*path).to_owned(), cause })
                };
                paths.iter().map(read).collect()
            }
            Self::Tree { repo, .. } => {
                let listing = self.listing()?;
                let entry =
                    |path: &&str| listing.get(*path).filter(|e| e.kind != EntryKind::Submodule);
                let entries: Vec<_> = paths.iter().map(entry).collect();
                let present: Vec<_> = entries.iter().copied().flatten().collect();
                let mut blobs = read_whole(repo, &present)?.into_iter();
                Ok(entries.into_iter().map(|entry| Some((entry?.kind, blobs.next()?))).collect())
            }
        }
    }

    /// Whether a file, link or folder is at `path`.
    pub(super) fn exists(&self, path: &str) -> Result<bool> {
        Ok(match self {
            Self::Disk(root) => root.join(path).symlink_metadata().is_ok(),
            Self::Tree { .. } => {
                let (listing, below) = (self.listing()?, format!("{path}/"));
                let next = listing.range(below.clone()..).next();
                listing.contains_key(path) || next.is_some_and(|(next, _)| next.starts_with(&below))
            }
        })
    }

    /// The tracked and unignored paths.
    pub(super) fn paths(&self) -> Result<Vec<String>> {
        Ok(match self {
            Self::Disk(root) => {
                let listing = reflex_git::Git::new(root, "ls-files");
                listing.args(["-z", "--cached", "--others", "--exclude-standard"]).fields()?
            }
            Self::Tree { .. } => self.listing()?.keys().cloned().collect(),
        })
    }

    /// `path` with every link in it followed. It stays in the repository and out of `.git`.
    pub(super) fn resolve(&self, path: &str) -> Result<String> {
        let mut pending: Vec<_> = path.rsplit('/').map(str::to_owned).collect();
        let mut resolved: Vec<String> = Vec::new();
        let (mut last_link, mut links) = (path.to_owned(), 0);
        while let Some(part) = pending.pop() {
            let escapes = match part.as_str() {
                "" | "." => false,
                ".." => resolved.pop().is_none(),
                name if name.eq_ignore_ascii_case(".git") => true,
                _ => {
                    resolved.push(part);
                    let here = resolved.join("/");
                    let Some(target) = self.link_target(&here)? else { continue };
                    (last_link, links) = (here, links + 1);
                    resolved.pop();
                    pending.extend(target.rsplit('/').map(str::to_owned));
                    target.starts_with('/') || links > MAX_LINKS
                }
            };
            if escapes {
                return Err(Error::EscapingLink(last_link));
            }
        }
        Ok(resolved.join("/"))
    }

    fn link_target(&self, path: &str) -> Result<Option<String>> {
        let is_link = match self {
            Self::Disk(root) => root.join(path).is_symlink(),
            Self::Tree { .. } => {
                self.listing()?.get(path).is_some_and(|e| e.kind == EntryKind::Symlink)
            }
        };
        let content = if is_link { self.content(path)? } else { None };
        content.map(|(_, target)| into_text(path, target)).transpose()
    }

    fn listing(&self) -> Result<&BTreeMap<String, Entry>> {
        let Self::Tree { repo, tree, listing } = self else {
            unreachable!("only trees are listed")
        };
        if let Some(listing) = listing.get() {
            return Ok(listing);
        }
        let entries = repo.entries(tree, &[])?.into_iter();
        Ok(listing.get_or_init(|| entries.map(|entry| (entry.path.clone(), entry)).collect()))
    }
}

/// Whether a sparse checkout hides files of `folder`, which would then seem to have been deleted.
fn is_left_out_of_checkout(root: &Path, folder: &str) -> Result<bool> {
    // In a linked worktree, `.git` is a file.
    if ![".git", ".git/info/sparse-checkout"].iter().any(|path| root.join(path).is_file()) {
        return Ok(false);
    }
    let listing =
        reflex_git::Git::new(root, "ls-files").args(["-z", "-t", "--", folder]).fields()?;
    let mut skipped = listing.iter().filter_map(|entry| entry.strip_prefix("S "));
    Ok(skipped.any(|path| !root.join(path).exists()))
}

fn into_text(path: &str, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::BrokenFile {
        path: path.to_owned(),
        problem: "It is not UTF-8 text. Save it as UTF-8".to_owned(),
    })
}

fn read_whole(repo: &Repo, entries: &[&Entry]) -> Result<Vec<Vec<u8>>> {
    let mut blobs = vec![None; entries.len()];
    let ids = entries.iter().map(|entry| &entry.oid);
    repo.read_blobs(ids, MAX_FILE_BYTES, |position, bytes| blobs[position] = Some(bytes))?;
    let whole = |(blob, entry): (Option<_>, &&Entry)| {
        blob.ok_or_else(|| Error::Read { path: entry.path.clone(), cause: too_large() })
    };
    blobs.into_iter().zip(entries).map(whole).collect()
}

fn read_from_disk(path: &Path) -> io::Result<Option<Content>> {
    let Some(about) = if_present(path.symlink_metadata())? else { return Ok(None) };
    if about.is_symlink() {
        let target = fs::read_link(path)?.into_os_string().into_encoded_bytes();
        return Ok(Some((EntryKind::Symlink, target)));
    }
    if !about.is_file() {
        return Ok(None);
    }
    if about.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(about.len() as usize);
    fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let executable = about.permissions().mode() & 0o100 != 0;
    Ok(Some((if executable { EntryKind::Executable } else { EntryKind::File }, bytes)))
}

pub(crate) fn if_present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        found => found.map(Some),
    }
}

pub(crate) fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
}
