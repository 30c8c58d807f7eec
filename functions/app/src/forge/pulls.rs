//! A forge's pull requests and branches. Nothing here approves or merges.

use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reflex_schema::{ForgeKind, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Remote;
use super::payload::{Account, Repo};
use crate::{Error, Result};

/// On Gitea a draft is a title that starts so.
const GITEA_DRAFT: &str = "WIP: ";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Deserialize)]
pub struct Pull {
    pub number: i64,
    pub html_url: String,
    pub body: Option<String>,
    pub head: Side,
    pub base: Side,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub merged: bool,
    /// Null while GitHub works it out. Gitea says false then, and of every draft.
    pub mergeable: Option<bool>,
    pub title: String,
    pub user: Option<Account>,
    pub merged_by: Option<Account>,
    /// Gitea's. Its `base` is at the branch's tip, even after a merge.
    pub merge_base: Option<String>,
    pub updated_at: Option<String>,
    state: String,
    closed_at: Option<String>,
    node_id: Option<String>,
}

#[derive(Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    repo: Option<Repo>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// Whether its branch is in the repository at `path`, and so in no fork.
    pub fn is_from(&self, path: &str) -> bool {
        self.head.repo.as_ref().is_some_and(|repo| repo.full_name.eq_ignore_ascii_case(path))
    }

    pub fn default_branch(&self) -> Option<&str> {
        self.base.repo.as_ref()?.default_branch.as_deref()
    }

    /// Nothing while it is open, and no later than `known_by`. The forge rounds to a second.
    pub fn closed_at(&self, known_by: Timestamp) -> Option<Timestamp> {
        let at = self.closed_at.as_deref().and_then(super::time);
        (!self.is_open()).then(|| at.map_or(known_by, |at| known_by.min(at + 1000)))
    }
}

#[derive(Deserialize)]
struct Branch {
    protected: bool,
}

pub struct NewPull<'a> {
    pub branch: &'a str,
    /// The default branch takes the place of one that is absent or gone.
    pub base: Option<&'a str>,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
}

impl Remote<'_> {
    pub async fn default_branch(&self) -> Result<String> {
        let repo: Repo = self.client.get(&format!("/repos/{}", self.path)).await?;
        repo.default_branch.ok_or_else(|| Error::Upstream(format!("{} is empty.", self.path)))
    }

    pub async fn is_protected(&self, branch: &str) -> Result<bool> {
        Ok(self.client.get::<Branch>(&self.at_branch(branch)).await?.protected)
    }

    async fn has_branch(&self, branch: &str) -> Result<bool> {
        Ok(self.client.find::<Branch>(Method::GET, &self.at_branch(branch), None).await?.is_some())
    }

    fn at_branch(&self, branch: &str) -> String {
        self.at(&format!("branches/{}", encoded(branch)))
    }

    pub async fn pull(&self, number: i64) -> Result<Pull> {
        self.client.get(&self.at(&format!("pulls/{number}"))).await
    }

    /// The newest pull request from one of this repository's own branches, open or not.
    pub async fn pull_from(&self, branch: &str) -> Result<Option<Pull>> {
        let query = match self.kind() {
            ForgeKind::Github => {
                let head = format!("{}:{branch}", self.path.split('/').next().unwrap_or_default());
                format!("head={}", encoded(&head))
            }
            // It cannot filter by branch, and refuses a second pull request that this would miss.
            ForgeKind::Gitea => "sort=recentupdate&limit=50".to_owned(),
        };
        let path = self.at(&format!("pulls?state=all&{query}"));
        let pages: Vec<Vec<Pull>> = self.client.pages(&path, 2).await?;
        let is_it = |it: &Pull| it.head.branch == branch && it.is_from(self.path);
        Ok(pages.into_iter().flatten().filter(is_it).max_by_key(|pull| pull.number))
    }

    pub async fn open_pull(&self, new: &NewPull<'_>) -> Result<Pull> {
        let base = match new.base {
            Some(base) if self.has_branch(base).await? => base.to_owned(),
            _ => self.default_branch().await?,
        };
        let mut wish =
            json!({ "head": new.branch, "base": base, "title": new.title, "body": new.body });
        match self.kind() {
            ForgeKind::Github => wish["draft"] = new.draft.into(),
            ForgeKind::Gitea => wish["title"] = gitea_title(new.title, new.draft).into(),
        }
        self.client.call(Method::POST, &self.at("pulls"), Some(&wish)).await
    }

    pub async fn describe(&self, pull: &Pull, body: &str) -> Result<()> {
        self.edit(pull, json!({ "body": body })).await
    }

    pub async fn retitle(&self, pull: &Pull, title: &str) -> Result<()> {
        let title = gitea_title(title, pull.draft && self.kind() == ForgeKind::Gitea);
        self.edit(pull, json!({ "title": title })).await
    }

    pub async fn close(&self, pull: &Pull) -> Result<()> {
        self.edit(pull, json!({ "state": "closed" })).await
    }

    pub async fn set_draft(&self, pull: &Pull, draft: bool) -> Result<()> {
        if self.kind() == ForgeKind::Gitea {
            return self.edit(pull, json!({ "title": gitea_title(&pull.title, draft) })).await;
        }
        let verb =
            if draft { "convertPullRequestToDraft" } else { "markPullRequestReadyForReview" };
        let query = format!(
            "mutation($id: ID!) {{ {verb}(input: {{ pullRequestId: $id }}) {{ clientMutationId }} }}"
        );
        let request = json!({ "query": query, "variables": { "id": pull.node_id } });
        let answer: Value = self.client.call(Method::POST, "/graphql", Some(&request)).await?;
        match answer["errors"][0]["message"].as_str() {
            Some(why) => Err(Error::Upstream(format!("GitHub refused {verb}: {why}"))),
            None => Ok(()),
        }
    }

    async fn edit(&self, pull: &Pull, change: Value) -> Result<()> {
        let path = self.at(&format!("pulls/{}", pull.number));
        self.client.call::<Pull>(Method::PATCH, &path, Some(&change)).await.map(drop)
    }
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn gitea_title(title: &str, draft: bool) -> String {
    let plain = title.strip_prefix(GITEA_DRAFT).unwrap_or(title);
    format!("{}{plain}", if draft { GITEA_DRAFT } else { "" })
}
