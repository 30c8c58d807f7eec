//! Skills: instructions for a kind of work, in the Agent Skills format. A skill's `digest` is the
//! SHA-256 of its SKILL.md.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Measurement, SessionStatus, Timestamp, is_invisible, one_line};

pub const SKILLS_DIR: &str = ".agents/skills";
/// Other parts of Reflex write these, so the library leaves them alone.
pub const RESERVED_SKILLS: [&str; 2] = ["repository-conventions", "reflex-learn"];
/// These two are the specification's limits.
const MAX_NAME_CHARS: usize = 64;
pub const MAX_SKILL_DESCRIPTION_CHARS: usize = 1024;
/// About the 5,000 tokens that the specification advises.
const MAX_BODY_CHARS: usize = 16_000;

/// The parts of a SKILL.md.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillText {
    /// Lower-case letters, digits and single hyphens, such as `add-a-migration`.
    pub name: String,
    /// What it covers and when to read it, in a sentence or two.
    pub description: String,
    /// The instructions, in Markdown.
    pub body: String,
}

impl SkillText {
    /// Takes out what an approver could not see, or says what makes it no skill.
    pub fn tidied(self) -> Result<Self, String> {
        let visible = |text: &str| text.replace("\r\n", "\n").replace(is_invisible, "");
        let name = visible(&self.name).trim().to_owned();
        let description = one_line(&visible(&self.description));
        let body = visible(&self.body).trim_start_matches('\n').trim_end().to_owned();
        if !is_skill_name(&name) {
            return Err(format!(
                "`name` must be 1 to {MAX_NAME_CHARS} lower-case letters, digits and single \
                 hyphens, such as add-a-migration."
            ));
        } else if RESERVED_SKILLS.contains(&&*name) {
            return Err(format!("Reflex writes the skill {name} itself. Choose another `name`."));
        }
        for (field, text, most) in [
            ("description", &description, MAX_SKILL_DESCRIPTION_CHARS),
            ("body", &body, MAX_BODY_CHARS),
        ] {
            if !(1..=most).contains(&text.chars().count()) {
                return Err(format!("`{field}` must have 1 to {most} characters."));
            }
        }
        Ok(Self { name, description, body })
    }

    /// The SKILL.md. Approvals name its digest, so this form never changes.
    pub fn file(&self) -> String {
        // A JSON string is a YAML one. Some readers end the front matter at any three hyphens.
        let quoted = |text: &str| Value::from(text).to_string().replace("--", "-\\x2d");
        let (name, description) = (quoted(&self.name), quoted(&self.description));
        format!("---\nname: {name}\ndescription: {description}\n---\n\n{}\n", self.body)
    }
}

pub fn is_skill_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
    };
    name.len() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}

/// A skill that a runner found on a default branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FoundSkill {
    pub name: String,
    pub description: String,
    pub digest: String,
}

/// What a runner is to write to a repository, on a branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillChange {
    pub name: String,
    /// The approved SKILL.md. Without one, the skill's folder is removed.
    pub file: Option<String>,
    /// The digests of the skill's approved versions, to tell them from a text written by hand.
    pub known: Vec<String>,
    /// Whether a skill of this name that was written by hand stays as it is.
    pub yields: bool,
    /// Who decided, and what.
    pub account: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkillStatus {
    /// No version has been approved, and one waits.
    Proposed,
    /// Every version was turned down.
    Rejected,
    /// No default branch holds it.
    Approved,
    /// A default branch holds it, so agents load it there.
    InForce,
    /// It has been retired, and a default branch still holds it.
    Retiring,
    Retired,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillQuery {
    /// A repository's id or name. The organization's skills are listed with its own.
    pub repository: Option<String>,
    pub status: Option<SkillStatus>,
    /// Only those with a version that waits for a decision.
    pub waiting: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillPage {
    pub skills: Vec<SkillSummary>,
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillSummary {
    pub id: String,
    pub name: String,
    pub description: String,
    pub status: SkillStatus,
    /// These two are null for a skill of the whole organization.
    pub repository_id: Option<String>,
    pub repository_name: Option<String>,
    /// That of the version last approved. Null if there is none, as for a skill written in git.
    pub digest: Option<String>,
    /// How many versions wait for a decision.
    pub waiting: u32,
    /// Why it was retired.
    pub retired: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SkillDetail {
    #[serde(flatten)]
    pub summary: SkillSummary,
    /// The 50 newest, newest first, and the one last approved.
    pub versions: Vec<SkillVersion>,
    pub repositories: Vec<SkillPlace>,
    /// One for each text that has been tried, the one last tried first.
    pub measurements: Vec<Measurement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillVersion {
    /// Counts from 1.
    pub version: u32,
    pub digest: String,
    pub description: String,
    pub body: String,
    /// The SKILL.md, as it would be committed.
    pub file: String,
    pub state: VersionState,
    /// The session whose agent wrote it, or wrote the text that it is an edit of.
    pub session_id: Option<String>,
    /// Whether an agent wrote this very text.
    pub by_agent: bool,
    /// Who wrote it, or started the agent's session.
    pub proposed_by: String,
    pub proposed_at: Timestamp,
    pub decided_by: Option<String>,
    pub decided_at: Option<Timestamp>,
    /// Whether approving shows it to people who may not see what it was written from.
    pub restricted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VersionState {
    Proposed,
    Approved,
    Rejected,
}

/// A skill in one of the repositories that it is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillPlace {
    pub repository_id: String,
    pub repository_name: String,
    /// What the default branch held when a runner last read it.
    pub digest: Option<String>,
    /// The rest is about the session that last wrote the skill to a branch there.
    pub session_id: Option<String>,
    pub session_status: Option<SessionStatus>,
    pub session_summary: Option<String>,
    pub pull_url: Option<String>,
    /// What was last seen of that pull request, in a line.
    pub pull_note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSkill {
    /// A repository's id or name. Without one, the skill is the organization's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    pub name: String,
    pub description: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSkillVersion {
    pub description: String,
    pub body: String,
    /// The digest of the version that was edited. Until this one is approved, it is shown only to
    /// those who see that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit_of: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum SkillDecision {
    /// Makes this text the skill's, and writes it to a branch in each of its repositories.
    Approve {
        digest: String,
        /// It must be true for a `restricted` version.
        #[serde(default)]
        disclose: bool,
    },
    Reject {
        digest: String,
    },
    Retire {
        reason: String,
    },
    /// Makes a repository's skill the organization's. `digest` is that of its approved text.
    Share {
        digest: String,
    },
    /// Writes the last approval or retirement to a new branch in one repository.
    Resend {
        repository: String,
    },
}
