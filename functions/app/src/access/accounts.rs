//! Members' accounts on other services, through which they sign in or write to Reflex.

use axum::Json;
use http::StatusCode;
use reflex_schema::{LinkedAccount, Role, TokenScope};

use super::principal::NO_LIMITS;
use super::{Action, Caller, Principal, hash};
use crate::db::sql;
use crate::forge::Connection;
use crate::ports::Statement;
use crate::web::Path;
use crate::{App, Error, Result, text};

pub struct Account {
    /// A forge's address, or `slack/TEAM`.
    pub service: String,
    /// The service's own id. A login can pass to someone else.
    pub id: String,
    /// For people to read: `zoe (GitHub)`.
    pub name: String,
}

impl Account {
    pub fn on_forge(forge: &Connection, id: i64, login: &str) -> Self {
        let name = format!("{login} ({})", forge.kind.title());
        Self { service: forge.url.clone(), id: id.to_string(), name }
    }

    /// Selects its holder's `principal_id`.
    pub(super) fn holder(&self, workspace: &str) -> Statement {
        sql!(
            format!(
                "SELECT principal_id, ?4 AS via, {NO_LIMITS} FROM accounts
             WHERE workspace_id = ?1 AND service = ?2 AND service_id = ?3"
            ),
            workspace,
            self.service,
            self.id,
            self.short_name(),
        )
    }

    pub(super) fn short_name(&self) -> String {
        text::shorten(&self.name, 100)
    }
}

/// The accounts that the member `?2` may see, who is an admin if `?3`.
const VISIBLE: &str = "
    SELECT accounts.id, principal_id AS member_id, service, accounts.name, linked_at
    FROM accounts JOIN principals ON principals.id = principal_id
    WHERE accounts.workspace_id = ?1 AND (principal_id = ?2 OR ?3) AND removed_at IS NULL";

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<LinkedAccount>>> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let query = format!("{VISIBLE} ORDER BY linked_at");
    app.all(sql!(query, member.workspace, member.id, member.is_admin())).await.map(Json)
}

pub async fn unlink(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let query = format!("{VISIBLE} AND accounts.id = ?4");
    let account: Option<LinkedAccount> =
        app.first(sql!(query, member.workspace, member.id, member.is_admin(), id)).await?;
    let account = account.ok_or(Error::NotFound("linked account"))?;
    app.batch(vec![
        sql!("DELETE FROM accounts WHERE id = ?1", id),
        app.audit(&member, "account.unlinked", &account.name, &account.service),
    ])
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Caller {
    /// The right to write to a repository on its forge makes a contributor there, and nothing more.
    pub(super) fn vouched_in(mut self, repository: &str) -> Self {
        self.0.access.raise(repository, Role::Contributor);
        self.0.vouched_in = Some(repository.to_owned());
        self
    }
}

impl App {
    /// The member who has linked this account. A message from it does their work, but never
    /// administers or makes a credential.
    pub(crate) async fn account_holder(
        &self,
        workspace: &str,
        account: &Account,
    ) -> Result<Option<Caller>> {
        let holder = self.principal(account.holder(workspace)).await?;
        Ok(holder.map(|mut holder| {
            holder.scopes = Some(vec![TokenScope::Work, TokenScope::Approve]);
            holder.is_limited = true;
            Caller(holder)
        }))
    }

    /// Only for someone who has just proved that they hold both. It takes the account from any
    /// member who had it.
    pub(crate) fn link_account(&self, member: &Principal, account: &Account) -> [Statement; 2] {
        [
            self.insert_account("REPLACE", &member.id, account),
            self.audit(member, "account.linked", &account.name, &account.service),
        ]
    }

    /// Someone who, as their forge has just confirmed, may write to `repository`. An account that
    /// is not linked becomes a guest with no credential. A removed member's account is nobody.
    pub(crate) async fn vouched_for(
        &self,
        workspace: &str,
        account: &Account,
        repository: &str,
    ) -> Result<Option<Caller>> {
        if !self.any(account.holder(workspace)).await? {
            self.add_guest(workspace, account).await?;
        }
        let holder = self.account_holder(workspace, account).await?;
        Ok(holder.map(|holder| holder.vouched_in(repository)))
    }

    async fn add_guest(&self, workspace: &str, account: &Account) -> Result<()> {
        // The id follows from the account, so unlinking it neither doubles a guest nor readmits one.
        let digest = hash(&format!("{workspace}/{}/{}", account.service, account.id));
        let id = format!("member_{}", &digest[..20]);
        let add = sql!(
            "INSERT OR IGNORE INTO principals (id, workspace_id, role, name) VALUES (?1, ?2, ?3, ?4)",
            id,
            workspace,
            Role::Guest,
            account.short_name(),
        );
        let link = self.insert_account("IGNORE", &id, account);
        let (via, detail) = (Some(&*account.name), "guest, who may write on the forge");
        let entry = self.audit_as(&id, via, "account.linked", &account.name, detail);
        self.batch(vec![add, link, entry]).await.map(drop)
    }

    pub(super) fn insert_account(&self, or: &str, member: &str, account: &Account) -> Statement {
        sql!(
            format!(
                "INSERT OR {or} INTO accounts
                     (id, workspace_id, service, service_id, name, principal_id, linked_at)
                 SELECT ?1, workspace_id, ?2, ?3, ?4, id, ?6 FROM principals WHERE id = ?5"
            ),
            self.new_id("account"),
            account.service,
            account.id,
            account.short_name(),
            member,
            self.now(),
        )
    }
}
