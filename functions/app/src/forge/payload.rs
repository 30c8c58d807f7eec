//! The parts of a forge's JSON that Reflex reads. GitHub and Gitea agree on these.

use reflex_schema::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Id {
    pub id: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub id: i64,
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl Account {
    /// Gitea's own accounts, such as that of its Actions, have negative ids.
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot") || self.id < 0
    }
}

#[derive(Deserialize)]
pub struct Repo {
    pub full_name: String,
    pub default_branch: Option<String>,
}

/// An issue, or a pull request as far as it is one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Issue {
    pub number: i64,
    pub user: Option<Account>,
    pub title: Option<String>,
    pub body: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    /// Present on an issue that is a pull request.
    #[serde(skip_serializing)]
    pub pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: i64,
    pub body: Option<String>,
    /// Null if the account has been deleted.
    pub user: Option<Account>,
    pub created_at: String,
    pub updated_at: String,
    /// These three are a review comment's.
    pub in_reply_to_id: Option<i64>,
    pub path: Option<String>,
    pub diff_hunk: Option<String>,
    pub html_url: Option<String>,
}

impl Comment {
    /// The first comment of its review thread.
    pub fn root(&self) -> i64 {
        self.in_reply_to_id.unwrap_or(self.id)
    }

    pub fn at(&self) -> Timestamp {
        super::time(&self.created_at).unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn is_unchanged_since(&self, at: Timestamp) -> bool {
        super::time(&self.updated_at).is_some_and(|updated| updated <= at)
    }
}
