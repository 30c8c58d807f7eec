//! What a settings file held before `reflex init`, where taking the hooks out would not give it
//! back: nothing tells the `{}` that Reflex filled from a file that Reflex made.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use reflex_git::Repo;

use super::settings;

pub struct Original(PathBuf);

impl Original {
    pub fn of(repo: &Repo, settings: &str) -> Self {
        Self(repo.git_dir().join("reflex/before-init").join(settings))
    }

    /// Notes that `old` is about to become `new`.
    pub fn keep(&self, old: Option<&str>, new: &str) -> Result<()> {
        let undone = settings::without_hooks(new)?;
        let Some(old) = old.filter(|&old| undone.as_deref() != Some(old)) else {
            return self.forget();
        };
        let folder = self.0.parent().map_or(Ok(()), fs::create_dir_all);
        let written = folder.and_then(|()| fs::write(&self.0, old));
        written.with_context(|| format!("cannot write {}", self.0.display()))
    }

    /// The settings `text` as they were, unless they have been edited since.
    pub fn restore(&self, text: &str) -> Option<String> {
        let old = fs::read_to_string(&self.0).ok()?;
        settings::with_hooks(&old).is_ok_and(|new| new == text).then_some(old)
    }

    pub fn forget(&self) -> Result<()> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", self.0.display())),
        }
    }
}
