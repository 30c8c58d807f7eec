//! A working tree's tracked and unignored files: under a mask that hides the rest, or else copied.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use reflex_git::Repo;

use super::listing::{self, Found};
use super::obstacles;
use super::survey::Survey;
use crate::Result;
use crate::platform::white_out;

pub struct Checkout {
    repo: Repo,
    survey: OnceLock<Survey>,
}

impl Checkout {
    pub fn new(repo: &Repo) -> Self {
        Self { repo: repo.clone(), survey: OnceLock::new() }
    }

    pub(crate) fn survey(&self) -> Result<&Survey> {
        if let Some(survey) = self.survey.get() {
            return Ok(survey);
        }
        let survey = Survey::of(&self.repo)?;
        Ok(self.survey.get_or_init(|| survey))
    }

    /// The layers of an overlay that shows the files, and nothing that is in the way of a mount
    /// at one of `places`. One of them may be made at `spare`.
    pub(super) fn layers(&self, places: &[PathBuf], spare: &Path) -> Result<Vec<PathBuf>> {
        let root = self.repo.root();
        let mask = self.survey()?.mask().ok_or(std::io::Error::other("whiteouts are refused"))?;
        let mut layers = vec![root.to_owned(), mask];
        for obstacle in obstacles(root, places) {
            white_out(&spare.join(obstacle))?;
            layers.resize(3, spare.to_owned());
        }
        Ok(layers)
    }

    pub(super) fn copy(&self, into: &Path) -> Result<()> {
        listing::visit(&self.repo, &listing::list(&self.repo)?, &|folder| {
            folder.entries.iter().try_for_each(|entry| {
                let path = folder.path.join(&entry.name);
                let (source, target) = (self.repo.root().join(&path), into.join(path));
                match entry.found {
                    Found::Folder => fs::create_dir_all(target),
                    Found::File => fs::copy(source, target).map(drop),
                    Found::Link => symlink(fs::read_link(source)?, target),
                    Found::Unlisted => Ok(()),
                }
            })
        })
    }
}
