//! The difference between two trees, in a form that another clone can apply.

use std::io::{self, Read};

use crate::tree::ScratchIndex;
use crate::{Oid, Repo, Result};

impl Repo {
    /// For `git apply`, with binary files, modes and renames. `None` if it is over `max_bytes`.
    pub fn patch(&self, before: &Oid, after: &Oid, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        if before == after {
            return Ok(Some(Vec::new()));
        }
        let options = ["-r", "--binary", "--full-index", "-M", "--no-ext-diff", "--no-textconv"];
        self.git("diff-tree").args(options).args([before.as_str(), after.as_str()]).stream(|out| {
            let mut patch = Vec::new();
            Read::take(&mut *out, max_bytes).read_to_end(&mut patch)?;
            Ok((io::copy(out, &mut io::sink())? == 0).then_some(patch))
        })
    }

    /// Stores `tree` with `patch` applied, merging where the two have moved apart.
    pub fn apply(&self, tree: &Oid, patch: &[u8]) -> Result<Oid> {
        let index = ScratchIndex::of_tree(self, tree)?;
        index
            .git("apply")
            .args(["--cached", "--3way", "--whitespace=nowarn"])
            .input(patch)
            .bytes()?;
        index.write_tree()
    }
}
