//! A task's `.gitignore` and `.gitattributes` files, read without git and without following a link.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::walk::Folder;

/// These files are read into memory.
const MAX_BYTES: u64 = 1 << 20;

pub fn read_small(folder: &Folder, name: &OsStr) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    folder.file(name).ok()?.take(MAX_BYTES + 1).read_to_end(&mut content).ok()?;
    (content.len() as u64 <= MAX_BYTES).then_some(content)
}

/// `rules` are those of the folders from the top down to `path`'s own.
pub fn is_ignored(rules: &[impl Borrow<Gitignore>], path: &Path, is_folder: bool) -> bool {
    let folders = path.ancestors().skip(1);
    let mut verdicts = rules.iter().rev().zip(folders).map(|(rules, folder)| {
        rules.borrow().matched(path.strip_prefix(folder).unwrap_or(path), is_folder)
    });
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

pub fn ignore_rules(folder: &Folder) -> Gitignore {
    let Some(content) = read_small(folder, OsStr::new(".gitignore")) else {
        return Gitignore::empty();
    };
    let mut rules = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(&content).trim_start_matches('\u{feff}').lines() {
        // Git too passes over a line that it cannot read.
        let _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
