//! The folders and files on which git's list of a working tree depends, and their state.
//!
//! Listing a large tree is slow, and checking these is quick. So a list is kept while they hold.

use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Repo, Result, Stamp, Stamper};

/// Below this, starting threads costs more than it saves.
const MANY: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    path: OsString,
    /// Nothing if it is absent.
    stamp: Option<Stamp>,
    /// A folder's names. Saving a file through a temporary one changes the stamp, but not these.
    names: Option<u64>,
}

impl Evidence {
    pub fn of_file(path: PathBuf) -> Self {
        Self { stamp: Stamp::of(&path), path: path.into(), names: None }
    }

    pub fn is_older_than(&self, other: Stamp) -> bool {
        self.stamp.is_none_or(|own| own.is_older_than(other))
    }

    fn holds(&self, stamper: &Stamper) -> bool {
        let has_same_names = |names| {
            let now = read_names(Path::new(&self.path));
            now.is_some_and(|now| digest(now.iter().map(|(name, kind)| (&**name, *kind))) == names)
        };
        stamper.of(self.path.as_ref()) == self.stamp || self.names.is_some_and(has_same_names)
    }
}

pub fn holds(repo: &Repo, all: &[Evidence]) -> bool {
    let Some(stamper) = Stamper::below(repo.root()) else { return false };
    match all.len() {
        ..MANY => all.iter().all(|one| one.holds(&stamper)),
        _ => all.par_iter().all(|one| one.holds(&stamper)),
    }
}

/// The variables that steer git to its settings. Evidence holds only while they are the same.
pub fn variables() -> Vec<(OsString, OsString)> {
    let steers = |name: &[u8]| name.starts_with(b"GIT_CONFIG") || name.ends_with(b"HOME");
    let mut variables: Vec<_> = env::vars_os().filter(|(n, _)| steers(n.as_bytes())).collect();
    variables.sort();
    variables
}

/// A folder whose entries were just read, and its rules if it has any.
pub fn of_folder<'a>(
    path: &Path,
    entries: impl Iterator<Item = (&'a OsStr, FileType)> + Clone,
) -> Vec<Evidence> {
    let has_rules = entries.clone().any(|(name, _)| name.eq_ignore_ascii_case(".gitignore"));
    let own = Evidence { names: Some(digest(entries)), ..Evidence::of_file(path.to_owned()) };
    [own].into_iter().chain(has_rules.then(|| Evidence::of_file(path.join(".gitignore")))).collect()
}

/// Folders in which nothing is listed. Unless a rule covers one whole, a new file there would be.
pub fn of_bare_folders(repo: &Repo, mut folders: Vec<PathBuf>) -> Result<Vec<Evidence>> {
    let mut evidence = Vec::new();
    loop {
        folders.retain(|folder| !folder.ends_with(".git"));
        if folders.is_empty() {
            return Ok(evidence);
        }
        let paths = folders.iter().flat_map(|folder| [folder.as_os_str().as_bytes(), b"\0"]);
        let ask = repo.git("check-ignore").args(["-z", "--stdin", "--no-index"]);
        let ask = ask.env("GIT_LITERAL_PATHSPECS", "0").input(Vec::from_iter(paths).concat());
        let ignored = ask.text_if_found()?.unwrap_or_default();
        let ignored: HashSet<_> = ignored.split('\0').map(OsStr::new).collect();
        for folder in std::mem::take(&mut folders) {
            if !ignored.contains(folder.as_os_str()) {
                let entries = read_names(&folder).unwrap_or_default();
                let inner = entries.iter().filter(|(_, kind)| kind.is_dir());
                folders.extend(inner.map(|(name, _)| folder.join(name)));
                evidence.extend(of_folder(&folder, entries.iter().map(|(n, kind)| (&**n, *kind))));
            }
        }
    }
}

/// The index, and every file from which git takes settings or rules, or would if it were there.
pub fn of_settings(repo: &Repo) -> Result<Vec<Evidence>> {
    let mut files = Vec::from(["index", "config.worktree"].map(|name| repo.git_dir().join(name)));
    files.extend(["config", "info/exclude"].map(|name| repo.common_dir().join(name)));
    files.extend(
        ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].iter().flat_map(env::var_os).map(Into::into),
    );
    files.push("/etc/gitconfig".into());
    let user = Xdg::new().ok();
    if let Some(user) = &user {
        files.push(user.home_dir().join(".gitconfig"));
        files.extend(["git/config", "git/ignore"].map(|name| user.config_dir().join(name)));
    }
    let settings = repo.git("config").args(["--list", "--show-origin", "-z"]).bytes()?;
    let fields: Vec<_> = settings.split(|&byte| byte == 0).collect();
    for pair in fields.chunks_exact(2) {
        let path = |bytes| Path::new(OsStr::from_bytes(bytes));
        let origin = pair[0].strip_prefix(b"file:").map(|file| repo.root().join(path(file)));
        let mut setting = pair[1].splitn(2, |&byte| byte == b'\n');
        let (key, value) = (setting.next().unwrap_or_default(), setting.next().unwrap_or_default());
        let from = match key {
            b"core.excludesfile" => Some(repo.root()),
            _ if key.starts_with(b"include") => origin.as_deref().and_then(Path::parent),
            _ => None,
        };
        files.extend(from.map(|from| match (value.strip_prefix(b"~/"), &user) {
            (Some(rest), Some(user)) => user.home_dir().join(path(rest)),
            _ => from.join(path(value)),
        }));
        files.extend(origin);
    }
    files.sort();
    files.dedup();
    // Not `/dev/null`, which stands for no settings.
    files.retain(|file| !file.starts_with("/dev"));
    Ok(files.into_iter().map(Evidence::of_file).collect())
}

pub fn read_names(folder: &Path) -> Option<Vec<(OsString, FileType)>> {
    let entry = |entry: fs::DirEntry| Some((entry.file_name(), entry.file_type().ok()?));
    fs::read_dir(folder).ok()?.map(|found| entry(found.ok()?)).collect()
}

/// The same in whatever order the entries come.
fn digest<'a>(entries: impl Iterator<Item = (&'a OsStr, FileType)>) -> u64 {
    entries.fold(0, |sum, entry| {
        let mut hasher = DefaultHasher::new();
        entry.hash(&mut hasher);
        sum.wrapping_add(hasher.finish())
    })
}
