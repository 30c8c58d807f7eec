//! A Studio's checkpoint: all that any runner needs in order to wake it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo};
use reflex_schema::{EndedTurn, SavedWork, SessionKind, StudioFiles};
use serde::{Deserialize, Serialize};

use super::history::{History, apply, patch};
use super::thread::Thread;
use super::{Request, starter};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// A Studio's files, in the form that Build and `reflex checkout` take.
    work: Vec<SavedWork>,
    prototype: Option<Prototype>,
    pub history: History,
    pub threads: BTreeMap<u32, Thread>,
    /// The orders that have been carried out, of those that the server may deliver again.
    pub done: BTreeSet<u32>,
    /// The turns that have been told to stop, and have yet to.
    pub stopping: BTreeSet<u32>,
    /// The last turns to end. A runner may have died before the log had them.
    pub ended: VecDeque<EndedTurn>,
    /// Every path whose diff the log may show.
    pub shown: BTreeSet<String>,
    /// Whether it was saved on the way to sleep, so that the log lacks nothing.
    pub is_asleep: bool,
    pub opened: VecDeque<String>,
    pub files: StudioFiles,
    /// A prototype's zip file, in Base64.
    pub archive: Option<String>,
    /// The files of the prototype that it was promoted from. The server puts them here.
    pub reference: BTreeMap<String, Option<String>>,
}

/// Patches, since a prototype is in no commit. A later release may ship another starter.
#[derive(Serialize, Deserialize)]
struct Prototype {
    starter: String,
    patch: String,
}

impl State {
    /// The trees that the workspace started from, and that it now has.
    pub fn check_out(&mut self, request: &Request) -> Result<(Oid, Oid)> {
        let (repo, trunk) = (&request.target.workspace.repo, &request.target.trunk);
        if request.kind == SessionKind::Prototype {
            return self.check_out_prototype(repo, trunk);
        }
        // Until its first change, it follows the default branch.
        let Some(saved) = self.work.first_mut().filter(|_| !self.history.is_blank()) else {
            let base = repo.tree(trunk.as_str())?;
            self.is_asleep &= self.work.iter().any(|saved| saved.commit == trunk.as_str());
            self.work = vec![SavedWork {
                repository: request.target.name.clone(),
                branch: format!("reflex/{}", request.session_id.replace("session_", "studio-")),
                pushed: false,
                commit: trunk.to_string(),
                patch: String::new(),
            }];
            return Ok((base.clone(), base));
        };
        if let Some(base) = repo.find(&saved.commit, "tree")? {
            return Ok((base.clone(), apply(repo, &base, &saved.patch)?));
        }
        let base = repo.tree(trunk.as_str())?;
        let head = apply(repo, &base, &saved.patch).context(
            "the commit that this Studio started from is gone, and its work does not fit the \
             default branch. Push that commit again, or start a new Studio",
        )?;
        (saved.commit, saved.patch) = (trunk.to_string(), patch(repo, &base, &head)?);
        self.history.forget();
        self.is_asleep = false;
        Ok((base, head))
    }

    fn check_out_prototype(&mut self, repo: &Repo, trunk: &Oid) -> Result<(Oid, Oid)> {
        let empty = repo.empty_tree()?;
        let prototype = match &self.prototype {
            Some(prototype) => prototype,
            None => {
                let starter = patch(repo, &empty, &starter::tree(repo, trunk)?)
                    .with_context(|| format!("cannot start from {}", starter::TEAM_FOLDER))?;
                &*self.prototype.insert(Prototype { starter, patch: String::new() })
            }
        };
        let base = apply(repo, &empty, &prototype.starter)?;
        Ok((base.clone(), apply(repo, &base, &prototype.patch)?))
    }

    /// `patch` leads from the base to the files as they now are.
    pub fn keep(&mut self, patch: String) {
        match (&mut self.prototype, self.work.first_mut()) {
            (Some(Prototype { patch: kept, .. }), _)
            | (None, Some(SavedWork { patch: kept, .. })) => *kept = patch,
            (None, None) => unreachable!("it has been checked out"),
        }
    }
}
