//! The runner's part of Monitor: merging the trunk into a branch that conflicts with it. The server
//! watches the pull request, and continues the session when it needs work.

use anyhow::{Result, ensure};
use reflex_git::{Oid, Repo};
use reflex_schema::{Phase, SavedWork};
use serde::{Deserialize, Serialize};

use super::session::Session;

const CONFLICTS: &str = include_str!("prompts/conflicts.md");
const SHOWN_PATHS: usize = 100;

/// A merge that has begun, and is not yet pushed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Merge {
    /// The trunk's commit that is being merged.
    trunk: String,
    paths: Vec<String>,
}

impl Merge {
    /// The merge that a turn on top of `tip` has to finish. A new one comes with its files.
    pub fn find(
        repo: &Repo,
        (tip, trunk): (&Oid, &Oid),
        saved: &SavedWork,
        begun: Option<Self>,
    ) -> Result<Option<(Self, Option<Oid>)>> {
        if let Some(begun) = begun
            && !repo.is_ancestor(&begun.trunk()?, tip)?
        {
            return Ok(Some((begun, None)));
        }
        // Work that is under way is finished first. The conflict will still be there.
        if !saved.patch.is_empty() {
            return Ok(None);
        }
        Ok(repo.conflicts(tip, trunk)?.map(|conflicted| {
            (Self { trunk: trunk.to_string(), paths: conflicted.paths }, Some(conflicted.tree))
        }))
    }

    pub fn trunk(&self) -> Result<Oid> {
        Ok(Oid::parse(&self.trunk)?)
    }

    pub fn instructions(&self, repository: &str) -> String {
        let paths = self.paths.iter().take(SHOWN_PATHS).map(|path| format!("- {path}\n"));
        format!("{CONFLICTS}\nIn {repository}:\n{}", paths.collect::<String>())
    }

    fn files_with_markers(&self, repo: &Repo, tree: &Oid) -> Result<Option<String>> {
        let marker = "^(<{7}|>{7}) [0-9a-f]{40}";
        let grep = repo.git("grep").args(["--no-color", "-lE", marker, tree.as_str(), "--"]);
        let found = grep.args(&self.paths).text_if_found()?;
        Ok(found.map(|found| found.replace(&format!("{tree}:"), "").replace('\n', ", ")))
    }
}

/// What to tell the agent, if it has left conflict markers. They are never pushed, not even as a
/// draft, since git would take the conflict for resolved.
pub(super) fn to_resolve(session: &Session) -> Result<Option<String>> {
    for (line, change) in session.changed() {
        let Some(merge) = &line.merge else { continue };
        if let Some(files) = merge.files_with_markers(&line.workspace.repo, &change.tree)? {
            let left = format!("Conflict markers are left in {files}");
            let mut state = session.state();
            let has_tries = state.tries.repairs < session.request.models.budget().repairs;
            ensure!(has_tries, "{left}, so nothing was pushed. Merge by hand, or say how");
            state.tries.repairs += 1;
            return Ok(Some(format!("{left}. Resolve them.")));
        }
    }
    Ok(None)
}

/// Ends the runner's timeline. The server reports the phase anew when it has looked.
pub(super) fn hand_over(session: &Session) {
    let is_linked =
        |name: &str| session.request.targets.iter().any(|it| it.is_linked && it.name == name);
    let reason = if session.changed().iter().any(|(line, _)| is_linked(&line.repository)) {
        "Waiting for the pull request"
    } else {
        "No forge is connected, so there is no pull request to watch"
    };
    session.timeline.skip(Phase::Monitor, reason);
}
