//! A Review session is one round on its subject: a pull request or a branch. Only the latest
//! round's result counts, so two that overlap cannot both report the same fault.

use axum::Json;
use reflex_schema::{
    Criterion, EarlierFinding, EventBody, Evidence, PullHead, RepositoryName, Review, ReviewRounds,
    Task, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::access::{Action, Caller, Principal};
use crate::db::{decode, list, sql};
use crate::ports::Statement;
use crate::web::Path;
use crate::{App, Result, forge, outbox, text};

const MAX_NEW_FINDINGS: usize = 240;
const MAX_FOLLOWED_FINDINGS: u32 = 1000;
const MAX_ROUNDS_LISTED: u32 = 200;
const MAX_GAPS: usize = 10;

/// The repository and the subject of the round whose session is `?1`.
pub const OF_ROUND: &str = "(repository_id, subject) =
    (SELECT repository_id, subject FROM review_rounds WHERE session_id = ?1)";
const IS_LATEST: &str = "number = (SELECT max(number) FROM review_rounds AS other
    WHERE other.repository_id = review_rounds.repository_id AND other.subject = review_rounds.subject)";

/// A round's result, as far as anyone may read it.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub headline: String,
    pub is_clean: bool,
    pub gaps: Vec<String>,
    pub criteria: Vec<Criterion>,
}

/// What makes a new session a round.
pub struct Opening {
    repository: String,
    subject: String,
    pull: Option<PullHead>,
    leave: Vec<Statement>,
}

/// The number in `#12`, `12`, `!12`, `owner/name#12`, or a pull request's address.
pub fn pull_number(name: &str) -> Option<i64> {
    let in_address = name.split_once("/pull/").or(name.split_once("/pulls/"));
    let digits = match in_address.filter(|_| name.contains("://")) {
        Some((_, rest)) => rest.split(['/', '#', '?']).next()?,
        None if name.contains('#') => name.rsplit('#').next()?,
        // A longer number may be a commit.
        None => Some(name.trim_start_matches('!')).filter(|digits| digits.len() < 7)?,
    };
    digits.parse::<u32>().ok().filter(|&number| number > 0).map(i64::from)
}

impl App {
    /// If `task` is a review of a pull request, this pins its commit and adds its description.
    pub(crate) async fn open_round(
        &self,
        member: &Principal,
        repositories: &[RepositoryName],
        task: &mut Task,
    ) -> Result<Option<Opening>> {
        let Task::Review { request, revision: Some(revision), .. } = task else { return Ok(None) };
        let (repository, mut pull, mut leave) = (repositories[0].id.clone(), None, Vec::new());
        if let Some(number) = pull_number(revision) {
            let asked =
                forge::review::Asked { member, name: revision, number, words: &request.text };
            let read = asked.read(self, &repository).await?;
            (request.text, pull, leave) = (read.intent, Some(read.pull), read.leave);
            *revision = format!("#{number}");
        }
        Ok(Some(Opening { repository, subject: revision.clone(), pull, leave }))
    }

    /// What the rounds before this session's have found, and that is not fixed.
    pub(crate) async fn earlier_findings(
        &self,
        session: &str,
        task: &Task,
    ) -> Result<Vec<EarlierFinding>> {
        if !matches!(task, Task::Review { .. }) {
            return Ok(Vec::new());
        }
        let query = format!(
            r#"SELECT finding AS "finding:json", commit_id AS "commit",
                      state = 'dismissed' AS "dismissed:bool"
               FROM findings WHERE {OF_ROUND} AND state != 'fixed' ORDER BY number LIMIT ?2"#
        );
        self.all(sql!(query, session, MAX_FOLLOWED_FINDINGS)).await
    }
}

impl Opening {
    pub fn statements(self, session: &str, at: Timestamp) -> Vec<Statement> {
        let round = sql!(
            "INSERT INTO review_rounds (workspace_id, session_id, repository_id, subject, pull, commit_id)
             SELECT workspace_id, id, ?2, ?3, ?4, ?5 FROM sessions WHERE id = ?1",
            session,
            self.repository,
            self.subject,
            self.pull.as_ref().map(|pull| pull.number),
            self.pull.as_ref().map(|pull| &pull.commit),
        );
        let attach = self.pull.map(|pull| forge::attach(session, &pull));
        self.leave.into_iter().chain(attach).chain([round, tend(session, at)]).collect()
    }
}

/// Has the pull request that `session` reviews brought up to date, if it reviews one.
pub fn tend(session: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(
        "SELECT workspace_id, 'review/' || repository_id || '/' || pull,
                json_object('kind', 'review', 'repository', repository_id, 'pull', pull), ?2
         FROM review_rounds WHERE session_id = ?1 AND pull IS NOT NULL",
        session,
        at,
    ))
}

/// These join the batch of `events`. They do nothing in a session that is no round, such as a Build.
pub fn record(session: &str, events: &[EventBody], at: Timestamp) -> Vec<Statement> {
    let evidence = events.iter().flat_map(EventBody::evidence);
    let reviews = evidence.filter_map(|it| match it {
        Evidence::Review(review) => Some(review),
        _ => None,
    });
    reviews.flat_map(|review| take_in(session, review, at)).collect()
}

fn take_in(session: &str, review: &Review, at: Timestamp) -> [Statement; 5] {
    let summary = Summary {
        headline: review.headline(),
        is_clean: review.is_clean(),
        gaps: review.gaps.iter().take(MAX_GAPS).cloned().collect(),
        criteria: if review.confidential { Vec::new() } else { review.criteria.clone() },
    };
    let found: Vec<_> = review.survivors().take(MAX_NEW_FINDINGS).collect();
    let fixed: Vec<_> = review.fixed.iter().map(|finding| &finding.id).collect();
    let moved = review.open.iter().filter(|finding| finding.line.is_some());
    let moved: Vec<_> = moved.map(|it| (&it.id, &it.path, it.line)).collect();
    let commit = text::shorten(&review.commit, 64);
    let round = format!("review_rounds WHERE session_id = ?1 AND {IS_LATEST}");
    // A branch that goes back to a commit brings back its findings, ids and all.
    let add = format!(
        "INSERT INTO findings (workspace_id, repository_id, subject, id, session_id, commit_id, finding)
         SELECT workspace_id, repository_id, subject, value ->> 'id', ?1, ?2, value
         FROM json_each(?3), {round}
         ON CONFLICT (repository_id, subject, id) DO UPDATE
         SET state = 'open', fixed_in = NULL, session_id = ?1, finding = excluded.finding,
             shown = iif(comment_id IS NULL, NULL, shown)
         WHERE state = 'fixed'"
    );
    let close = format!(
        "UPDATE findings SET state = 'fixed', fixed_in = ?2
         WHERE (repository_id, subject) = (SELECT repository_id, subject FROM {round})
           AND state = 'open' AND id IN (SELECT value FROM json_each(?3))"
    );
    let follow = format!(
        "UPDATE findings SET finding = json_set(finding, '$.path', value ->> 1, '$.line', value ->> 2)
         FROM json_each(?2) AS moved
         WHERE (repository_id, subject) = (SELECT repository_id, subject FROM {round})
           AND findings.id = value ->> 0 AND shown IS NOT NULL"
    );
    let note = format!(
        "UPDATE review_rounds SET summary = ?2, results = results + 1
         WHERE session_id = ?1 AND {IS_LATEST}"
    );
    [
        sql!(add, session, commit, list(&found)),
        sql!(close, session, commit, list(&fixed)),
        sql!(follow, session, list(&moved)),
        sql!(note, session, list(&summary)),
        tend(session, at),
    ]
}

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<ReviewRounds>> {
    app.session_for(&caller.may(Action::Read)?, Action::Read, &id).await?;
    let rounds = format!(
        "SELECT session_id, summary ->> 'headline' AS headline,
                (SELECT created_at FROM sessions WHERE id = session_id) AS at
         FROM review_rounds WHERE {OF_ROUND} ORDER BY number DESC LIMIT ?2"
    );
    let findings = format!(
        "SELECT id, state, dismissed_by, note, url, fix_session, learn_session
         FROM findings WHERE {OF_ROUND} ORDER BY number DESC LIMIT ?2"
    );
    let queries = [sql!(rounds, id, MAX_ROUNDS_LISTED), sql!(findings, id, MAX_FOLLOWED_FINDINGS)];
    let [mut rounds, findings] = app.each(queries).await?;
    rounds.reverse();
    Ok(Json(ReviewRounds { rounds: decode(rounds)?, findings: decode(findings)? }))
}

#[cfg(test)]
mod tests {
    use super::pull_number;

    #[test]
    fn a_pull_request_is_named_as_people_name_it() {
        for name in ["#12", "12", "!12", "team/shop#12", "https://example.com/a/b/pull/12/files#r7"]
        {
            assert_eq!(pull_number(name), Some(12), "{name}");
        }
        for name in ["fix-12", "1234567", "#0", "#", "refs/pull/12/head"] {
            assert_eq!(pull_number(name), None, "{name}");
        }
    }
}
