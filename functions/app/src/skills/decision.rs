//! What a maintainer decides about a skill. An approval names the exact text.

use axum::Json;
use reflex_schema::{
    MAX_STATEMENT_CHARS, SkillDecision, SkillDetail, SkillStatus, SkillSummary, SkillVersion,
    VersionState,
};

use super::{library, publishing};
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

pub async fn decide(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(decision): Input<SkillDecision>,
) -> Result<Json<SkillDetail>> {
    let member = &caller.may(Action::DecideOnSkills)?;
    // A repository's maintainers may have the organization's skill sent to it again.
    let is_resend = matches!(decision, SkillDecision::Resend { .. });
    let action = if is_resend { Action::Read } else { Action::DecideOnSkills };
    let skill = &library::find(&app, member, action, &id).await?;
    let decider = Decider { app: &app, member, skill };
    match decision {
        SkillDecision::Approve { digest, disclose } => decider.approve(&digest, disclose).await?,
        SkillDecision::Reject { digest } => decider.reject(&digest).await?,
        SkillDecision::Retire { reason } => decider.retire(&reason).await?,
        SkillDecision::Share { digest } => decider.share(&digest).await?,
        SkillDecision::Resend { repository } => decider.resend(&repository).await?,
    }
    app.wake_outbox();
    library::detail(&app, member, &id).await.map(Json)
}

struct Decider<'a> {
    app: &'a App,
    member: &'a Principal,
    skill: &'a SkillSummary,
}

fn conflict<T>(advice: &str) -> Result<T> {
    Err(Error::Conflict(advice.into()))
}

impl Decider<'_> {
    async fn approve(&self, digest: &str, disclose: bool) -> Result<()> {
        let Self { app, member, skill } = self;
        let version = library::version(app, member, skill, digest).await?;
        if skill.digest.as_ref() == Some(&version.digest) && skill.retired.is_none() {
            return conflict("This version is the approved one already.");
        } else if version.restricted && !disclose {
            return conflict(
                "This text was written from sources or repositories that not all of its readers \
                 may see. Check that it gives nothing away, then approve it with `disclose`.",
            );
        }
        let account = format!("{} approved version {}.", member.name, version.version);
        let adopt = sql!(
            "UPDATE skills SET digest = ?2, description = ?3, retired = NULL WHERE id = ?1",
            skill.id,
            version.digest,
            version.description,
        );
        let mut statements = vec![self.settle(&version, VersionState::Approved), adopt];
        statements.push(self.reject_drafts_of(&version));
        statements.extend(self.publish(&account));
        self.write("skill.approved", Some(&version), &account, statements).await
    }

    async fn reject(&self, digest: &str) -> Result<()> {
        let version = library::version(self.app, self.member, self.skill, digest).await?;
        if version.state != VersionState::Proposed {
            return conflict("This version does not wait for a decision.");
        }
        let statements = vec![self.settle(&version, VersionState::Rejected)];
        let detail = format!("Version {}.", version.version);
        self.write("skill.rejected", Some(&version), &detail, statements).await
    }

    async fn retire(&self, reason: &str) -> Result<()> {
        let reason = text::line("reason", reason, MAX_STATEMENT_CHARS)?;
        if !matches!(self.skill.status, SkillStatus::Approved | SkillStatus::InForce) {
            return conflict("Only a skill that is approved or in force can be retired.");
        }
        let account = format!("{} retired it: {reason}", self.member.name);
        let mut statements =
            vec![sql!("UPDATE skills SET retired = ?2 WHERE id = ?1", self.skill.id, reason)];
        statements.extend(self.publish(&account));
        self.write("skill.retired", None, &account, statements).await
    }

    async fn share(&self, digest: &str) -> Result<()> {
        let Self { app, member, skill } = self;
        member.may_everywhere(Action::DecideOnSkills)?;
        let version = library::version(app, member, skill, digest).await?;
        let namesake = sql!(
            "SELECT 1 FROM skills WHERE workspace_id = ?1 AND name = ?2 AND repository_id IS NULL",
            member.workspace,
            skill.name,
        );
        if skill.digest.as_ref() != Some(&version.digest) || skill.retired.is_some() {
            return conflict("Only a skill's approved text can be shared. Approve this one first.");
        } else if app.any(namesake).await? {
            return conflict("The organization has a skill of this name. Propose a version of it.");
        }
        let account =
            format!("{} shared version {} with the organization.", member.name, version.version);
        let mut statements = vec![
            sql!("UPDATE skills SET repository_id = NULL WHERE id = ?1", skill.id),
            self.settle(&version, VersionState::Approved),
        ];
        statements.extend(self.publish(&account));
        // Its own repository has been sent this text.
        statements.push(sql!(
            "UPDATE skill_publications SET decision = decision + 1 WHERE skill_id = ?1",
            skill.id
        ));
        self.write("skill.shared", Some(&version), &account, statements).await
    }

    async fn resend(&self, repository: &str) -> Result<()> {
        let Self { app, member, skill } = self;
        let repository = app.repository_for(member, Action::DecideOnSkills, repository).await?;
        if skill.repository_id.as_ref().is_some_and(|own| *own != repository.id) {
            return conflict("This skill is another repository's.");
        } else if skill.digest.is_none() && skill.retired.is_none() {
            return conflict("This skill has no approved version to send.");
        }
        let statements = vec![
            sql!(
                "UPDATE skill_publications SET decision = 0
                 WHERE skill_id = ?1 AND repository_id = ?2",
                skill.id,
                repository.id,
            ),
            publishing::ask(&member.workspace, &skill.id, app.now()),
        ];
        self.write("skill.resent", None, &format!("To {}.", repository.name), statements).await
    }

    /// An approved version is for all who see the skill.
    fn settle(&self, version: &SkillVersion, state: VersionState) -> Statement {
        sql!(
            "UPDATE skill_versions SET state = ?3, decided_by = ?4, decided_at = ?5,
                 written_for = iif(?3 = 'approved', (SELECT repository_id FROM skills WHERE id = ?1),
                                   written_for)
             WHERE skill_id = ?1 AND digest = ?2",
            self.skill.id,
            version.digest,
            state,
            self.member.id,
            self.app.now(),
        )
    }

    /// To approve an edit is to turn down the proposals that it was made from.
    fn reject_drafts_of(&self, version: &SkillVersion) -> Statement {
        sql!(
            "WITH RECURSIVE drafts (digest) AS (
                 SELECT ?2 UNION
                 SELECT edit_of FROM drafts JOIN skill_versions USING (digest) WHERE skill_id = ?1)
             UPDATE skill_versions SET state = 'rejected', decided_by = ?3, decided_at = ?4
             WHERE skill_id = ?1 AND state = 'proposed' AND digest IN drafts",
            self.skill.id,
            version.digest,
            self.member.id,
            self.app.now(),
        )
    }

    fn publish(&self, account: &str) -> [Statement; 2] {
        let id = &self.skill.id;
        [
            sql!(
                "UPDATE skills SET decisions = decisions + 1, account = ?2 WHERE id = ?1",
                id,
                account
            ),
            publishing::ask(&self.member.workspace, id, self.app.now()),
        ]
    }

    /// Runs the statements unless someone else has decided since the skill was read.
    async fn write(
        &self,
        action: &'static str,
        version: Option<&SkillVersion>,
        detail: &str,
        mut statements: Vec<Statement>,
    ) -> Result<()> {
        let Self { app, member, skill } = self;
        let (place, digest) = (skill.repository_name.as_deref(), version.map(|it| &*it.digest));
        let subject = format!("{} in {}", skill.name, place.unwrap_or("the organization"));
        let detail = format!("{detail} {}", digest.unwrap_or_default());
        statements.push(app.audit(member, action, &subject, detail.trim_end()));
        let is_unchanged = sql!(
            "EXISTS (SELECT 1 FROM skills
                     WHERE id = ?1 AND repository_id IS ?2 AND digest IS ?3 AND retired IS ?4)
             AND (SELECT state FROM skill_versions WHERE skill_id = ?1 AND digest = ?5) IS ?6",
            skill.id,
            skill.repository_id,
            skill.digest,
            skill.retired,
            digest,
            version.map(|it| it.state),
        );
        match app.batch_if(is_unchanged, statements).await? {
            true => Ok(()),
            false => conflict("Someone else has just decided on this skill. Look at it again."),
        }
    }
}
