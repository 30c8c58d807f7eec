//! Where a repository's bugs are filed.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use reflex_schema::{Bug, BugFate, Image, NewIssue, OpenIssue, Reproduction};

use super::issue::Text;
use super::jira::Project;
use crate::context::Context;
use crate::{Host, Target};

const FORGE_PATIENCE: Duration = Duration::from_secs(30);
const FIRST_POLL: Duration = Duration::from_millis(50);
const LONGEST_POLL: Duration = Duration::from_secs(2);
const NOWHERE: &str = "There is nowhere to file it. Set `file_bugs_in` for Jira in the source \
    settings, or use a server that is connected to the repository's forge";
const RESTRICTED: &str = "The session has read tickets, which the forge's readers may not see. Set \
    `file_bugs_in` for Jira in the source settings, or `readers = \"anyone\"`";
const QUEUED: &str = "The forge has not answered yet. The server keeps trying, and lists what \
    fails under Settings";

pub(super) enum Tracker<'a> {
    Jira(Project<'a>),
    Forge,
}

impl<'a> Tracker<'a> {
    /// Jira, if the settings name a project for the repository. Or else why there is none.
    pub fn of(context: &'a Context, target: &Target) -> Result<Self, String> {
        // Bugs that may be meant for Jira must not go to a forge because Jira is out of order.
        let unusable = |fault: anyhow::Error| format!("Jira cannot be used: {fault:#}");
        if let Some(jira) = context.jira().transpose().map_err(unusable)?
            && let Some(key) = jira.bug_project(&target.name).transpose().map_err(unusable)?
        {
            let receipts = target.workspace.repo.private_dir().join("filed");
            return Ok(Self::Jira(Project { jira, key, receipts }));
        }
        match target.is_linked {
            true if context.is_confidential() => Err(RESTRICTED.to_owned()),
            true => Ok(Self::Forge),
            false => Err(NOWHERE.to_owned()),
        }
    }

    pub fn open_issues(&self, host: &dyn Host) -> Result<Vec<OpenIssue>> {
        match self {
            Self::Jira(project) => {
                project.open_issues().context("Jira's open issues cannot be read")
            }
            Self::Forge => host.open_issues().context("The forge's open issues cannot be read"),
        }
    }

    /// `found` says on what the bug was found.
    pub fn file(
        &self,
        host: &dyn Host,
        (bug, seen): (&Bug, &Reproduction),
        found: &str,
    ) -> Result<BugFate> {
        let (text, fingerprint) = (Text::of(bug, seen, found), &seen.fingerprint);
        if let Self::Jira(project) = self {
            return project
                .file(host, fingerprint, &bug.title, &text)
                .context("Jira did not confirm it");
        }
        let issue = NewIssue {
            fingerprint: fingerprint.clone(),
            title: bug.title.clone(),
            body: text.markdown(),
        };
        let started = Instant::now();
        while started.elapsed() < FORGE_PATIENCE {
            host.may_go_on()?;
            if let Some(fate) = host.file_issue(&issue)? {
                return Ok(fate);
            }
            thread::sleep((started.elapsed() / 4).clamp(FIRST_POLL, LONGEST_POLL));
        }
        Ok(BugFate::NotFiled { reason: QUEUED.to_owned() })
    }

    /// A forge's API takes no pictures, so its issue links to the session.
    pub fn attach(&self, key: &str, image: &Image) -> Result<()> {
        match self {
            Self::Jira(project) => project.attach(key, image),
            Self::Forge => Ok(()),
        }
    }
}
