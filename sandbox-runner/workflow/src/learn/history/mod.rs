//! Finding corrections of agents' commits in a repository's history.
//!
//! Nobody asked for these lessons, so each needs more than the proof: the same edit seen twice,
//! or a commit message that states a convention.

mod log;
mod overlap;
pub(crate) mod pull;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use rayon::prelude::*;
use reflex_git::{Oid, Repo};
use reflex_rules::learn::{self, Candidate, Site};
use reflex_schema::{Check, FileChange, Rule};

use self::log::{Commit, FollowUp, Log};
use super::{Declined, Pair, Request, Subject};
use crate::Workspace;
use crate::turns::wiring::can_teach;

const MAX_FOLLOW_UPS: usize = 1_000;

pub struct History {
    /// The best supported first.
    pub suggestions: Vec<Suggestion>,
    pub commits: usize,
    pub agent_commits: usize,
    pub follow_ups: usize,
    pub has_pull_requests: bool,
}

pub struct Suggestion {
    /// The lesson, as `commit` teaches it.
    pub candidate: Candidate,
    pub commit: Oid,
    /// In how many commits the edit was made, and at how many places.
    pub corrections: usize,
    pub places: usize,
    /// Whether a commit's message states the convention.
    pub stated: bool,
    pub corrects_agent: bool,
}

impl Suggestion {
    pub fn into_request(self, repo: &Repo) -> Result<Request> {
        let pair = Pair::choose(repo, None, None, Some(self.commit.as_str()))?;
        Ok(Request { subject: Subject::Found(Box::new(self.candidate)), ..Request::new(pair) })
    }
}

/// One lesson of one commit.
struct Sighting {
    suggestion: Suggestion,
    /// The corrected code by path, which stays the same when a commit is rebased.
    places: Vec<(String, String)>,
}

pub fn search(workspace: &Workspace, declined: &Declined) -> Result<History> {
    let repo = &workspace.repo;
    let memory = workspace.memory()?;
    repo.commit("HEAD")?;
    let log = Log::read(repo)?;
    let by_id: HashMap<_, _> =
        log.commits.iter().map(|commit| (commit.id.as_str(), commit)).collect();
    let mut follow_ups = log.follow_ups();
    follow_ups.truncate(MAX_FOLLOW_UPS);
    let sightings = follow_ups.par_iter().map(|follow_up| lessons(repo, follow_up, &by_id));
    let sightings = sightings.collect::<Result<Vec<_>>>()?;

    let mut suggestions = merge(sightings.into_iter().flatten());
    // A retired rule counts too: its convention was turned down.
    let settled = |Candidate { rule, .. }: &Candidate| {
        let is_same = |held: &Rule| mistake(held) == mistake(rule) || held.checks == rule.checks;
        memory.rules().iter().any(is_same) || declined.has_rule(rule)
    };
    suggestions.retain(|found| (found.places >= 2 || found.stated) && !settled(&found.candidate));
    suggestions.sort_by_key(|found| {
        Reverse((found.corrects_agent, found.corrections, found.stated, found.places))
    });
    Ok(History {
        suggestions,
        commits: log.commits.len(),
        agent_commits: log.commits.iter().filter(|commit| commit.by_agent).count(),
        follow_ups: follow_ups.len(),
        has_pull_requests: log.has_pull_requests,
    })
}

fn lessons(
    repo: &Repo,
    follow_up: &FollowUp,
    by_id: &HashMap<&str, &Commit>,
) -> Result<Vec<Sighting>> {
    let (commit, paths) = (follow_up.commit, overlap::paths(repo, &follow_up.files)?);
    let Some(parent) = commit.parent.as_ref().filter(|_| !paths.is_empty()) else {
        return Ok(Vec::new());
    };
    let mut changes = repo.changes(parent, &commit.id)?;
    changes.retain(|change| {
        let in_place = change.before.as_ref().is_some_and(|old| old.path == change.path());
        in_place && paths.contains(change.path()) && can_teach(change.path())
    });
    let Ok((files, _)) = crate::changes::read(repo, &changes) else { return Ok(Vec::new()) };
    let subject = commit.message.lines().next().unwrap_or_default();
    let stated = learn::states_convention(subject);

    let mut sightings = Vec::new();
    for candidate in learn::learn(&files, stated.then_some(subject)).candidates {
        let writers = writers(repo, parent, &candidate.sites)?;
        let writers: Vec<_> = writers.iter().filter_map(|id| by_id.get(id.as_str())).collect();
        let corrects_agent = writers.iter().any(|writer| writer.by_agent);
        if corrects_agent || writers.iter().any(|writer| writer.is_draft) {
            let places = corrected_code(&files, &candidate.sites);
            let suggestion = Suggestion {
                candidate,
                commit: commit.id.clone(),
                corrections: 0,
                places: 0,
                stated,
                corrects_agent,
            };
            sightings.push(Sighting { suggestion, places });
        }
    }
    Ok(sightings)
}

/// The commits that wrote the code at `sites`.
pub(super) fn writers(repo: &Repo, commit: &Oid, sites: &[Site]) -> Result<HashSet<Oid>> {
    let mut ranges = BTreeMap::<_, Vec<_>>::new();
    for Site { path, before, .. } in sites {
        // A missing thing has no lines, and belongs to whoever wrote the file.
        let lines = (!before.is_empty()).then(|| format!("-L{},{}", before.start(), before.end()));
        ranges.entry(path).or_default().extend(lines);
    }
    let mut writers = HashSet::new();
    for (path, ranges) in ranges {
        // No setting changes this format. Each run of lines starts with its commit's id.
        let blame = repo.git("blame").args(["--incremental", "--ignore-revs-file="]).args(ranges);
        let blame = blame.args([commit.as_str(), "--", path]).text()?;
        writers.extend(blame.lines().filter_map(|line| Oid::parse(line.split(' ').next()?).ok()));
    }
    Ok(writers)
}

fn corrected_code(files: &[FileChange], sites: &[Site]) -> Vec<(String, String)> {
    let lines_of = |file: &'_ FileChange| -> Vec<String> {
        file.before.as_deref().unwrap_or_default().lines().map(str::to_owned).collect()
    };
    let lines: HashMap<_, _> = files.iter().map(|file| (&file.path, lines_of(file))).collect();
    let code = |site: &Site| {
        let line = lines
            .get(&site.path)
            .and_then(|lines| lines.get(site.before.start().checked_sub(1)? as usize));
        (site.path.clone(), line.cloned().unwrap_or_default())
    };
    sites.iter().map(code).collect()
}

/// What tells one mistake from another. Go's `print` and Python's get the same id.
pub(super) fn mistake(rule: &Rule) -> (String, BTreeSet<String>) {
    let languages = rule.checks.iter().filter_map(Check::syntax).map(|check| &check.language);
    (rule.id.clone(), languages.cloned().collect())
}

/// One suggestion for each mistake, taught by its newest commit.
fn merge(sightings: impl Iterator<Item = Sighting>) -> Vec<Suggestion> {
    let mut merged: Vec<(Suggestion, HashSet<(String, String)>)> = Vec::new();
    let mut positions = HashMap::new();
    for Sighting { suggestion, places } in sightings {
        let (stated, corrects_agent) = (suggestion.stated, suggestion.corrects_agent);
        let position = *positions.entry(mistake(&suggestion.candidate.rule)).or_insert_with(|| {
            merged.push((suggestion, HashSet::new()));
            merged.len() - 1
        });
        let (kept, seen) = &mut merged[position];
        let fresh = places.iter().filter(|place| !seen.contains(*place)).count();
        seen.extend(places);
        kept.places += fresh;
        kept.corrections += usize::from(fresh > 0);
        kept.stated |= stated;
        kept.corrects_agent |= corrects_agent;
    }
    merged.into_iter().map(|(suggestion, _)| suggestion).collect()
}
