//! Git's pre-commit and commit-msg hooks. A hook that someone else wrote is never touched.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reflex_git::Repo;

use super::Outcome;

const HOOKS: [(&str, &str); 2] = [
    ("pre-commit", "reflex check --staged"),
    ("commit-msg", r#"reflex check --staged --only-messages --commit-message "$1""#),
];

pub struct GitHook {
    pub path: PathBuf,
    call: &'static str,
    /// Whether `core.hooksPath` leaves it to a hook manager, or shares it with other repositories.
    managed: bool,
}

pub fn of(repo: &Repo) -> Result<[GitHook; 2]> {
    let folder = repo.git("rev-parse").args(["--path-format=absolute", "--git-path", "hooks"]);
    let folder = PathBuf::from(folder.text()?);
    let managed = folder != repo.common_dir().join("hooks");
    Ok(HOOKS.map(|(name, call)| GitHook { path: folder.join(name), call, managed }))
}

impl GitHook {
    pub fn runs_reflex(&self) -> bool {
        self.text().is_some_and(|text| text.contains("reflex check"))
    }

    pub fn install(&self) -> Result<Outcome> {
        if self.runs_reflex() {
            return Ok(Outcome::Unchanged);
        }
        if self.managed || self.path.symlink_metadata().is_ok() {
            let why = if self.managed { "core.hooksPath is set" } else { "it is another hook" };
            return Ok(Outcome::LeftAlone(format!("{why}. Have it run: {} || exit", self.call)));
        }
        let write = || {
            let folder = self.path.parent().expect("a hook is in a folder");
            fs::create_dir_all(folder)?;
            // Half a hook would let every commit pass, and be taken for someone else's.
            let executable = Permissions::from_mode(0o777);
            let mut file = tempfile::Builder::new().permissions(executable).tempfile_in(folder)?;
            file.write_all(self.script().as_bytes())?;
            file.persist_noclobber(&self.path).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(Outcome::Written)
    }

    /// `None` if Reflex has no part in it.
    pub fn remove(&self) -> Result<Option<Outcome>> {
        if self.text() != Some(self.script()) {
            let advice = "it was edited by hand. Take `reflex check` out of it";
            return Ok(self.runs_reflex().then(|| Outcome::LeftAlone(advice.to_owned())));
        }
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))?;
        Ok(Some(Outcome::Removed))
    }

    fn text(&self) -> Option<String> {
        fs::read_to_string(&self.path).ok()
    }

    fn script(&self) -> String {
        format!(
            "#!/bin/sh\n\
             # Written by `reflex init`; `reflex init --undo` removes it.\n\
             command -v reflex >/dev/null || exit 0\n\
             exec {}\n",
            self.call
        )
    }
}
