//! A set of changes to memory files, which is written wholly or not at all.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use reflex_git::{EntryKind, TreeEdit};
use reflex_schema::FileDiff;
use tempfile::TempPath;

use super::files::{Content, Files};
use crate::check::source::Source;
use crate::{Error, Result, unified_diff};

#[derive(Debug)]
pub struct Plan {
    edits: Vec<TreeEdit>,
    /// What each edit replaces.
    replaced: Vec<Option<Content>>,
}

impl Plan {
    /// Whatever of `wanted` differs from `files`. The paths hold no links.
    pub(super) fn new(files: &Files, wanted: BTreeMap<String, Option<Content>>) -> Result<Self> {
        let current = files.contents(&wanted.keys().map(String::as_str).collect::<Vec<_>>())?;
        let mut plan = Self { edits: Vec::new(), replaced: Vec::new() };
        for ((path, mut content), current) in wanted.into_iter().zip(current) {
            match (&mut content, &current) {
                (Some((kind, _)), Some((EntryKind::Executable, _))) => {
                    *kind = EntryKind::Executable
                }
                (Some(_), None) if files.exists(&path)? => {
                    return Err(Error::BrokenFile { path, problem: "It is not a file".to_owned() });
                }
                _ => {}
            }
            if as_checks_see(&content) != as_checks_see(&current) {
                plan.edits.push(TreeEdit { path, content });
                plan.replaced.push(current);
            }
        }
        Ok(plan)
    }

    /// Empty if the memory already says all of it.
    pub fn edits(&self) -> &[TreeEdit] {
        &self.edits
    }

    pub fn diffs(&self) -> Vec<FileDiff> {
        let text = |side: &Option<Content>| {
            side.as_ref().map(|(_, bytes)| String::from_utf8_lossy(bytes).into_owned())
        };
        let diff = |(edit, replaced): (&TreeEdit, _)| {
            unified_diff(&edit.path, text(replaced).as_deref(), text(&edit.content).as_deref())
        };
        self.edits.iter().zip(&self.replaced).map(diff).collect()
    }

    /// Applies the edits to the working tree at `root`.
    pub fn write(&self, root: &Path) -> Result<()> {
        let files = Files::Disk(root.to_owned());
        for (edit, replaced) in self.edits.iter().zip(&self.replaced) {
            if files.resolve(&edit.path)? != edit.path || files.content(&edit.path)? != *replaced {
                return Err(Error::ChangedMeanwhile(edit.path.clone()));
            }
        }
        let mut new_folders = Vec::new();
        let outcome = self.stage_then_swap(root, &mut new_folders);
        if outcome.is_err() {
            new_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        }
        outcome
    }

    /// What can fail for want of room or rights fails while files are staged, before any is replaced.
    fn stage_then_swap(&self, root: &Path, new_folders: &mut Vec<PathBuf>) -> Result<()> {
        let failed = |edit: &TreeEdit, cause| Error::Write { path: edit.path.clone(), cause };
        let mut staged = Vec::new();
        for edit in &self.edits {
            let path = root.join(&edit.path);
            let file =
                create_parents(&path, new_folders).and_then(|()| stage(&path, &edit.content));
            staged.push(file.map_err(|cause| failed(edit, cause))?);
        }
        for (done, (edit, file)) in self.edits.iter().zip(staged).enumerate() {
            if let Err(cause) = swap(&root.join(&edit.path), file) {
                for (edit, replaced) in self.edits.iter().zip(&self.replaced).take(done) {
                    let path = root.join(&edit.path);
                    stage(&path, replaced).and_then(|file| swap(&path, file)).ok();
                }
                return Err(failed(edit, cause));
            }
        }
        Ok(())
    }
}

/// A file that git checked out with other line ends is not out of date.
fn as_checks_see(content: &Option<Content>) -> Option<(EntryKind, Cow<'_, [u8]>)> {
    let (kind, bytes) = content.as_ref()?;
    let text = str::from_utf8(bytes).map(|text| Source::new(text).text.into_owned().into_bytes());
    Some((*kind, text.map_or(Cow::Borrowed(bytes), Cow::Owned)))
}

/// Replaces one file's content in a single step.
pub(crate) fn replace_file(path: &Path, bytes: Vec<u8>) -> io::Result<()> {
    swap(path, stage(path, &Some((EntryKind::File, bytes)))?)
}

fn create_parents(path: &Path, created: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        created.push(folder.to_owned());
    }
    Ok(())
}

fn stage(path: &Path, content: &Option<Content>) -> io::Result<Option<TempPath>> {
    let (Some((kind, bytes)), Some(folder)) = (content, path.parent()) else { return Ok(None) };
    let mut builder = tempfile::Builder::new();
    builder.prefix(".reflex-");
    if *kind == EntryKind::Symlink {
        let link = builder.make_in(folder, |at| symlink(std::ffi::OsStr::from_bytes(bytes), at))?;
        return Ok(Some(link.into_temp_path()));
    }
    let mut file = builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(Some(file.into_temp_path()))
}

fn swap(path: &Path, staged: Option<TempPath>) -> io::Result<()> {
    match staged {
        Some(file) => file.persist(path).map_err(|failure| failure.error),
        None => fs::remove_file(path),
    }
}
