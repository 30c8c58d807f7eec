//! Sessions, and the approvals that they wait for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Correction, FalseAlarm, FileDiff, Lesson, Message, Phase, PlanApproval, PullCheck,
    RepositoryName, RuleChange, SkillChange, SkillReplay, Timestamp, Usage,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Learn,
    /// From a request to a verified branch.
    Build,
    /// Investigates one bug, and ends with an assessment.
    Triage,
    /// Answers a question about code, documents and tickets.
    Insights,
    /// Judges a change. Only findings that survive refutation count.
    Review,
    /// Looks for bugs in a browser, and files those that it can reproduce.
    Qa,
    /// A Build of the end-to-end tests that are missing.
    Coverage,
    /// The running application, changed in several threads.
    Studio,
    /// As a Studio, from a starter and with no way into the repository.
    Prototype,
    /// A new agent with the repository's memory, beside a control without it.
    Fresh,
    /// A request whose kind or repositories are not known yet. It becomes another kind.
    Route,
    /// A person's own change to a rule: new wording, level or scope, or its retirement.
    Revise,
    /// Fetches the files that a revision changed, for a person to correct. Lists leave it out.
    Read,
    /// Holds a pull request to its base's rules, and looks for corrections. Lists leave it out.
    Check,
    /// Writes an approved skill, or its retirement, to a branch.
    Skill,
    /// Previews an organization-wide rule in one repository, and writes it to a branch.
    Rollout,
    /// Two attempts at a past Build's request, with a skill and without it.
    Replay,
    /// Looks for rules and skills that should be revised or retired.
    Survey,
}

impl SessionKind {
    pub fn phases(self) -> &'static [Phase] {
        match self {
            Self::Learn => &[
                Phase::Capture,
                Phase::Generalize,
                Phase::WriteEval,
                Phase::FailsBefore,
                Phase::PassesAfter,
                Phase::HoldsElsewhere,
                Phase::BaselineKept,
                Phase::Remember,
            ],
            Self::Qa => &[
                Phase::Boot,
                Phase::Explore,
                Phase::Reproduce,
                Phase::Deduplicate,
                Phase::File,
                Phase::Report,
            ],
            Self::Build | Self::Coverage => &[
                Phase::Branch,
                Phase::Plan,
                Phase::Implement,
                Phase::Verify,
                Phase::Review,
                Phase::Prepare,
                Phase::Monitor,
            ],
            Self::Triage | Self::Insights => &[Phase::Gather, Phase::Investigate, Phase::Report],
            Self::Review => &[Phase::Gather, Phase::Rules, Phase::Review, Phase::Refute],
            Self::Fresh => &[Phase::ChooseTask, Phase::Control, Phase::WithMemory, Phase::Compare],
            Self::Studio | Self::Prototype => &[Phase::Boot, Phase::Implement],
            Self::Route => &[Phase::Route],
            Self::Revise => &[Phase::Revise, Phase::Remember],
            Self::Read => &[Phase::Read],
            Self::Skill => &[Phase::Remember, Phase::Monitor],
            Self::Rollout => &[Phase::Matches, Phase::Remember, Phase::Monitor],
            Self::Replay => &[Phase::FirstAttempt, Phase::SecondAttempt],
            Self::Survey => &[Phase::Survey, Phase::Contradictions],
            Self::Check => &[Phase::Rules, Phase::FindCorrections],
        }
    }

    /// Whether a person can write to a session of this kind, and so start it again.
    pub fn takes_messages(self) -> bool {
        matches!(self, Self::Build | Self::Coverage | Self::Route | Self::Triage | Self::Insights)
            || self.is_studio()
    }
}

/// What a session is asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Task {
    Learn {
        correction: Correction,
    },
    Build {
        request: Message,
        #[serde(default)]
        approve_plan: PlanApproval,
    },
    Triage {
        request: Message,
    },
    Insights {
        request: Message,
    },
    Review {
        /// What the change is for. Without `revision`, its first word is that.
        #[serde(default)]
        request: Message,
        /// A pull request, as `#12` or its address; or a branch, a tag or a commit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        revision: Option<String>,
        /// What a branch is meant for. The default branch, if absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
    },
    /// For this and the next, a request with no text means the whole application.
    Qa {
        request: Message,
    },
    Coverage {
        request: Message,
        #[serde(default)]
        approve_plan: PlanApproval,
    },
    Studio {
        /// It may be left out, to look at the application first.
        #[serde(default)]
        request: Message,
    },
    Prototype {
        request: Message,
    },
    Fresh {
        /// The revision that holds the memory, such as a lesson's branch. The default branch, if absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        memory: Option<String>,
        /// What both agents are asked to do. If absent, a model chooses a task that the rules bear on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        request: Option<String>,
    },
    Route {
        request: Message,
        #[serde(default)]
        approve_plan: PlanApproval,
        /// The person's own choice of kind, which leaves only the repositories to be found.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        into: Option<SessionKind>,
    },
    /// A Learn session that narrows a rule, so that it spares code that is right.
    FalseAlarm {
        rule: String,
        /// The revision that holds the rule. If absent, the server fills in the branch of a rule
        /// that is not yet merged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        memory: Option<String>,
        alarm: FalseAlarm,
    },
    Revise {
        rule: String,
        /// As for `false_alarm`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        memory: Option<String>,
        change: RuleChange,
    },
    Read {
        revision: String,
        /// What it is compared with. If absent, where it left the default branch; on that branch,
        /// its parent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
    },
    /// Only the server starts this.
    Check {
        check: PullCheck,
    },
    /// Brings the branch of the lessons' pull request up to date. Only the server starts this.
    TendLessons {
        /// The ids of the rules to take out of it.
        without: Vec<String>,
    },
    /// Only the server starts this, once a maintainer has decided.
    PublishSkill {
        change: SkillChange,
    },
    /// Reads a rule that is to be promoted. Only the server starts this. See `POST rollouts`.
    ReadRule {
        rule: String,
    },
    /// Only the server starts this. Each of its jobs carries what is wanted at that time.
    RollOut {},
    /// Only the server starts this. See `POST skills/{id}/replays`.
    ReplaySkill {
        replay: SkillReplay,
    },
    Survey {},
}

impl Task {
    pub fn kind(&self) -> SessionKind {
        match self {
            Self::Learn { .. } | Self::FalseAlarm { .. } => SessionKind::Learn,
            Self::Build { .. } => SessionKind::Build,
            Self::Triage { .. } => SessionKind::Triage,
            Self::Insights { .. } => SessionKind::Insights,
            Self::Review { .. } => SessionKind::Review,
            Self::Qa { .. } => SessionKind::Qa,
            Self::Coverage { .. } => SessionKind::Coverage,
            Self::Studio { .. } => SessionKind::Studio,
            Self::Prototype { .. } => SessionKind::Prototype,
            Self::Fresh { .. } => SessionKind::Fresh,
            Self::Route { .. } => SessionKind::Route,
            Self::Revise { .. } | Self::TendLessons { .. } => SessionKind::Revise,
            Self::Check { .. } => SessionKind::Check,
            Self::Read { .. } | Self::ReadRule { .. } => SessionKind::Read,
            Self::RollOut {} => SessionKind::Rollout,
            Self::PublishSkill { .. } => SessionKind::Skill,
            Self::ReplaySkill { .. } => SessionKind::Replay,
            Self::Survey {} => SessionKind::Survey,
        }
    }

    /// Whether it carries something that the server vouches for, so that nobody else may write it.
    pub fn is_servers_own(&self) -> bool {
        matches!(
            self,
            Self::Check { .. }
                | Self::TendLessons { .. }
                | Self::PublishSkill { .. }
                | Self::ReadRule { .. }
                | Self::RollOut {}
                | Self::ReplaySkill { .. }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// A registered repository's id or name. Without one, a request in words is routed first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// Further repositories that a `build`, `triage`, `insights` or `route` works on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_repositories: Vec<String>,
    /// The id of the session that this one follows, as a `fresh` follows a `learn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    pub task: Task,
}

impl NewSession {
    pub fn on(repository: &str, task: Task) -> Self {
        let repository = Some(repository.to_owned());
        Self { repository, other_repositories: Vec::new(), parent: None, task }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    pub kind: SessionKind,
    pub title: String,
    pub status: SessionStatus,
    /// How the session ended, once it has.
    pub summary: Option<String>,
    /// What it waits for, while it is `waiting`.
    pub waits_for: Option<ProposalKind>,
    /// The `seq` of the `approval_requested` event that it waits on.
    pub proposal_seq: Option<u32>,
    /// Whether it has been cancelled, and its runner has yet to stop.
    pub cancelling: bool,
    /// Null until the session is routed.
    pub repository_id: Option<String>,
    pub repository_name: Option<String>,
    pub other_repositories: Vec<RepositoryName>,
    /// The id of the session that it follows.
    pub parent: Option<String>,
    /// What it has pushed, at most one in each repository.
    pub branches: Vec<SessionBranch>,
    /// Whether one of its branches is a draft.
    pub draft: bool,
    pub usage: Usage,
    /// The name of whoever started it.
    pub created_by: String,
    pub created_by_id: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionBranch {
    pub repository_id: String,
    pub repository_name: String,
    pub branch: String,
    pub commit: String,
    pub draft: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Queued,
    Running,
    /// It waits for a human, and holds no runner.
    Waiting,
    /// It did its job. "Nothing to learn" ends here too.
    Completed,
    /// The proof did not hold.
    Refused,
    /// A human said no.
    Rejected,
    /// An error stopped it.
    Failed,
    /// A human stopped it.
    Cancelled,
}

impl SessionStatus {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }
}

/// What a human is asked to approve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proposal {
    Lessons {
        lessons: Vec<Lesson>,
        /// What approving every lesson unchanged would write.
        files: Vec<FileDiff>,
    },
    /// How a task would be done, in Markdown. Nothing has been written yet.
    Plan { plan: String },
    /// It is answered with a message, not a decision.
    Question { question: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalKind {
    Lessons,
    Plan,
    Question,
}

impl Proposal {
    pub fn kind(&self) -> ProposalKind {
        match self {
            Self::Lessons { .. } => ProposalKind::Lessons,
            Self::Plan { .. } => ProposalKind::Plan,
            Self::Question { .. } => ProposalKind::Question,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "snake_case", deny_unknown_fields)]
pub enum Decision {
    Approve {
        /// The lessons to keep. Absent means all of them, unchanged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lessons: Option<Vec<ApprovedLesson>>,
        /// The approver's own version of a plan. Absent means the proposed one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        plan: Option<String>,
    },
    Reject {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewDecision {
    /// The `seq` of the `approval_requested` event that this answers. It may be left out only for a
    /// session's first plan or lessons.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal_seq: Option<u32>,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovedLesson {
    pub id: String,
    /// The approver's own wording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
}

impl Decision {
    /// The proposed lessons that this decision keeps, in the approver's words.
    pub fn kept(&self, proposed: &[Lesson]) -> Vec<Lesson> {
        match self {
            Self::Reject { .. } => Vec::new(),
            Self::Approve { lessons: None, .. } => proposed.to_vec(),
            Self::Approve { lessons: Some(approved), .. } => proposed
                .iter()
                .filter_map(|lesson| {
                    let choice = approved.iter().find(|choice| choice.id == lesson.rule.id)?;
                    let mut lesson = lesson.clone();
                    if let Some(statement) = &choice.statement {
                        lesson.rule.statement = statement.trim().to_owned();
                    }
                    Some(lesson)
                })
                .collect(),
        }
    }
}
