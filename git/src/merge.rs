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

    /// The merged tree, and the paths that conflict. Each of those is as `winner` has it.
    pub fn merge_deciding(
        &self,
        ours: &Oid,
        theirs: &Oid,
        winner: &Oid,
    ) -> Result<(Oid, Vec<String>)> {
        if let Some(Conflicted { tree, paths }) = self.conflicts(ours, theirs)? {
            return Ok((self.take_from(&tree, winner, &paths)?, paths));
        }
        let git = self.git("merge-tree").args(["--write-tree", ours.as_str(), theirs.as_str()]);
        Ok((Oid::parse(&git.text()?)?, Vec::new()))
    }

    /// `ours`, with what has changed from `base` to `theirs`, and the paths that conflict. Each of
    /// those stays as `ours` has it. All of them are trees.
    pub fn merge_trees(&self, base: &Oid, ours: &Oid, theirs: &Oid) -> Result<(Oid, Vec<String>)> {
        if ours == base || theirs == base {
            return Ok((if ours == base { theirs } else { ours }.clone(), Vec::new()));
        }
        let base = self.commit_tree(base, None, "Base")?;
        let ours = self.commit_tree(ours, Some(&base), "Ours")?;
        self.merge_deciding(&ours, &self.commit_tree(theirs, Some(&base), "Theirs")?, &ours)
    }
}
