//! Filing a bug in Jira. No tool of a model's leads here.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use reflex_agent::one_line;
use reflex_schema::{BugFate, Image, IssueLink, OpenIssue};
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::issue::Text;
use crate::Host;
use crate::context::{Jira, Ticket};

const LABEL: &str = "reflex-qa";
const MAX_OPEN: usize = 2000;
const EXCERPT_CHARS: usize = 600;
const FIELDS: (&str, &str) = ("fields", "status,resolution,labels");
/// Other resolutions mean that the team knows of the bug and leaves it.
const FIXED: [&str; 4] = ["Done", "Fixed", "Resolved", "Cannot Reproduce"];
/// How long Jira's search may take to find a new issue.
const INDEX_LAG: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_secs(2);
const SENT: &str = "sent";

pub(super) struct Project<'a> {
    pub jira: &'a Jira,
    pub key: String,
    /// Holds a file for each bug with its issue's key, since the search lags.
    pub receipts: PathBuf,
}

impl Project<'_> {
    pub fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        let jql = format!(
            "project = {} AND statusCategory != Done ORDER BY created DESC",
            json!(self.key)
        );
        let shown = |Ticket { key, summary, labels, description, url, .. }| OpenIssue {
            link: IssueLink { key, url },
            title: summary,
            text: one_line(&description, EXCERPT_CHARS),
            fingerprint: labels.iter().find_map(|it| Some(it.strip_prefix(&label(""))?.to_owned())),
        };
        Ok(self.jira.search(&jql, MAX_OPEN)?.into_iter().map(shown).collect())
    }

    pub fn file(
        &self,
        host: &dyn Host,
        fingerprint: &str,
        title: &str,
        text: &Text,
    ) -> Result<BugFate> {
        fs::create_dir_all(&self.receipts)?;
        let (receipt, label) = (self.receipts.join(fingerprint), label(fingerprint));
        let lock = File::options().create(true).append(true).open(&receipt)?;
        lock.lock()?;
        let noted = fs::read_to_string(&receipt)?;
        let mut earlier = self.find(&label, &noted)?;
        // A request whose answer never came may have taken effect.
        let is_recent = || Some(lock.metadata().ok()?.modified().ok()?.elapsed().ok()? < INDEX_LAG);
        while earlier.is_none() && noted == SENT && is_recent() == Some(true) {
            host.may_go_on()?;
            thread::sleep(POLL);
            earlier = self.find(&label, &noted)?;
        }
        if let Some(fate) = earlier {
            return Ok(fate);
        }

        let fields = json!({
            "project": { "key": self.key },
            "issuetype": { "name": self.jira.bug_type },
            "summary": title,
            "description": text.document(),
            "labels": [LABEL, label],
        });
        let request = self.jira.api.request(Method::POST, &["rest", "api", "3", "issue"]);
        fs::write(&receipt, SENT)?;
        let created = self.jira.api.send_once(request.json(&json!({ "fields": fields })))?;
        let issue = self.link(&created).context("it did not name the new issue")?;
        fs::write(&receipt, &issue.key)?;
        Ok(BugFate::Filed { issue })
    }

    pub fn attach(&self, key: &str, image: &Image) -> Result<()> {
        let boundary = format!("{:032x}", fastrand::u128(..));
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"screenshot.jpg\"\r\n\
             Content-Type: {}\r\n\r\n",
            image.media_type
        );
        let tail = format!("\r\n--{boundary}--\r\n");
        let body =
            [head.into_bytes(), BASE64_STANDARD.decode(&image.base64)?, tail.into_bytes()].concat();
        let request =
            self.jira.api.request(Method::POST, &["rest", "api", "3", "issue", key, "attachments"]);
        let request = request
            .header(CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}"))
            .header("x-atlassian-token", "no-check");
        self.jira.api.send_once(request.body(body)).map(drop)
    }

    /// What an earlier issue with this `label` means for the bug. `noted` is from its receipt.
    fn find(&self, label: &str, noted: &str) -> Result<Option<BugFate>> {
        let jql = format!(
            "project = {} AND labels = {} ORDER BY created DESC",
            json!(self.key),
            json!(label)
        );
        let found =
            self.jira.api.get(&["rest", "api", "3", "search", "jql"], &[("jql", &jql), FIELDS])?;
        let own = match noted {
            "" | SENT => None,
            key => self.jira.api.get_if_there(&["rest", "api", "3", "issue", key], &[FIELDS])?,
        };
        let is_labelled = |issue: &&Value| {
            issue["fields"]["labels"].as_array().is_some_and(|all| all.iter().any(|it| it == label))
        };
        let mut issues = own.iter().chain(found["issues"].get(0)).filter(is_labelled);
        Ok(issues.find_map(|issue| {
            let (fields, issue) = (&issue["fields"], self.link(issue)?);
            match (
                fields["status"]["statusCategory"]["key"] == "done",
                fields["resolution"]["name"].as_str(),
            ) {
                (false, _) => Some(BugFate::Known { issue }),
                (true, Some(resolution)) if !FIXED.contains(&resolution) => {
                    Some(BugFate::Declined { issue })
                }
                (true, _) => None,
            }
        }))
    }

    fn link(&self, issue: &Value) -> Option<IssueLink> {
        let key = issue["key"].as_str()?;
        Some(IssueLink { key: key.to_owned(), url: self.jira.link(key).into() })
    }
}

fn label(fingerprint: &str) -> String {
    format!("{LABEL}-{fingerprint}")
}
