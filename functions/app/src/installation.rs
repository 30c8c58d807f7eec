//! Keeps a live server and a public demo out of each other's databases.

use serde::{Deserialize, Serialize};

use crate::access::{DEFAULT_WORKSPACE, runners};
use crate::db::{decode, only, sql};
use crate::ports::{Row, Statement};
use crate::{App, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Live,
    Demo,
}

impl Mode {
    pub fn query() -> Statement {
        sql!("SELECT mode FROM installation")
    }
}

#[derive(Deserialize)]
struct Installation {
    mode: Mode,
}

impl App {
    /// Fails unless the database answers and is one for this kind of server.
    pub async fn check_database(&self) -> Result<()> {
        self.check_mode(self.batch(vec![Mode::query()]).await?).await.map(drop)
    }

    /// Takes the rows of [`Mode::query`]. Says whether the database was unused, and is now set up.
    pub(crate) async fn check_mode(&self, rows: Vec<Row>) -> Result<bool> {
        let wanted = if self.config.is_demo() { Mode::Demo } else { Mode::Live };
        let found: Option<Installation> = decode(rows)?.pop();
        let unused = found.is_none();
        let found = match found {
            Some(found) => found,
            None => only(self.batch(set_up(wanted)).await?)?,
        };
        match found.mode {
            mode if mode == wanted => Ok(unused),
            Mode::Live => Err(Error::WrongDatabase(
                "This database is a live server's. Give the demo one of its own.",
            )),
            Mode::Demo => Err(Error::WrongDatabase(
                "This database is a public demo's. Give the live server one of its own.",
            )),
        }
    }
}

fn set_up(mode: Mode) -> Vec<Statement> {
    vec![
        sql!("INSERT OR IGNORE INTO installation VALUES (1, ?1)", mode),
        sql!(
            "INSERT OR IGNORE INTO principals (id, workspace_id, role, name)
             SELECT ?1, ?2, 'runner', 'Demo runner' FROM installation WHERE mode = 'demo'",
            runners::DEMO,
            DEFAULT_WORKSPACE,
        ),
        Mode::query(),
    ]
}
