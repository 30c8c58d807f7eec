//! GitHub and Gitea, as an admin connects them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ForgeKind {
    Github,
    Gitea,
}

impl ForgeKind {
    /// As in paths.
    pub fn id(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitea => "gitea",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Github => "GitHub",
            Self::Gitea => "Gitea",
        }
    }
}

/// Give either `token`, or `app_id` and `private_key`. No route returns a secret.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewForge {
    /// Where its pages are. For GitHub it defaults to `https://github.com`.
    pub url: Option<String>,
    pub token: Option<String>,
    pub app_id: Option<u32>,
    /// PEM, as GitHub gives it.
    pub private_key: Option<String>,
    /// For GitHub, `REFLEX_GITHUB_WEBHOOK_SECRET` takes its place if that is set.
    pub webhook_secret: Option<String>,
    /// What people write after `@`. It defaults to the App's or the token's account.
    pub handle: Option<String>,
    /// Whether runners get `token` for git. Unlike an App's, it is neither short-lived nor narrow.
    pub lend_token: bool,
}

/// What GitHub hands back when an App has been made from a manifest.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManifestCode {
    /// As in `NewForge`.
    #[serde(default)]
    pub url: Option<String>,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Forge {
    pub kind: ForgeKind,
    pub url: String,
    /// The account that Reflex writes as.
    pub login: String,
    pub handle: String,
    /// Null with a plain token.
    pub app_id: Option<u32>,
    /// Whether runners get a token for git from the server.
    pub lends_token: bool,
    /// The ids of the registered repositories whose source is on it.
    pub repositories: Vec<String>,
}

/// A registered repository as its forge has it now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ForgeRepository {
    /// `owner/name`.
    pub path: String,
    pub default_branch: String,
    /// If not, the right to push a branch is also the right to push to this one.
    pub protected: bool,
}

/// Something that the server has yet to send, or has given up on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailingEffect {
    pub id: String,
    /// What it is, such as `pull/SESSION/REPOSITORY`.
    pub key: String,
    pub error: String,
    /// Null once the server has given up.
    pub next_attempt_at: Option<Timestamp>,
}

const CLOSING_STEMS: [&str; 4] = ["clos", "fix", "resolv", "reopen"];
const ENDINGS: [&str; 6] = ["", "e", "s", "es", "ed", "ing"];

/// Turns "Fixes #7" into "Fixes the issue #7", on which no forge acts. For a model's words in a commit
/// or a pull request: which issues they close is for a human to say.
pub fn keep_issues_open(text: &str) -> String {
    let mut is_armed = false;
    let mut kept = String::with_capacity(text.len());
    let mut words = text.split_inclusive([' ', '\t', '\n', ':']).peekable();
    while let Some(word) = words.next() {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
        let is_noun = matches!(&*bare, "issue" | "issues");
        if is_armed && is_reference(word) {
            kept += "the issue ";
        } else if is_armed && is_noun && words.peek().is_some_and(|next| is_reference(next)) {
            kept += "the ";
        }
        if !bare.is_empty() {
            let last = bare.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            is_armed = CLOSING_STEMS
                .iter()
                .filter_map(|stem| last.strip_prefix(stem))
                .any(|ending| ENDINGS.contains(&ending));
        }
        kept += word;
    }
    kept
}

/// `#7`, `!7`, `GH-7`, `owner/name#7`, or the start of a URL.
fn is_reference(word: &str) -> bool {
    let has_number = word.contains(|c: char| c.is_ascii_digit());
    let word = word.to_ascii_lowercase();
    (has_number && (word.contains(['#', '!']) || word.contains("gh-")))
        || word.ends_with("http:")
        || word.ends_with("https:")
}

#[cfg(test)]
mod tests {
    use super::keep_issues_open;

    #[test]
    fn no_closing_word_stays_beside_a_reference() {
        for (text, expected) in [
            ("Fixes #7.", "Fixes the issue #7."),
            ("**CLOSES:**\n team/shop#12", "**CLOSES:**\n the issue team/shop#12"),
            ("done,resolved:GH-3", "done,resolved:the issue GH-3"),
            (
                "fix https://example.com/a/b/issues/1",
                "fix the issue https://example.com/a/b/issues/1",
            ),
            ("Closing issue #7", "Closing the issue #7"),
            ("Fixes 3 bugs; see #7, prefix #8", "Fixes 3 bugs; see #7, prefix #8"),
        ] {
            assert_eq!(keep_issues_open(text), expected);
            assert_eq!(keep_issues_open(expected), expected);
        }
    }
}
