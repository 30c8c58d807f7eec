//! From a finding to its fix, and from a merged fix to the learner.

use reflex_schema::{
    Correction, FindingState, NewSession, PullHead, Session, SessionKind, Task, Versions,
};
use serde::Deserialize;

use super::start::leave;
use super::wording;
use crate::access::Principal;
use crate::db::{only, require, sql};
use crate::forge::heads::Head;
use crate::forge::{corrections, delivery};
use crate::outbox::Attempt;
use crate::ports::Statement;
use crate::reviews::findings::Tracked;
use crate::reviews::rounds::tend;
use crate::{App, Error, Result, sessions};

/// Reflex pushes only to its own branches, so the fix is a pull request against the reviewed one.
/// Where that is Reflex's own, its session goes on instead.
pub async fn fix(
    app: &App,
    member: &Principal,
    tracked: &Tracked,
    words: &str,
    also: impl FnOnce(&str) -> Vec<Statement>,
) -> Result<Session> {
    let refuse = |why: &str| Err(Error::Conflict(why.into()));
    let repository = app.repository(&member.workspace, &tracked.repository_id).await?;
    let link = app.link(&member.workspace, &repository).await?;
    let (Some(number), Some(link)) = (tracked.pull, link) else {
        return refuse(
            "A fix needs a pull request on a connected forge. Open one, and review that.",
        );
    };
    if tracked.state != FindingState::Open {
        return refuse("That finding is no longer open.");
    }
    if let Some(earlier) = &tracked.fix_session
        && !app.session(&member.workspace, earlier).await?.status.is_final()
    {
        return refuse("A session is fixing that already. Write to it, or cancel it.");
    }
    let remote = link.open(app).await?;
    let head = Head::read(&remote, &repository, number).await?;
    if !head.pull.is_open() {
        return refuse("Its pull request is closed.");
    }
    let leave = leave(&head, member, words)?;
    let request = wording::request_to_fix(&tracked.finding, words).into();
    let claim = |session: &str| {
        let (finding, was) = (tracked.number, &tracked.fix_session);
        // The first of two people who ask at once wins.
        let is_free = "(SELECT fix_session FROM findings WHERE number = ?1) IS ?2";
        let note = "UPDATE findings SET fix_session = ?2, fix_from = ?3 WHERE number = ?1";
        let own = vec![
            require(sql!(is_free, finding, was)),
            sql!(note, finding, session, head.pull.head.sha),
        ];
        [own, leave, also(session)].concat()
    };
    if let Some(owner) = delivery::session_of(app, &head.conversation()).await? {
        sessions::say(app, member, &owner, request, &claim(&owner)).await?;
        return app.session(&member.workspace, &owner).await;
    }
    let new = NewSession::on(&repository.id, Task::asked(Some(SessionKind::Build), request));
    sessions::start(app, member, new, |id| [claim(id), vec![head.attach(id)]].concat()).await
}

/// Merging a fix accepts it. Its finding is closed, and the learner is offered both versions.
pub(super) async fn accept(head: &Head<'_>, attempt: &Attempt) -> Result<()> {
    #[derive(Deserialize)]
    struct Round {
        pull: PullHead,
    }

    let (app, after) = (head.remote.client.app, &head.pull.head.sha);
    let Some(session) = delivery::session_of(app, &head.conversation()).await? else {
        return Ok(());
    };
    let due = "fix_session = ?1 AND fix_from IS NOT NULL AND state != 'dismissed'";
    for tracked in app.all::<Tracked>(sql!(Tracked::select(due), session)).await? {
        let Some(before) = tracked.fix_from.filter(|before| before != after) else { continue };
        let settle = |lesson: Option<&str>| {
            let close = sql!(
                "UPDATE findings SET state = 'fixed', fixed_in = coalesce(fixed_in, ?2),
                                     fix_from = NULL, learn_session = ?3
                 WHERE number = ?1",
                tracked.number,
                after,
                lesson,
            );
            vec![attempt.is_held(), close, tend(&tracked.session_id, app.now())]
        };
        // What a rule has found has been learned.
        if tracked.finding.rule.is_some() {
            app.batch(settle(None)).await?;
            continue;
        }
        let query =
            sql!(r#"SELECT pull AS "pull:json" FROM sessions WHERE id = ?1"#, tracked.session_id);
        let Round { pull } = only(app.batch(vec![query]).await?)?;
        let versions = Versions::Revisions { base: None, before, after: after.clone() };
        let correction = Correction { versions, words: Some(tracked.finding.problem.clone()) };
        let new = NewSession::on(&tracked.repository_id, Task::Learn { correction });
        corrections::teach(app, &attempt.workspace, new, &pull, |id| settle(Some(id))).await?;
    }
    Ok(())
}
