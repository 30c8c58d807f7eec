//! Paths as an agent writes them: from the repository's top, after its name if there are several.

use std::path::{Component, Path};

use anyhow::Result;

use super::refuse;
use crate::bench::{Bench, Place};

const MAX_PATH_BYTES: usize = 4096;

/// What comes before the paths of `place`.
pub fn prefix(bench: &Bench, place: &Place) -> String {
    if bench.places().len() == 1 { String::new() } else { format!("{}/", place.name) }
}

pub struct Location<'a> {
    pub place: &'a Place<'a>,
    /// From the repository's top, for which it is empty.
    pub path: String,
}

impl<'a> Location<'a> {
    /// This check is for a clear answer. What confines the agent is the sandbox.
    pub fn of(bench: &'a Bench<'a>, given: &str) -> Result<Self> {
        if given.len() > MAX_PATH_BYTES || given.contains('\0') {
            return refuse("That is not a path.");
        }
        let within = |place: &'a Place<'a>| {
            let rest = match Path::new(given).strip_prefix(&place.root) {
                Ok(rest) => tidy(rest)?,
                Err(_) => {
                    let whole = tidy(Path::new(given))? + "/";
                    whole.strip_prefix(&prefix(bench, place))?.trim_end_matches('/').to_owned()
                }
            };
            Some(Self { place, path: rest })
        };
        match (bench.places().iter().find_map(within), bench.places()) {
            (Some(found), _) if found.path.split('/').any(|it| it.eq_ignore_ascii_case(".git")) => {
                refuse(format!("`{given}` belongs to git, which the host looks after."))
            }
            (Some(found), _) => Ok(found),
            (None, [_]) => {
                refuse(format!("`{given}` is outside the repository. Give a path from its top."))
            }
            (None, places) => {
                let names: Vec<_> = places.iter().map(|place| prefix(bench, place)).collect();
                let names = names.join(", ");
                refuse(format!("`{given}` is outside the repositories. Start with one of: {names}"))
            }
        }
    }

    /// The absolute path in the sandbox.
    pub fn inside(&self) -> String {
        self.place.root.join(&self.path).to_string_lossy().into_owned()
    }
}

/// `path` without `.` and `..`, unless it is absolute or climbs out.
fn tidy(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop()?),
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}
