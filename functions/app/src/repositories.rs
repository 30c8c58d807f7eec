//! The repositories that sessions may work on.

use axum::Json;
use http::StatusCode;
use reflex_schema::{NewRepository, Repository};

use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, rollouts, skills, text};

/// Also for one that the caller may not see.
pub const UNKNOWN_REPOSITORY: Error =
    Error::NotFound("repository. An admin can register it, or grant it to you");

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Repository>>> {
    app.repositories_of(&caller.may(Action::ListRepositories)?).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewRepository>,
) -> Result<(StatusCode, Json<Repository>)> {
    let admin = caller.may(Action::Administer)?;
    let repository = save(&app, &admin, &app.new_id("repo"), &new, "repository.added").await?;
    Ok((StatusCode::CREATED, Json(repository)))
}

pub async fn update(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(new): Input<NewRepository>,
) -> Result<Json<Repository>> {
    let admin = caller.may(Action::Administer)?;
    let id = app.repository(&admin.workspace, &id).await?.id;
    save(&app, &admin, &id, &new, "repository.changed").await.map(Json)
}

async fn save(
    app: &App,
    admin: &Principal,
    id: &str,
    new: &NewRepository,
    action: &'static str,
) -> Result<Repository> {
    let (name, source) = (text::name(&new.name)?, source(&new.source)?);
    let name_is_free = sql!(
        "NOT EXISTS (SELECT 1 FROM repositories WHERE workspace_id = ?1 AND name = ?2 AND id != ?3)",
        admin.workspace,
        name,
        id,
    );
    let write = sql!(
        "INSERT INTO repositories (id, workspace_id, name, source, created_at, description)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT (id) DO UPDATE SET name = ?3, source = ?4, description = ?6",
        id,
        admin.workspace,
        name,
        source,
        app.now(),
        description(new)?,
    );
    let share = skills::publishing::catch_up(&admin.workspace, app.now());
    let mut statements = vec![write, share, app.audit(admin, action, name, source)];
    statements.extend(rollouts::proposal::welcome(&admin.workspace, id, app.now()));
    if !app.batch_if(name_is_free, statements).await? {
        return Err(name_taken(new));
    }
    app.repository(&admin.workspace, id).await
}

/// Selects a session's, in order.
pub fn of_session(session: &str) -> Statement {
    sql!(
        "SELECT * FROM session_repositories JOIN repositories ON id = repository_id
         WHERE session_number = (SELECT number FROM sessions WHERE id = ?1) ORDER BY position",
        session,
    )
}

impl App {
    pub(crate) async fn repositories(&self, workspace: &str) -> Result<Vec<Repository>> {
        self.all(sql!(
            "SELECT * FROM repositories WHERE workspace_id = ?1 ORDER BY name",
            workspace
        ))
        .await
    }

    pub(crate) async fn repository(&self, workspace: &str, id_or_name: &str) -> Result<Repository> {
        let query = sql!(
            "SELECT * FROM repositories WHERE workspace_id = ?1 AND (id = ?2 OR name = ?2)
             ORDER BY id = ?2 DESC",
            workspace,
            id_or_name.trim(),
        );
        self.first(query).await?.ok_or(UNKNOWN_REPOSITORY)
    }
}

fn description(new: &NewRepository) -> Result<Option<String>> {
    let mut description = new.description.as_ref().map(|text| text.replace('\0', ""));
    text::optional_prose("description", &mut description, 1000)?;
    Ok(description)
}

fn name_taken(new: &NewRepository) -> Error {
    let name = new.name.trim();
    Error::Conflict(format!("A repository named “{name}” is registered. Choose another name."))
}

/// Accepts what git reads as a path or as one of its own transports, never as an option or a helper.
fn source(source: &str) -> Result<&str> {
    let source = text::line("source", source, 2000)?;
    let is_host = |host: &str| {
        host.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '[')
            && !host.contains(['/', ' '])
    };
    let usable = if source.starts_with('/') {
        true
    } else if let Some((scheme, rest)) = source.split_once("://") {
        let authority = rest.split('/').next().unwrap_or_default();
        if let Some((user, _)) = authority.rsplit_once('@')
            && (scheme != "ssh" || user.contains(':'))
        {
            return Err(Error::Invalid(
                "Every member can read `source`, so leave the user and password out of it. \
                 Give the runner a git credential helper or an SSH key."
                    .into(),
            ));
        }
        matches!(scheme, "https" | "http" | "ssh" | "git") && is_host(authority)
    } else {
        source.split_once(':').is_some_and(|(host, path)| is_host(host) && !path.starts_with(':'))
    };
    usable.then_some(source).ok_or_else(|| {
        Error::Invalid(
            "`source` must be an https, http, ssh or git URL, or an absolute path.".into(),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::source;

    #[test]
    fn a_source_is_a_path_or_a_url_without_a_password() {
        for good in [
            "/srv/git/café shop",
            "https://example.com/team/shop.git",
            "ssh://git@example.com:2222/shop",
            "git@example.com:team/shop.git",
        ] {
            assert_eq!(source(&format!(" {good}\n")).unwrap(), good);
        }
        for bad in [
            "",
            "shop",
            "~/shop",
            "../shop:1",
            "file:///srv/shop",
            "helper::address",
            "--option=a:b",
            "ssh://-option/shop",
            "https://token@example.com/shop",
            "ssh://git:password@example.com/shop",
        ] {
            assert!(source(bad).is_err(), "{bad}");
        }
    }
}
