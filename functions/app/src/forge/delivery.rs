//! From a session's delivery to its pull request. Webhooks only hint that it is time to look: each
//! look reads the forge's present state, so a lost, repeated or late one does no harm.

use reflex_schema::{
    EventBody, Evidence, ForgeKind, Outcome, PullHead, Repository, Session, SessionKind, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::markup::{OWN, defuse, defuse_title};
use super::pulls::{NewPull, Pull};
use super::{Connection, Conversation, Remote, monitor};
use crate::access::hash;
use crate::db::{decode, list, sql};
use crate::outbox::{self, Again, Attempt};
use crate::ports::Statement;
use crate::{App, Result, repositories, rollouts, skills, text, threads};

/// GitHub takes 65,536, and people add to it.
const MAX_DESCRIPTION_CHARS: usize = 30_000;
const MAX_TITLE_CHARS: usize = 200;
/// A forge takes a moment to find conflicts, and a busy branch moves often.
const AFTER_BASE_MS: i64 = 3000;

/// What the session last delivered.
#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub branch: String,
    pub commit: String,
    title: String,
    description: String,
    pub draft: bool,
    pub ci_decides: bool,
    pub at: Timestamp,
}

/// What has been seen of the pull request, and done about it. Only its own effect writes this.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub number: Option<i64>,
    pub url: String,
    pub head: String,
    pub closed_at: Option<Timestamp>,
    /// The number of the session's last closed pull request here.
    previous: i64,
    /// The digest of the delivery that the pull request shows.
    shown: String,
    /// Whether it is a draft by Reflex's doing. One that a human made a draft stays one.
    pub flagged: bool,
    /// Whether Reflex has closed it. One that a human reopens stays open.
    withdrawn: bool,
    pub monitor: monitor::Memory,
    pub outcome: Option<Outcome>,
    pub note: Option<String>,
}

/// A session's pull request in one repository.
#[derive(Deserialize)]
pub struct Tended {
    pub session_id: String,
    pub repository_id: String,
    pub wanted: Wanted,
    pub seen: Seen,
    /// When someone last asked the session for work.
    asked_at: Timestamp,
    /// The pull request that the session works on, if another's.
    builds_on: Option<PullHead>,
}

#[derive(Serialize, Deserialize)]
pub struct PullStatus {
    /// `owner/name`.
    pub path: String,
    pub number: i64,
    pub url: String,
    /// These two are what the monitor last found. The note is one line.
    pub outcome: Option<Outcome>,
    pub note: Option<String>,
}

impl PullStatus {
    pub fn query(session: &str) -> Statement {
        sql!(
            "SELECT path, number, seen ->> 'url' AS url, seen ->> 'outcome' AS outcome,
                    seen ->> 'note' AS note
             FROM pulls WHERE session_id = ?1 AND number IS NOT NULL ORDER BY path",
            session,
        )
    }
}

/// What has changed in a repository.
pub enum Hint<'a> {
    Pull(i64),
    Commit(&'a str),
    Base,
    /// The forge answers, so what was delivered since this time and is not yet open may open now.
    Unopened(Timestamp),
}

pub fn look_at_pulls(forge: ForgeKind, path: &str, hint: Hint, now: Timestamp) -> Statement {
    let here = |condition| look(&format!("forge = ?2 AND path = ?3 AND {condition}"));
    outbox::coalesced(match hint {
        Hint::Pull(number) => sql!(here("number = ?4"), now, forge, path, number),
        Hint::Commit(commit) => {
            let at_commit = here("is_open AND ?4 IN (wanted ->> 'commit', seen ->> 'head')");
            sql!(at_commit, now, forge, path, commit)
        }
        Hint::Unopened(since) => {
            sql!(here("number IS NULL AND wanted ->> 'at' > ?4"), now, forge, path, since)
        }
        Hint::Base => sql!(here("is_open"), now + AFTER_BASE_MS, forge, path),
    })
}

pub fn look_at_pulls_of(session: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(look("session_id = ?2"), at, session))
}

fn look(condition: &str) -> String {
    format!(
        "SELECT workspace_id, 'pull/' || session_id || '/' || repository_id,
                json_object('kind', 'pull', 'session', session_id, 'repository', repository_id), ?1
         FROM pulls WHERE {condition}"
    )
}

/// The session whose pull request this is.
pub async fn session_of(app: &App, conversation: &Conversation) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Owner {
        session_id: String,
    }

    let Conversation { forge, path, number, .. } = conversation;
    let query = "SELECT session_id FROM pulls WHERE forge = ?1 AND path = ?2 AND number = ?3";
    Ok(app.first::<Owner>(sql!(query, forge, path, number)).await?.map(|it| it.session_id))
}

impl App {
    /// The statements that give each delivery among `events` a pull request, if it is on a forge.
    pub(crate) async fn ask_for_pulls(
        &self,
        workspace: &str,
        session: &str,
        events: &[EventBody],
    ) -> Result<Vec<Statement>> {
        let evidence = events.iter().flat_map(EventBody::evidence);
        let deliveries: Vec<_> = evidence
            .filter_map(
                |it| if let Evidence::Delivery(delivery) = it { Some(delivery) } else { None },
            )
            .collect();
        if deliveries.is_empty() {
            return Ok(Vec::new());
        }
        let own = repositories::of_session(session);
        let [forges, repositories] = self.each([Connection::all(workspace), own]).await?;
        let forges: Vec<Connection> = decode(forges)?;
        let mut statements = Vec::new();
        for repository in decode::<Repository>(repositories)? {
            let delivery = deliveries.iter().rfind(|it| it.repository == repository.name);
            let link = forges.iter().find_map(|it| Some((it.kind, it.path_of(&repository)?)));
            let Some((delivery, (forge, path))) = delivery.zip(link) else { continue };
            if !delivery.branch.starts_with("reflex/") {
                continue;
            }
            let wanted = Wanted {
                branch: text::shorten(&delivery.branch, 255),
                commit: text::shorten(&delivery.commit, 255),
                title: text::shorten(&delivery.title, MAX_TITLE_CHARS),
                description: text::shorten(&delivery.description, MAX_DESCRIPTION_CHARS),
                draft: !delivery.draft_reasons.is_empty(),
                ci_decides: delivery.ci_decides,
                at: self.now(),
            };
            statements.push(sql!(
                "INSERT INTO pulls (session_id, repository_id, workspace_id, forge, path, wanted)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET wanted = ?6",
                session,
                repository.id,
                workspace,
                forge,
                path,
                list(&wanted),
            ));
        }
        if !statements.is_empty() {
            statements.push(look_at_pulls_of(session, self.now()));
        }
        Ok(statements)
    }
}

pub async fn tend_pull(
    app: &App,
    attempt: &Attempt,
    session: &str,
    repository: &str,
) -> Result<Again> {
    let query = sql!(
        r#"SELECT session_id, repository_id, wanted AS "wanted:json", seen AS "seen:json",
                  (SELECT max(created_at) FROM jobs WHERE session_id = ?1) AS asked_at,
                  (SELECT pull FROM sessions WHERE id = ?1) AS "builds_on:json"
           FROM pulls WHERE session_id = ?1 AND repository_id = ?2"#,
        session,
        repository,
    );
    // In this order, so that a session that is seen to have ended is seen with its last delivery.
    let session = app.session(&attempt.workspace, session).await?;
    let Some::<Tended>(mut tended) = app.first(query).await? else { return Ok(None) };
    let repository = app.repository(&attempt.workspace, repository).await?;
    let Some(link) = app.link(&attempt.workspace, &repository).await? else { return Ok(None) };
    let remote = link.open(app).await?;

    let before = list(&tended.seen);
    let mut pull = tended.find_or_open(&remote, &session).await?;
    if session.kind == SessionKind::Rollout
        && pull.is_open()
        && !tended.seen.withdrawn
        && rollouts::tracking::lacks_nothing(app, &session.id).await?
    {
        remote.close(&pull).await?;
        (pull, tended.seen.withdrawn) = (remote.pull(pull.number).await?, true);
    }
    if pull.is_open() {
        tended.show(&remote, &session, &mut pull).await?;
    }
    let seen = &mut tended.seen;
    if session.kind == SessionKind::Skill && pull.merged && seen.closed_at.is_none() {
        skills::publishing::notice_merge(app, &attempt.workspace, &repository.id).await?;
    }
    seen.closed_at = pull.closed_at(seen.closed_at.unwrap_or(app.now()));
    (seen.number, seen.url, seen.head) =
        (Some(pull.number), pull.html_url.clone(), pull.head.sha.clone());
    if list(seen) != before {
        app.batch(tended.save(attempt, &link.path, app.now())).await?;
    }
    if session.kind == SessionKind::Rollout
        && let Some(cause) = needs_runner(&pull, &tended.seen)
    {
        let notice = rollouts::tracking::notice(&attempt.workspace, &session.id, &cause, app.now());
        app.batch(notice).await?;
    }
    monitor::look(&remote, attempt, &session, tended, &pull).await
}

/// Only git can say what a merge has brought, and only a runner can mend a conflict. One that Reflex
/// has closed may have been wanted again at that very moment.
fn needs_runner(pull: &Pull, seen: &Seen) -> Option<String> {
    let conflicts = pull.is_open() && pull.mergeable == Some(false);
    let conflict = conflicts.then(|| format!("{} {}", pull.head.sha, pull.base.sha));
    let is_over = pull.merged || (seen.withdrawn && !pull.is_open());
    is_over.then(|| format!("#{}", pull.number)).or(conflict)
}

impl Tended {
    pub fn save(&self, attempt: &Attempt, path: &str, now: Timestamp) -> Vec<Statement> {
        let save = sql!(
            "UPDATE pulls SET seen = ?3, path = ?4 WHERE session_id = ?1 AND repository_id = ?2",
            self.session_id,
            self.repository_id,
            list(&self.seen),
            path,
        );
        vec![attempt.is_held(), save, threads::refresh(&self.session_id, now)]
    }

    async fn find_or_open(&mut self, remote: &Remote<'_>, session: &Session) -> Result<Pull> {
        if let Some(number) = self.seen.number {
            let pull = remote.pull(number).await?;
            // A closed one stays closed, unless someone has asked for more since and got it.
            let is_over = |closed_at| closed_at < self.asked_at && self.asked_at <= self.wanted.at;
            let known_by = self.seen.closed_at.unwrap_or(remote.client.app.now());
            if !pull.closed_at(known_by).is_some_and(is_over) {
                return Ok(pull);
            }
            self.seen = Seen { previous: number, ..Seen::default() };
        }
        let Wanted { branch, title, draft, .. } = &self.wanted;
        self.seen.flagged = *draft;
        // An earlier attempt may have opened it, and been cut off before it could say so.
        if let Some(found) = remote.pull_from(branch).await?
            && found.number > self.seen.previous
        {
            return remote.pull(found.number).await;
        }
        let (title, body) = (&defuse_title(title), &self.section(remote.client.app, session));
        let base =
            self.builds_on.as_ref().map(|it| if it.is_foreign { &*it.base } else { &*it.branch });
        remote.open_pull(&NewPull { branch, base, title, body, draft: *draft }).await
    }

    /// Brings the description and the draft flag up to a new delivery. People keep their title.
    async fn show(
        &mut self,
        remote: &Remote<'_>,
        session: &Session,
        pull: &mut Pull,
    ) -> Result<()> {
        let digest = hash(&list(&self.wanted));
        if self.seen.shown == digest {
            return Ok(());
        }
        let old = pull.body.as_deref().unwrap_or_default();
        let body = with_section(old, &self.section(remote.client.app, session));
        if body != old {
            remote.describe(pull, &body).await?;
        }
        // A rollout's branch may now do the opposite of what it was opened for.
        let title = defuse_title(&self.wanted.title);
        if session.kind == SessionKind::Rollout && !pull.title.ends_with(&title) {
            remote.retitle(pull, &title).await?;
        }
        if self.wanted.draft && !pull.draft {
            remote.set_draft(pull, true).await?;
            (pull.draft, self.seen.flagged) = (true, true);
        }
        self.seen.shown = digest;
        Ok(())
    }

    fn section(&self, app: &App, session: &Session) -> String {
        let link = app.session_link(&session.id).map(|link| format!(" · [Session]({link})"));
        let Session { created_by, .. } = session;
        let (description, link) = (&self.wanted.description, link.unwrap_or_default());
        let on =
            self.builds_on.as_ref().map(|it| format!(" in #{}", it.number)).unwrap_or_default();
        section(&format!("Asked for by {created_by}{on}{link}\n\n{}", description.trim()))
    }
}

/// Reflex's part of a description.
pub fn section(text: &str) -> String {
    format!("{OWN}start -->\n{}\n\n{OWN}end -->", defuse(text))
}

/// What people have written around Reflex's section stays. If they took it out, it stays out.
pub fn with_section(body: &str, section: &str) -> String {
    let before = body.split_once(&format!("{OWN}start -->"));
    let parts = before
        .and_then(|(before, rest)| Some((before, rest.rsplit_once(&format!("{OWN}end -->"))?.1)));
    parts.map_or_else(|| body.to_owned(), |(before, after)| format!("{before}{section}{after}"))
}
