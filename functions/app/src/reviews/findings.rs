//! What people do with a confirmed finding: dismiss it, reopen it, or have it fixed.

use axum::Json;
use http::StatusCode;
use reflex_schema::{FindingNote, FindingState, ReviewFinding, Session};
use serde::Deserialize;

use super::rounds::{OF_ROUND, tend};
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, forge, text};

pub const MAX_NOTE_CHARS: usize = 2000;

#[derive(Deserialize)]
pub struct Tracked {
    pub number: i64,
    pub repository_id: String,
    /// The round that found it, and its pull request.
    pub session_id: String,
    pub pull: Option<i64>,
    pub finding: ReviewFinding,
    pub state: FindingState,
    pub fixed_in: Option<String>,
    pub dismissed_by: Option<String>,
    pub note: Option<String>,
    pub comment_id: Option<i64>,
    pub fix_session: Option<String>,
    pub fix_from: Option<String>,
}

type Address = Path<(String, String)>;

pub async fn dismiss(
    app: App,
    caller: Caller,
    Path(address): Address,
    Input(note): Input<FindingNote>,
) -> Result<StatusCode> {
    let (member, tracked, note) = find(&app, caller, address, note).await?;
    tracked.dismiss(&app, Some((&member, &note)), Vec::new()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn reopen(app: App, caller: Caller, Path(address): Address) -> Result<StatusCode> {
    let (_, tracked, _) = find(&app, caller, address, FindingNote::default()).await?;
    tracked.dismiss(&app, None, Vec::new()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn fix(
    app: App,
    caller: Caller,
    Path(address): Address,
    Input(note): Input<FindingNote>,
) -> Result<Json<Session>> {
    let (member, tracked, note) = find(&app, caller, address, note).await?;
    let session = forge::review::fix(&app, &member, &tracked, &note, |_| Vec::new()).await?;
    Ok(Json(session))
}

async fn find(
    app: &App,
    caller: Caller,
    (session, id): (String, String),
    note: FindingNote,
) -> Result<(Principal, Tracked, String)> {
    let member = caller.may(Action::Steer)?;
    app.session_for(&member, Action::Steer, &session).await?;
    let note = text::prose("text", &note.text.unwrap_or_default(), MAX_NOTE_CHARS)?;
    let query = sql!(Tracked::select(&format!("{OF_ROUND} AND id = ?2")), session, id);
    let tracked = app.first(query).await?.ok_or(Error::NotFound("confirmed finding"))?;
    Ok((member, tracked, note))
}

impl Tracked {
    pub fn select(condition: &str) -> String {
        format!(
            r#"SELECT number, repository_id, session_id, finding AS "finding:json", state,
                      fixed_in, dismissed_by, note, comment_id, fix_session, fix_from,
                      (SELECT pull FROM review_rounds AS round
                       WHERE round.session_id = findings.session_id) AS pull
               FROM findings WHERE {condition}"#
        )
    }

    /// With nobody and no reason, it reopens.
    pub async fn dismiss(
        &self,
        app: &App,
        by: Option<(&Principal, &str)>,
        also: Vec<Statement>,
    ) -> Result<()> {
        let change = sql!(
            "UPDATE findings SET state = ?2, dismissed_by = ?3, note = nullif(?4, '') WHERE number = ?1",
            self.number,
            by.map_or(FindingState::Open, |_| FindingState::Dismissed),
            by.map(|(member, _)| &member.name),
            by.map(|(_, why)| text::shorten(why, MAX_NOTE_CHARS)),
        );
        let is_unfixed =
            sql!("(SELECT state FROM findings WHERE number = ?1) != 'fixed'", self.number);
        let statements = [also, vec![change, tend(&self.session_id, app.now())]].concat();
        if !app.batch_if(is_unfixed, statements).await? {
            return Err(Error::Conflict("That finding has been fixed.".into()));
        }
        app.wake_outbox();
        Ok(())
    }
}
