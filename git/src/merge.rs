//! Merging two commits without a working tree. It needs git 2.38.

use crate::{Error, Oid, Repo, Result};

/// A merge that git could not finish.
pub struct Conflicted {
    /// With conflict markers, each labelled with its side's commit id.
    pub tree: Oid,
    pub paths: Vec<String>,
}

impl Repo {
    /// `None` if the two merge cleanly.
    pub fn conflicts(&self, ours: &Oid, theirs: &Oid) -> Result<Option<Conflicted>> {
        let mut output = Vec::new();
        let options = ["--write-tree", "--name-only", "--no-messages", "-z"];
        let git = self.git("merge-tree").args(options).args([ours.as_str(), theirs.as_str()]);
        let ended = git.stream(|stdout| Ok(stdout.read_to_end(&mut output)?));
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0').filter(|field| !field.is_empty());
        match (ended, fields.next()) {
            (Err(Error::Failed { .. }), Some(tree)) => {
                let paths = fields.map(str::to_owned).collect();
                Ok(Some(Conflicted { tree: Oid::parse(tree)?, paths }))
            }
            (ended, _) => ended.map(|_| None),
        }
    }
}
