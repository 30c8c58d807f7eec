//! The Read session: the files that a revision changed, whole, for a person to correct.

use anyhow::Result;
use reflex_git::{Oid, Repo};
use reflex_schema::{Ending, Evidence, FileText, Phase, SessionKind};

use crate::timeline::{Finding, Timeline, count};
use crate::{Host, changes};

const MAX_FILES: usize = 200;
/// The files go in one event, and come back twice in a correction.
const MAX_BYTES: usize = 1 << 20;

/// `HEAD` is the default branch.
pub fn run(host: &dyn Host, repo: &Repo, revision: &str, base: Option<&str>) -> Result<Ending> {
    Timeline { host, kind: SessionKind::Read }.run(Phase::Read, || {
        let commit = repo.commit(revision)?;
        let base = match base {
            Some(base) => Some(repo.commit(base)?),
            None => starting_point(repo, &commit)?,
        };
        let before =
            base.as_ref().map_or_else(|| repo.empty_tree(), |it| repo.tree(it.as_str()))?;
        let changed = repo.changes(&before, &repo.tree(commit.as_str())?)?;
        let (taken, rest) = changed.split_at(changed.len().min(MAX_FILES));
        let (texts, unread) = changes::read(repo, taken)?;

        let (mut files, mut omitted, mut room) = (Vec::new(), unread + rest.len(), MAX_BYTES);
        for file in texts {
            match room.checked_sub(file.after.as_ref().map_or(0, String::len)) {
                Some(left) => {
                    room = left;
                    files.push(FileText { path: file.path, text: file.after });
                }
                None => omitted += 1,
            }
        }
        let summary = format!("{} changed by {}", count(files.len(), "text file"), commit.short());
        let evidence = Evidence::Files {
            base: base.map(|base| base.to_string()),
            commit: commit.to_string(),
            files,
            omitted_files: omitted as u32,
        };
        Ok((
            Finding::passed(&summary, vec![evidence]),
            Ending::Completed { summary, published: None },
        ))
    })
}

/// Where `commit` left the default branch or, if it is on that branch, its parent.
fn starting_point(repo: &Repo, commit: &Oid) -> Result<Option<Oid>> {
    match repo.merge_base(&repo.commit("HEAD")?, commit)? {
        Some(fork) if fork != *commit => Ok(Some(fork)),
        _ => Ok(repo.find(&format!("{commit}^"), "commit")?),
    }
}
