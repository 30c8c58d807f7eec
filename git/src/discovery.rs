//! Finding the repository that a folder is in.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs};

use crate::{Error, Git, Repo, Result};

impl Repo {
    /// The working tree that `dir` is in.
    pub fn discover(dir: &Path) -> Result<Self> {
        ordinary_clone(dir).map_or_else(|| ask_git(dir), Ok)
    }
}

/// A start of git is a fifth of a cached check. This answers only where git has nothing to decide:
/// the user's own clone, with its `.git` folder at the top.
fn ordinary_clone(dir: &Path) -> Option<Repo> {
    let dir =
        dir.canonicalize().ok().filter(|_| env::var_os("GIT_CEILING_DIRECTORIES").is_none())?;
    // A folder with a `HEAD` may be a git folder itself.
    let outside_git = |folder: &&Path| !folder.join("HEAD").exists();
    let mut above = dir.ancestors().take_while(outside_git);
    let root = above.find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
    let git_dir = root.join(".git");

    let (device, user) = (dir.metadata().ok()?.dev(), rustix::process::geteuid().as_raw());
    let is_own = |folder: &Path| {
        folder
            .symlink_metadata()
            .is_ok_and(|it| it.is_dir() && (it.dev(), it.uid()) == (device, user))
    };
    let config = fs::read_to_string(git_dir.join("config")).ok()?.to_ascii_lowercase();
    let is_plain = !config.contains("worktree")
        && config.lines().all(|line| !line.contains("bare") || line.trim() == "bare = false");
    let is_whole = ["HEAD", "objects", "refs"].iter().all(|name| git_dir.join(name).exists())
        && !git_dir.join("commondir").exists();
    (is_own(root) && is_own(&git_dir) && is_plain && is_whole).then(|| Repo {
        private_dir: None,
        trees: Default::default(),
        root: root.to_owned(),
        common_dir: git_dir.clone(),
        git_dir,
    })
}

fn ask_git(dir: &Path) -> Result<Repo> {
    let found = Git::new(dir, "rev-parse")
        .args(["--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"])
        .text();
    let paths = match found {
        Err(Error::Failed { stderr, .. })
            if stderr.contains("not a git repository") || stderr.contains("work tree") =>
        {
            return Err(Error::NotARepository(dir.to_owned()));
        }
        found => found?,
    };
    match paths.lines().collect::<Vec<_>>()[..] {
        [root, git_dir, common_dir] => Ok(Repo {
            root: root.into(),
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            private_dir: None,
            trees: Default::default(),
        }),
        _ => Err(Error::Unreadable("rev-parse")),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn the_short_way_agrees_with_git_or_leaves_it_to_git() {
        let layouts = [
            ("cd .", "", true),
            ("mkdir -p a/b", "a/b", true),
            ("mkdir a && ln -s a link", "link", true),
            ("git init -q inner", "inner", true),
            ("mkdir -p inner/.git", "inner", false),
            ("git init -q --bare inner", "inner/refs", false),
            ("cd .", ".git/objects", false),
            ("git config core.bare true", "", false),
            ("mkdir a && git config core.WorkTree \"$PWD/a\"", "a", false),
            ("git init -q --separate-git-dir store inner", "inner", false),
        ];
        for (script, from, is_ordinary) in layouts {
            let top = tempfile::tempdir().unwrap();
            let mut make = Command::new("sh");
            make.current_dir(&top).args(["-c", &format!("git init -q && {script}")]);
            assert!(make.status().unwrap().success());
            let dir = top.path().join(from);
            let expected = is_ordinary.then(|| format!("{:?}", ask_git(&dir).unwrap()));
            assert_eq!(ordinary_clone(&dir).map(|it| format!("{it:?}")), expected, "{script}");
        }
    }
}
