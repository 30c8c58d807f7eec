//! What people ask of a workspace, and waking it.

use axum::Json;
use http::HeaderMap;
use reflex_schema::{EventBody, PickedElement, Session, SessionStatus, StudioOrder};

use super::{UNTITLED, check_kind};
use crate::access::{Action, Caller, Principal};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::sessions::receipt::Receipt;
use crate::sessions::{MAX_BODY_BYTES, log, messages, search, task};
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const MAX_ELEMENT_BYTES: usize = 16 << 10;

pub async fn send_order(
    app: App,
    caller: Caller,
    Path(id): Path,
    headers: HeaderMap,
    Input(order): Input<StudioOrder, MAX_BODY_BYTES>,
) -> Result<Json<Session>> {
    let member = caller.may(Action::Steer)?;
    let receipt = Receipt::of(&headers, &member, &(&id, &order))?;
    let given = give(&app, &member, &id, order, receipt.record(&id, app.now())).await;
    receipt.or_earlier(&app, given).await.map(Json)
}

/// The statements of `also` join the batch.
async fn give(
    app: &App,
    member: &Principal,
    id: &str,
    mut order: StudioOrder,
    mut also: Vec<Statement>,
) -> Result<Session> {
    let found @ (session, _) = &app.session_and_audience(member, Action::Steer, id).await?;
    check_kind(session, None)?;
    let mut bytes = 0;
    match &mut order {
        // Only this one calls a model, so only this one can be past a budget.
        StudioOrder::Say { message, element, .. } => {
            task::tidy_message(message)?;
            element.as_deref().map(check_element).transpose()?;
            app.admit_more(member, session).await?;
            bytes = messages::size(message);
            also.push(search::add_text(id, &message.text));
            also.extend(message.text.lines().next().map(|line| {
                let rename = "UPDATE sessions SET title = ?2 WHERE id = ?1 AND title = ?3";
                sql!(rename, id, text::shorten(line, task::MAX_TITLE), UNTITLED)
            }));
        }
        StudioOrder::Open { path } => task::check_path(path)?,
        StudioOrder::Sleep {} | StudioOrder::Stop { .. } if session.status.is_final() => {
            return Ok(session.clone());
        }
        _ => {}
    }
    let ordered = EventBody::StudioOrdered { order, by: member.name.clone() };
    messages::pass_on(app, member, found, (&ordered, bytes), &also).await
}

fn check_element(element: &PickedElement) -> Result<()> {
    let refusal = format!("`element` may take {} KiB as JSON. Send less.", MAX_ELEMENT_BYTES >> 10);
    (list(element).len() <= MAX_ELEMENT_BYTES).then_some(()).ok_or(Error::Invalid(refusal))
}

pub async fn wake(app: App, caller: Caller, Path(id): Path) -> Result<Json<Session>> {
    let member = caller.may(Action::Steer)?;
    let session = app.session_for(&member, Action::Steer, &id).await?;
    check_kind(&session, None)?;
    app.wake_studio(&member, &session).await?;
    app.session(&member.workspace, &id).await.map(Json)
}

impl App {
    /// For a preview that `member`, or the holder of their link, is opening. What has failed or was
    /// cancelled stays so, and a viewer starts nothing.
    pub(crate) async fn wake_for_a_look(&self, member: &Principal, id: &str) -> Result<()> {
        match self.session_for(member, Action::Steer, id).await {
            Ok(session) if session.status == SessionStatus::Completed => {
                self.wake_studio(member, &session).await
            }
            Err(error) if !error.is_refusal() => Err(error),
            _ => Ok(()),
        }
    }

    /// Any session but a Studio that sleeps is left as it is.
    async fn wake_studio(&self, member: &Principal, session: &Session) -> Result<()> {
        if session.kind.is_studio() && session.status.is_final() {
            let statements = self.enqueue(&session.id, &member.id, None, None)?;
            if self.batch_if(log::is_unchanged(session), statements).await? {
                self.wake_all(&member.workspace, &session.id).await;
            }
        }
        Ok(())
    }
}
