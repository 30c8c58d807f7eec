//! What a person and a repository may spend in a day.

use axum::Json;
use reflex_schema::{Budgets, DailyBudget, RepositoryName};
use serde::Deserialize;

use super::day_of;
use super::spending::TOKENS;
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, only, sql};
use crate::ports::{Row, Statement};
use crate::web::Input;
use crate::{App, Error, Result};

const DEFAULTS: Budgets = Budgets {
    person: DailyBudget { tokens: 200_000_000, usd: 100.0 },
    repository: DailyBudget { tokens: 1_000_000_000, usd: 500.0 },
};

pub async fn get(app: App, caller: Caller) -> Result<Json<Budgets>> {
    let workspace = caller.may(Action::Read)?.workspace;
    in_force(app.batch(vec![query(&workspace)]).await?).map(Json)
}

pub async fn set(
    app: App,
    caller: Caller,
    Input(budgets): Input<Budgets>,
) -> Result<Json<Budgets>> {
    let admin = caller.may(Action::Administer)?;
    if budgets.person.usd < 0.0 || budgets.repository.usd < 0.0 {
        return Err(Error::Invalid("`usd` must be 0 or more.".into()));
    }
    let json = serde_json::to_string(&budgets)?;
    let update = sql!("UPDATE workspaces SET budgets = ?2 WHERE id = ?1", admin.workspace, json);
    let [person, repository] = [budgets.person, budgets.repository]
        .map(|DailyBudget { tokens, usd }| format!("${usd:.2} and {tokens} tokens"));
    let detail = format!("{person} for a person; {repository} for a repository");
    app.batch(vec![update, app.audit(&admin, "budgets.set", "Daily budgets", &detail)]).await?;
    Ok(Json(budgets))
}

fn query(workspace: &str) -> Statement {
    sql!(r#"SELECT budgets AS "budgets:json" FROM workspaces WHERE id = ?1"#, workspace)
}

fn in_force(rows: Vec<Row>) -> Result<Budgets> {
    #[derive(Deserialize)]
    struct Workspace {
        budgets: Option<Budgets>,
    }

    Ok(only::<Workspace>(rows)?.budgets.unwrap_or(DEFAULTS))
}

#[derive(Deserialize)]
struct Spent {
    id: Option<String>,
    tokens: u64,
    usd: f64,
}

/// Refuses more work for a person, or in a repository, that has used up the day's budget.
pub async fn check(app: &App, person: &Principal, repositories: &[RepositoryName]) -> Result<()> {
    let today_by = |column: &str| {
        let query = format!(
            "SELECT {column} AS id, sum({TOKENS}) AS tokens, total(nano_usd) / 1e9 AS usd
             FROM spending_sums WHERE workspace_id = ?1 AND day = ?2 GROUP BY 1"
        );
        sql!(query, person.workspace, day_of(app.now()))
    };
    let queries = [query(&person.workspace), today_by("person_id"), today_by("repository_id")];
    let [budgets, by_person, by_repository] = app.each(queries).await?;
    let (budgets, by_repository) = (in_force(budgets)?, decode(by_repository)?);
    within(budgets.person, &decode(by_person)?, &person.id, "You have")?;
    repositories.iter().try_for_each(|RepositoryName { id, name }| {
        within(budgets.repository, &by_repository, id, &format!("Sessions in “{name}” have"))
    })
}

fn within(budget: DailyBudget, today: &[Spent], id: &str, who_has: &str) -> Result<()> {
    let spent = today.iter().find(|spent| spent.id.as_deref() == Some(id));
    let (tokens, usd) = spent.map_or((0, 0.0), |spent| (spent.tokens, spent.usd));
    let (used, allowed) = if usd >= budget.usd {
        (format!("${usd:.2}"), format!("${:.2}", budget.usd))
    } else if tokens >= budget.tokens {
        (format!("{tokens} tokens"), budget.tokens.to_string())
    } else {
        return Ok(());
    };
    Err(Error::OverBudget(format!(
        "{who_has} used {used} today, and the daily budget is {allowed}. \
         It starts again at midnight UTC, and an admin can raise it."
    )))
}
