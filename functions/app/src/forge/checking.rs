//! A pull request's Check sessions. It has one at a time, so a burst of pushes is no burst of jobs.

use reflex_schema::{Evidence, NewSession, Outcome, Phase, PullCheck, PullHead, Task, Timestamp};
use serde::{Deserialize, Serialize};

use super::corrections::Amended;
use super::heads::Head;
use super::verdict::Verdict;
use crate::access::hash;
use crate::db::{list, sql};
use crate::metrics::catches::Reporter;
use crate::outbox::{Attempt, Effect};
use crate::ports::Statement;
use crate::sessions::log;
use crate::{DAY_MS, Error, Result, sessions, text};

const MAX_PASSED_OVER: usize = 10;
const MAX_TEXT_CHARS: usize = 70_000;
const KEEP_MS: i64 = 90 * DAY_MS;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    /// The digest of all that the last check depended on.
    checked: String,
    running: Option<Running>,
    examined: Option<String>,
    /// The heads that it has had since, oldest first. A force push leaves no other trace of them.
    unexamined: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Running {
    session: String,
    pull: PullHead,
    may_run: bool,
}

pub async fn advance(head: &Head<'_>, attempt: &Attempt) -> Result<()> {
    #[derive(Deserialize)]
    struct Stored {
        progress: Progress,
        round: u32,
    }

    let (app, pull) = (head.remote.client.app, &head.pull);
    let query = sql!(
        r#"SELECT progress AS "progress:json", round FROM heads
           WHERE repository_id = ?1 AND number = ?2"#,
        head.repository.id,
        pull.number,
    );
    let Some(Stored { mut progress, round }) = app.first(query).await? else { return Ok(()) };
    let mut statements = vec![attempt.is_held()];
    if let Some(running) = progress.running.clone() {
        statements.extend(progress.collect(head, &running).await?);
    }
    progress.note(&pull.head.sha, head.is_foreign);
    statements.push(progress.save(head));
    app.batch(statements).await?;

    let text = format!("{}\n\n{}", pull.title, pull.body.as_deref().unwrap_or_default());
    let inputs = (&pull.head.sha, &pull.base.branch, &text, head.may_run(), round);
    let digest = hash(&list(&inputs));
    // A push that was merged at once may still hold a correction.
    let is_due =
        pull.is_open() || (pull.merged && head.may_run() && !progress.unexamined.is_empty());
    if is_due && progress.running.is_none() && progress.checked != digest {
        progress.checked = digest;
        progress.start(head, attempt, &text).await?;
    }
    Ok(())
}

impl Progress {
    /// Nobody has vouched for a foreign pull request's other heads.
    fn note(&mut self, commit: &str, is_foreign: bool) {
        if self.unexamined.last().or(self.examined.as_ref()).is_none_or(|last| last != commit) {
            let kept = if is_foreign { 0 } else { MAX_PASSED_OVER };
            self.unexamined.drain(..self.unexamined.len().saturating_sub(kept));
            self.unexamined.push(commit.to_owned());
        }
    }

    fn save(&self, head: &Head) -> Statement {
        let save = "UPDATE heads SET progress = ?3 WHERE repository_id = ?1 AND number = ?2";
        sql!(save, head.repository.id, head.pull.number, list(self))
    }

    async fn start(mut self, head: &Head<'_>, attempt: &Attempt, text: &str) -> Result<()> {
        let (app, may_run) = (head.remote.client.app, head.may_run());
        let check = PullCheck {
            text: text::shorten(text, MAX_TEXT_CHARS),
            may_run,
            base_was: head.pull.merge_base.clone().unwrap_or_else(|| head.pull.base.sha.clone()),
            examined: self.examined.clone(),
            passed_over: self.unexamined.split_last().map(|it| it.1.to_vec()).unwrap_or_default(),
        };
        let new = NewSession::on(&head.repository.id, Task::Check { check });
        let title = format!("Check of #{}: {}", head.pull.number, head.pull.title);
        let also = |id: &str| {
            self.running = Some(Running { session: id.to_owned(), pull: head.pinned(), may_run });
            vec![
                attempt.is_held(),
                head.attach(id),
                sessions::unlist(id, &title),
                self.save(head),
                Verdict::pending(head, id).post(&attempt.workspace, app.now()),
            ]
        };
        match sessions::start(app, &app.itself(&attempt.workspace), new, also).await {
            // The pull request has no verdict meanwhile, and so has not passed.
            Err(full @ Error::QueueFull(_)) => {
                Err(Error::RateLimited { message: full.to_string(), retry_seconds: 60 })
            }
            started => started.map(drop),
        }
    }

    /// The consequences of the running check, if it has ended.
    async fn collect(&mut self, head: &Head<'_>, running: &Running) -> Result<Vec<Statement>> {
        let (app, workspace) = (head.remote.client.app, &head.remote.client.forge.workspace);
        let session = app.session(workspace, &running.session).await?;
        if !session.status.is_final() {
            return Ok(Vec::new());
        }
        self.running = None;
        let reports = log::reports(app, &session.id).await?;
        let of = |phase| reports.iter().rfind(|report| report.phase == phase);
        let verdict = Verdict::of(head, &running.pull, &session, of(Phase::Rules), running.may_run);
        let mut statements = vec![verdict.post(workspace, app.now())];
        for evidence in of(Phase::Rules).into_iter().flat_map(|report| &report.evidence) {
            if let Evidence::Sightings { open, clean } = evidence {
                let (by, change) = (&app.itself(workspace), head.conversation().subject());
                let reporter = Reporter { by, repository: &head.repository.id, now: app.now() };
                statements.extend(reporter.on_change(&change, open, clean));
            }
        }

        let Some(search) = of(Phase::FindCorrections).filter(|it| it.outcome == Outcome::Passed)
        else {
            return Ok(statements);
        };
        if let Some(last) = self.unexamined.iter().position(|it| *it == running.pull.commit) {
            self.examined = self.unexamined.drain(..=last).next_back();
        }
        for evidence in &search.evidence {
            let Evidence::Amendments { amendments } = evidence else { continue };
            statements.extend(amendments.iter().map(|amendment| {
                let (at, before, after) =
                    (head.conversation(), &amendment.before, &amendment.after);
                let key = format!("amended/{}/{before}/{after}", at.subject());
                let (pull, amendment) = (running.pull.clone(), amendment.clone());
                let amended = Amended { at, pull, amendment, found_by: session.id.clone() };
                Effect::Amended(Box::new(amended)).once(workspace, &key, None, app.now())
            }));
        }
        Ok(statements)
    }
}

/// Deletes some of a repository's oldest Check sessions, if they have had their time. The newest
/// job stays, since SQLite would give its number to the next.
pub fn forget_old(repository: &str, now: Timestamp) -> Vec<Statement> {
    let delete = |(table, column, key): (&str, &str, &str)| {
        let delete = format!(
            "DELETE FROM {table} WHERE {column} IN (
                 SELECT {key} FROM (SELECT id, number, status, updated_at FROM sessions
                     WHERE repository_id = ?1 AND rule IS NULL AND kind = 'check'
                     ORDER BY number LIMIT 200)
                 WHERE updated_at < ?2 AND status NOT IN ('queued', 'running')
                   AND id IS NOT (SELECT session_id FROM jobs ORDER BY number DESC LIMIT 1)
                   AND NOT EXISTS (SELECT 1 FROM heads WHERE checking = id))"
        );
        sql!(delete, repository, now - KEEP_MS)
    };
    let parts = [
        ("events", "session_id", "id"),
        ("jobs", "session_id", "id"),
        ("share_links", "session_id", "id"),
        ("session_texts", "session_number", "number"),
        ("session_repositories", "session_number", "number"),
        ("sessions", "id", "id"),
    ];
    parts.into_iter().map(delete).collect()
}
