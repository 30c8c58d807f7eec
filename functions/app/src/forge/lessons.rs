//! A repository's rolling pull request of lessons. Merging it approves them, and closing it turns
//! them down.

use reflex_schema::{ForgeKind, NewSession, Repository, SessionStatus, Task, Timestamp};
use serde::Deserialize;

use super::Remote;
use super::delivery::{section, with_section};
use super::heads::{self, Head};
use super::pulls::{NewPull, Pull};
use crate::access::{Account, Action};
use crate::db::{decode, list, sql};
use crate::outbox::{self, Again, Attempt, Effect};
use crate::ports::Statement;
use crate::sessions::log;
use crate::{App, Error, Result, rules, sessions};

const TITLE: &str = "Lessons for coding agents";
/// GitHub takes 65,536, and people add to it.
const MAX_DESCRIPTION_BYTES: usize = 45_000;
/// A forge takes a moment to find conflicts.
const AFTER_BASE_MS: i64 = 3000;
const UNSURE_MS: i64 = 60_000;
const POLL_MS: i64 = 60 * 60 * 1000;

#[derive(Deserialize)]
struct Round {
    branch: String,
    number: Option<i64>,
    mended: Option<String>,
}

#[derive(Deserialize)]
struct Offer {
    number: i64,
    rule_id: String,
    account: String,
}

struct Tending<'a> {
    remote: &'a Remote<'a>,
    attempt: &'a Attempt,
    repository: &'a Repository,
    round: Round,
}

pub fn look(workspace: &str, repository: &str, at: Timestamp) -> Statement {
    let effect = Effect::Lessons { repository: repository.to_owned() };
    effect.latest(workspace, &format!("lessons/{repository}"), at)
}

/// Looks at the lessons' pull request, if that is this one.
pub fn look_if(repository: &str, number: i64, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(
        look_where("repository_id = ?2 AND number = ?3"),
        at,
        repository,
        number
    ))
}

/// Tries again to open one that was given up.
pub fn look_if_unopened(repository: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(look_where("repository_id = ?2 AND number IS NULL"), at, repository))
}

pub fn look_after_push(forge: ForgeKind, path: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(look_where("forge = ?2 AND path = ?3"), at + AFTER_BASE_MS, forge, path))
}

fn look_where(condition: &str) -> String {
    format!(
        "SELECT workspace_id, 'lessons/' || repository_id,
                json_object('kind', 'lessons', 'repository', repository_id), ?1
         FROM lesson_pulls WHERE ended_at IS NULL AND {condition}"
    )
}

/// The open round, and its offers.
async fn read(app: &App, repository: &str) -> Result<Option<(Round, Vec<Offer>)>> {
    const OPEN: &str = "FROM lesson_pulls WHERE repository_id = ?1 AND ended_at IS NULL";
    let offers = format!(
        "SELECT number, rule_id, account FROM offers WHERE repository_id = ?1 AND state != 'settled'
         AND branch = (SELECT branch {OPEN}) ORDER BY number"
    );
    let round = sql!(format!("SELECT branch, number, mended {OPEN}"), repository);
    let [round, offers] = app.each([round, sql!(offers, repository)]).await?;
    let offers = decode(offers)?;
    Ok(decode(round)?.pop().map(|round| (round, offers)))
}

pub async fn tend(app: &App, attempt: &Attempt, repository: &str) -> Result<Again> {
    let repository = &app.repository(&attempt.workspace, repository).await?;
    let Some(link) = app.link(&attempt.workspace, repository).await? else { return Ok(None) };
    let mut again = None;
    // The offers are read first, so that a pull request that is then seen open holds them all.
    if let Some((round, offers)) = read(app, &repository.id).await? {
        let remote = &link.open(app).await?;
        again = Tending { remote, attempt, repository, round }.run(&offers).await?;
    }
    carry_over(app, attempt, &repository.id).await?;
    Ok(again)
}

impl Tending<'_> {
    async fn run(&self, offers: &[Offer]) -> Result<Again> {
        let (remote, app) = (self.remote, self.remote.client.app);
        let section = section(&description(offers, &remote.client.forge.handle));
        let number = match self.round.number {
            Some(number) => Some(number),
            None => remote.pull_from(&self.round.branch).await?.map(|found| found.number),
        };
        let pull = match number {
            Some(number) => remote.pull(number).await?,
            None => {
                let branch = &self.round.branch;
                let new =
                    NewPull { branch, base: None, title: TITLE, body: &section, draft: false };
                remote.open_pull(&new).await?
            }
        };
        let mut statements = vec![
            self.attempt.is_held(),
            self.set("forge", remote.kind()),
            self.set("path", remote.path),
            self.set("number", pull.number),
            self.set("url", &pull.html_url),
        ];
        if !pull.is_open() {
            return self.end(&pull, statements).await.map(|()| None);
        }
        let old = pull.body.as_deref().unwrap_or_default();
        let body = with_section(old, &section);
        if body != old {
            remote.describe(&pull, &body).await?;
        }
        statements.push(sql!(
            "UPDATE offers SET state = 'shown'
             WHERE state = 'pushed' AND number IN (SELECT value FROM json_each(?1))",
            list(&offers.iter().map(|offer| offer.number).collect::<Vec<_>>()),
        ));
        app.batch(statements).await?;

        let sides = format!("{} {}", pull.head.sha, pull.base.sha);
        if pull.mergeable == Some(false) && self.round.mended.as_ref() != Some(&sides) {
            self.ask_runner(|_| vec![self.attempt.is_held(), self.set("mended", &sides)]).await?;
        }
        Ok(Some(app.now() + if pull.mergeable.is_none() { UNSURE_MS } else { POLL_MS }))
    }

    async fn end(&self, pull: &Pull, mut statements: Vec<Statement>) -> Result<()> {
        let (app, repository, branch) =
            (self.remote.client.app, &self.repository.id, &self.round.branch);
        statements.push(self.set("ended_at", app.now()));
        statements.push(sql!(
            "UPDATE offers SET state = 'settled'
             WHERE repository_id = ?1 AND branch = ?2 AND state = 'shown'",
            repository,
            branch,
        ));
        if !pull.merged {
            statements.extend(rules::turn_down(repository, "branch = ?2", branch));
            return app.batch(statements).await.map(drop);
        }
        let approver = match pull.merged_by.as_ref().filter(|it| !it.is_bot()) {
            Some(merger) => {
                let account = Account::on_forge(self.remote.client.forge, merger.id, &merger.login);
                let member = app.vouched_for(&self.attempt.workspace, &account, repository).await?;
                member.map(|it| it.may(Action::Identify)).transpose()?
            }
            None => None,
        };
        let audit = |by| app.audit(by, "lessons.merged", &self.repository.name, &pull.html_url);
        statements.extend(approver.as_ref().map(audit));
        statements.push(sql!(
            "UPDATE rules SET approved_by = coalesce(?3, approved_by), approved_at = ?4
             WHERE repository_id = ?1 AND branch = ?2 AND approved_by = ?5",
            repository,
            branch,
            approver.as_ref().map(|it| &it.id),
            app.now(),
            app.itself(&self.attempt.workspace).id,
        ));
        statements.extend(heads::check_all_again(repository, app.now()));
        // People may have changed the branch, so only git can say what is now in force.
        self.ask_runner(|id| [statements, vec![self.set("read_by", id)]].concat()).await
    }

    async fn ask_runner(&self, also: impl FnOnce(&str) -> Vec<Statement>) -> Result<()> {
        let app = self.remote.client.app;
        let new = NewSession::on(&self.repository.id, Task::TendLessons { without: Vec::new() });
        let also = |id: &str| [also(id), vec![sessions::unlist(id, TITLE)]].concat();
        sessions::start(app, &app.itself(&self.attempt.workspace), new, also).await.map(drop)
    }

    fn set(&self, column: &str, value: impl serde::Serialize) -> Statement {
        let set = format!(
            "UPDATE lesson_pulls SET {column} = ?3 WHERE repository_id = ?1 AND branch = ?2"
        );
        sql!(set, self.repository.id, self.round.branch, value)
    }
}

/// A lesson that reached its branch as the pull request ended has not been ruled on. Its session
/// writes it again, to the next branch.
async fn carry_over(app: &App, attempt: &Attempt, repository: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Late {
        session_id: String,
    }

    const LATE: &str = "FROM offers WHERE repository_id = ?1 AND state = 'pushed' AND branch IN (
        SELECT branch FROM lesson_pulls WHERE repository_id = ?1 AND ended_at IS NOT NULL)";
    let late = sql!(format!("SELECT DISTINCT session_id {LATE}"), repository);
    for Late { session_id: id } in app.all(late).await? {
        let note = "The lessons' pull request ended meanwhile, so this goes into the next one.";
        let mut statements = vec![
            attempt.is_held(),
            sql!(format!("DELETE {LATE} AND session_id = ?2"), repository, id),
            sql!(
                "INSERT INTO jobs (id, workspace_id, session_id, decision, created_by, created_at,
                                   queued_at)
                 SELECT ?2, workspace_id, session_id, decision, created_by, created_at, ?3
                 FROM jobs WHERE session_id = ?1 ORDER BY number DESC LIMIT 1",
                id,
                app.new_id("job"),
                app.now(),
            ),
        ];
        statements.extend(log::change_status(&id, SessionStatus::Queued, Some(note), app.now())?);
        app.batch(statements).await?;
        app.wake_all(&attempt.workspace, &id).await;
    }
    Ok(())
}

/// What takes the rules `ids` out of the lessons' pull request. Nothing, if `head` is another.
pub async fn dropping(head: &Head<'_>, ids: &[String]) -> Result<Option<Vec<Statement>>> {
    let (app, repository) = (head.remote.client.app, &head.repository.id);
    let open = read(app, repository).await?;
    let Some((round, offers)) = open.filter(|(it, _)| it.number == Some(head.pull.number)) else {
        return Ok(None);
    };
    let offered: Vec<_> = offers.iter().map(|offer| &*offer.rule_id).collect();
    if ids.is_empty() || ids.iter().any(|id| !offered.contains(&id.as_str())) {
        let offered = offered.join("`, `");
        return Err(Error::Invalid(format!("Name the rules to drop. There are `{offered}`.")));
    } else if offered.iter().all(|id| ids.iter().any(|dropped| dropped == id)) {
        return Err(Error::Conflict("That would leave nothing. Close the pull request.".into()));
    }
    let mut statements = vec![
        sql!(
            "UPDATE offers SET state = 'settled' WHERE repository_id = ?1 AND branch = ?2
             AND rule_id IN (SELECT value FROM json_each(?3))",
            repository,
            round.branch,
            list(&ids),
        ),
        look(&head.remote.client.forge.workspace, repository, app.now()),
    ];
    let among = "id IN (SELECT value FROM json_each(?2))";
    statements.extend(rules::turn_down(repository, among, &list(&ids)));
    Ok(Some(statements))
}

/// Turns down what merged pull requests have not brought into force, once the job under `lease`
/// has read the rules. It must be no older than the one that was queued for that.
pub fn settle_merges(repository: &str, lease: &str) -> [Statement; 3] {
    let merged = "branch IN (SELECT branch FROM lesson_pulls WHERE repository_id = ?1
        AND (SELECT min(number) FROM jobs WHERE session_id = read_by)
            <= (SELECT number FROM jobs WHERE lease = ?2))";
    rules::turn_down(repository, merged, lease)
}

fn description(offers: &[Offer], handle: &str) -> String {
    let mut text = format!(
        "These rules come from corrections of coding agents, and each has been proved. Later ones \
         are added here.\n\n\
         - **Merge** to put them in force.\n\
         - **Close** to turn them down. They are not offered again.\n\
         - To turn down one, comment `@{handle} drop` and its id. To change one, push a commit."
    );
    for (shown, Offer { account, .. }) in offers.iter().enumerate() {
        if text.len() + account.len() > MAX_DESCRIPTION_BYTES {
            return format!("{text}\n\nThe changed files hold {} more.", offers.len() - shown);
        }
        text = format!("{text}\n\n{account}");
    }
    text
}
