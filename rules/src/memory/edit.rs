//! Edits of other text files in a working tree, with the same guarantees as the memory's own.

use std::collections::BTreeMap;
use std::path::Path;

use reflex_git::EntryKind;

use super::Plan;
use super::files::{Content, Files};
use crate::Result;

/// Links are followed, unless they leave the repository.
pub struct TextEdits {
    files: Files,
    wanted: BTreeMap<String, Option<Content>>,
}

impl TextEdits {
    pub fn in_work_tree(root: &Path) -> Self {
        Self { files: Files::Disk(root.to_owned()), wanted: BTreeMap::new() }
    }

    /// The text on disk.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        self.files.text(path)
    }

    /// `None` removes the file.
    pub fn set(&mut self, path: &str, text: Option<String>) -> Result<()> {
        let content = text.map(|text| (EntryKind::File, text.into_bytes()));
        self.wanted.insert(self.files.resolve(path)?, content);
        Ok(())
    }

    pub fn into_plan(self) -> Result<Plan> {
        Plan::new(&self.files, self.wanted)
    }
}
