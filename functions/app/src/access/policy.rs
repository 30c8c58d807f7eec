//! The one place where access is decided.

use reflex_schema::{Role, TokenScope};

use super::Principal;
use super::principal::Nature;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Ask who one is, or sign out.
    Identify,
    /// `reflex report` looks for its own among them.
    ListRepositories,
    Read,
    StartSession,
    /// Write to a session, cancel it or retry it.
    Steer,
    /// Decide on the plan of one's own session. Every other decision takes more.
    Decide,
    DecideOnOthersPlan,
    DecideOnLessons,
    /// Have the code of a fork run.
    Vouch,
    /// Make a share link to a session that has read a source which is not for everyone.
    ShareRestricted,
    ProposeSkill,
    /// Also on the hold-out, and on what curation suggests.
    DecideOnSkills,
    /// Promote a repository's rule, or decide on its part in a rollout.
    DecideOnRollouts,
    /// Approve or end a rollout, or exempt from it, under a policy that asks for this role.
    GovernRollouts(Role),
    /// Add, change or run a schedule.
    Schedule,
    ReportCatches,
    /// One's own tokens and linked accounts.
    ManageOwnTokens,
    ResetVisit,
    SignInAs(&'a str),
    /// Read counts for the whole workspace, which name nothing.
    Monitor,
    Administer,
    RunJobs,
}

impl Principal {
    /// `role` is theirs in the repository or session that the action is in.
    pub(super) fn permit(&self, action: Action, role: Role) -> Result<()> {
        use Action::*;
        use TokenScope::{Admin, Approve, Report, Work};

        let refuse = |why| Err(Error::Forbidden(why));
        // The least role, and the scopes of which a token needs one.
        let (least, scopes): (Role, &[TokenScope]) = match (self.nature, action) {
            (Nature::Runner, RunJobs) | (Nature::Visitor, ResetVisit) => return Ok(()),
            (Nature::Runner, _) => {
                return refuse("A runner's token only runs jobs. Use a member's token.");
            }
            (_, RunJobs) => {
                return refuse("Only a runner's token runs jobs. An admin can add a runner.");
            }
            (_, ListRepositories) if self.scopes.as_deref() == Some(&[TokenScope::Monitor]) => {
                return refuse(missing(&[TokenScope::Read]));
            }
            (_, Identify | ListRepositories) => return Ok(()),
            (_, Read) => (Role::Guest, &[TokenScope::Read, Work, Approve, Admin]),
            (_, StartSession | Steer) => (Role::Contributor, &[Work]),
            (_, Decide) => (Role::Contributor, &[Work, Approve]),
            (_, DecideOnOthersPlan) => (Role::Maintainer, &[Work, Approve]),
            (_, Vouch | ShareRestricted) => (Role::Maintainer, &[Work]),
            (_, DecideOnLessons) => (Role::Maintainer, &[Approve]),
            (Nature::Visitor, _) => {
                return refuse("The public demo leaves this out. Run Reflex yourself to try it.");
            }
            (_, ResetVisit) => {
                return refuse("Only a visitor of the public demo has a visit to reset.");
            }
            (_, ProposeSkill) => (Role::Contributor, &[Work]),
            (_, DecideOnSkills | DecideOnRollouts) => (Role::Maintainer, &[Approve]),
            (_, GovernRollouts(least)) => (least, &[Approve]),
            (_, Schedule) => (Role::Maintainer, &[Work]),
            (_, ReportCatches) => (Role::Contributor, &[Report]),
            (_, Monitor) => (Role::Admin, &[TokenScope::Monitor, Admin]),
            (_, Administer) => (Role::Admin, &[Admin]),
            (_, ManageOwnTokens | SignInAs(_)) if self.is_limited => {
                return refuse("A limited token cannot manage credentials. Sign in to do this.");
            }
            (_, SignInAs(member)) if member != self.id => (Role::Admin, &[]),
            (_, ManageOwnTokens | SignInAs(_)) => return Ok(()),
        };
        // An admin's token for some repositories administers nothing.
        let role = if least == Role::Admin { self.access.role } else { role };
        if role < least {
            return refuse(match (action, least) {
                (DecideOnLessons, _) => "Only a maintainer of the repository decides on lessons.",
                (DecideOnOthersPlan, _) => {
                    "Only whoever started the session, or a maintainer, decides on its plan."
                }
                (GovernRollouts(_), Role::Maintainer) => {
                    "This takes the maintainer role across the organization, not by a grant."
                }
                (ShareRestricted, _) => {
                    "The session has read a restricted source, so only a maintainer may share it."
                }
                (_, Role::Admin) => "Only an admin may do this.",
                (_, Role::Maintainer) => "This takes the maintainer role. An admin can grant it.",
                _ => "This takes the contributor role in the repository. An admin can grant it.",
            });
        }
        match &self.scopes {
            Some(held) if !held.iter().any(|scope| scopes.contains(scope)) => {
                refuse(missing(scopes))
            }
            _ => Ok(()),
        }
    }

    pub fn is_admin(&self) -> bool {
        self.permit(Action::Administer, self.access.role).is_ok()
    }
}

fn missing(scopes: &[TokenScope]) -> &'static str {
    match scopes.first() {
        Some(TokenScope::Read) => "This needs a token with the scope `read`.",
        Some(TokenScope::Report) => "This needs a token with the scope `report`.",
        Some(TokenScope::Work) => "This needs a token with the scope `work`.",
        Some(TokenScope::Approve) => "This needs a token with the scope `approve`.",
        Some(TokenScope::Monitor) => "This needs a token with the scope `monitor`.",
        Some(TokenScope::Admin) | None => "This needs a token with the scope `admin`.",
    }
}
