//! What a browser shows, the bugs that QA finds, and the issues that they become.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Image, Phase, Severity};

pub const MAX_ISSUE_TITLE_CHARS: usize = 200;
pub const MAX_ISSUE_BODY_CHARS: usize = 30_000;
pub const FINGERPRINT_CHARS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Screenshot {
    /// Names it within the session.
    pub id: String,
    pub phase: Phase,
    pub caption: String,
    pub image: Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SymptomKind {
    Console,
    Request,
    Accessibility,
    Layout,
    /// The page shows something that a model holds to be wrong.
    Content,
}

impl SymptomKind {
    /// It is part of every fingerprint, so it never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::Console => "console",
            Self::Request => "request",
            Self::Accessibility => "accessibility",
            Self::Layout => "layout",
            Self::Content => "content",
        }
    }
}

/// A suspected bug. Its first four fields are a model's words, and the rest the host's findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bug {
    pub title: String,
    pub severity: Severity,
    pub problem: String,
    pub suggested_fix: String,
    /// Null if it was not reproduced.
    pub reproduction: Option<Reproduction>,
    pub fate: BugFate,
}

/// What the host saw in a new sandbox and a new browser.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reproduction {
    /// The same for the same fault of the same repository, in any run.
    pub fingerprint: String,
    pub kind: SymptomKind,
    pub steps: Vec<String>,
    /// One line.
    pub observed: String,
    pub detail: String,
    pub console: Vec<String>,
    pub network: Vec<String>,
    /// The end of what the application printed.
    pub log: String,
    /// Hosts that the page asked for, and that the sandbox kept from it.
    pub unreachable: Vec<String>,
    /// The id of a `screenshot` event.
    pub screenshot: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum BugFate {
    Filed {
        issue: IssueLink,
    },
    /// An open issue has it already.
    Known {
        issue: IssueLink,
    },
    /// Its issue was closed without a fix.
    Declined {
        issue: IssueLink,
    },
    NotFiled {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IssueLink {
    /// Such as `SHOP-12` or `#12`.
    pub key: String,
    pub url: String,
}

/// `POST jobs/{id}/issues`, for the job's repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IssueQuery {
    pub lease: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OpenIssue {
    pub link: IssueLink,
    pub title: String,
    /// The start of its description.
    pub text: String,
    /// That of the bug, if Reflex filed it.
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewIssue {
    pub fingerprint: String,
    pub title: String,
    /// Markdown.
    pub body: String,
}

/// `POST jobs/{id}/file-issue`. Sending it again files nothing more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IssueRequest {
    pub lease: String,
    pub issue: NewIssue,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Filing {
    /// Null until the forge has answered.
    pub fate: Option<BugFate>,
}
