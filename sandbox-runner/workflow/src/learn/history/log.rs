//! The commits that may hold a correction.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo, TreeChange, parse_raw_diff};
use regex::Regex;

/// How far back the search goes.
const MAX_COMMITS: usize = 5_000;
/// A larger commit is a sweep or an import, and no reply to an agent.
pub(super) const MAX_FILES: usize = 100;
/// After this many other changes to a file, a change no longer follows up on the agent's.
const FOLLOW_UP_WINDOW: u32 = 3;
/// How many of the latest changes that agents made to a file can be followed up on.
pub(super) const MAX_WRITINGS: usize = 16;

const PULL_REQUESTS: [&str; 4] = [
    "--glob=refs/pull/*/head",
    "--glob=refs/merge-requests/*/head",
    "--glob=refs/remotes/*/pull/*",
    "--glob=refs/remotes/*/pr/*",
];

/// A line that credits a coding agent, by product or by its maker's address.
static AGENT_CREDIT: LazyLock<Regex> = LazyLock::new(|| {
    let credit = r"(?im)^\W*(author:|co-authored-by:|assisted-by:|generated[ -](with|by))";
    let agent = r"claude[ -](code|opus|sonnet|haiku)|claude\[bot\]|@anthropic\.com|\bcodex\b|copilot|cursor ?agent|devin-ai|\baider\b|labs-jules|gemini[ -](cli|code)|openhands|opencode|<reflex@localhost>|\bagent\b";
    Regex::new(&format!("{credit}.*({agent})")).expect("the expression is valid")
});

pub(super) struct Commit {
    pub id: Oid,
    pub parent: Option<Oid>,
    pub message: String,
    pub by_agent: bool,
    /// Whether it survives only in a pull request, as the drafts of a squashed one do.
    pub is_draft: bool,
    pub changes: Vec<TreeChange>,
}

/// A commit that changes files soon after an agent or a draft did.
pub(super) struct FollowUp<'a> {
    pub commit: &'a Commit,
    pub files: Vec<FollowedFile<'a>>,
}

pub(super) struct FollowedFile<'a> {
    pub change: &'a TreeChange,
    /// What agents and drafts did to the file before.
    pub written_in: Vec<&'a TreeChange>,
}

pub(super) struct Log {
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub has_pull_requests: bool,
}

impl Log {
    pub fn read(repo: &Repo) -> Result<Self> {
        let limit = format!("--max-count={MAX_COMMITS}");
        let drafts = repo
            .git("rev-list")
            .arg(&limit)
            .args(PULL_REQUESTS)
            .args(["--not", "HEAD", "--"])
            .text()?;
        let drafts: HashSet<_> = drafts.lines().collect();
        let revisions = [&["HEAD", "--branches", "--remotes"][..], &PULL_REQUESTS[..]].concat();
        let commits = commits(repo, &revisions, &drafts)?;
        Ok(Self { commits, has_pull_requests: !drafts.is_empty() })
    }

    /// Newest first.
    pub fn follow_ups(&self) -> Vec<FollowUp<'_>> {
        // For each path, what agents did to it, and how often it has changed since.
        let mut written = HashMap::<&str, (Vec<&TreeChange>, u32)>::new();
        let mut follow_ups = Vec::new();
        for commit in &self.commits {
            let mut files = Vec::new();
            for change in &commit.changes {
                if let Some((writings, since)) = written.get_mut(change.path()) {
                    *since += 1;
                    if *since <= FOLLOW_UP_WINDOW {
                        let written_in =
                            writings.iter().rev().take(MAX_WRITINGS).copied().collect();
                        files.push(FollowedFile { change, written_in });
                    }
                }
                if commit.by_agent || commit.is_draft {
                    let (writings, since) = written.entry(change.path()).or_default();
                    writings.push(change);
                    *since = 0;
                }
            }
            if !files.is_empty() && commit.changes.len() <= MAX_FILES {
                follow_ups.push(FollowUp { commit, files });
            }
        }
        follow_ups.reverse();
        follow_ups
    }
}

pub(super) fn credits_agent(text: &str) -> bool {
    AGENT_CREDIT.is_match(text)
}

/// Oldest first, and without merges.
pub(super) fn commits(
    repo: &Repo,
    revisions: &[&str],
    drafts: &HashSet<&str>,
) -> Result<Vec<Commit>> {
    // Each commit is an empty field, its header, then its changes.
    let fields = (repo.git("log").arg(format!("--max-count={MAX_COMMITS}")))
        .args(["-z", "--no-merges", "--date-order", "--reverse", "--no-renames", "--raw"])
        .args(["--no-abbrev", "--root", "--no-show-signature"])
        .arg("--format=%x00%H %P%nAuthor: %an <%ae>%n%B")
        .args(revisions)
        .arg("--")
        .fields()?;
    (fields.split(String::is_empty).filter_map(<[_]>::split_first))
        .map(|(header, raw)| parse(header, raw, drafts).context("cannot read git's log"))
        .collect()
}

fn parse(header: &str, raw: &[String], drafts: &HashSet<&str>) -> Option<Commit> {
    let (ids, credits) = header.split_once('\n')?;
    let (id, parent) = ids.split_once(' ')?;
    Some(Commit {
        id: Oid::parse(id).ok()?,
        parent: Oid::parse(parent).ok(),
        message: credits.split_once('\n')?.1.to_owned(),
        by_agent: credits_agent(credits),
        is_draft: drafts.contains(id),
        changes: parse_raw_diff(raw.iter().map(|f| f.trim_start_matches('\n').into()).collect())?,
    })
}

#[cfg(test)]
mod tests {
    use super::AGENT_CREDIT;

    #[test]
    fn an_agent_is_known_by_its_credit_and_not_by_a_mention() {
        for credit in [
            "Author: Developer <d@example.com>\nFix\n\nCo-Authored-By: Claude <noreply@anthropic.com>",
            "Author: Developer <d@example.com>\nFix\n\nco-authored-by: Copilot <c@example.com>",
            "Author: Developer <d@example.com>\nFix\n\n🤖 Generated with [Claude Code]",
            "Author: devin-ai-integration[bot] <d@example.com>\nFix",
        ] {
            assert!(AGENT_CREDIT.is_match(credit), "{credit}");
        }
        for other in [
            "Author: Claude <claude@example.com>\nFix",
            "Author: dependabot[bot] <d@example.com>\nBump",
            "Author: Developer <d@example.com>\nSupport Codex and Copilot",
        ] {
            assert!(!AGENT_CREDIT.is_match(other), "{other}");
        }
    }
}
