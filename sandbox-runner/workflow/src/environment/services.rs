//! Starting a declared service, and getting it ready for tests.

use std::path::Path;

use reflex_sandbox::{Error, Result, RunningService, Service, Session, Task};

use super::Progress;
use crate::config::{self, Preset};

const POSTGRES_PORT: u16 = 5432;
/// Debian keeps the server's programs off PATH.
const POSTGRES_PATH: &str =
    r#"PATH="$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH""#;
const POSTGRES: &str = r#"
    command -v initdb >/dev/null || { echo PostgreSQL is not installed: there is no initdb; exit 1; }
    data=$(mktemp -d) && initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 "$data" >/dev/null &&
    exec postgres -D "$data" -p "$PGPORT" -k '' -h 127.0.0.1 -c fsync=off -c dynamic_shared_memory_type=mmap"#;

pub fn start(
    session: &Session,
    root: &Path,
    declared: &config::Service,
    progress: Progress,
) -> Result<RunningService> {
    let config::Service { name, preset, migrate, .. } = declared;
    progress(&format!("Starting {name}"));
    let (mut command, mut port, mut ready) =
        (declared.command.clone(), declared.port.map(u16::from), declared.ready.clone());
    if let Some(Preset::Postgres) = preset {
        let port = *port.get_or_insert(POSTGRES_PORT);
        command = Some(format!("{POSTGRES_PATH}{POSTGRES}"));
        ready.get_or_insert(format!("{POSTGRES_PATH} pg_isready"));
        let url = format!("postgresql://postgres@127.0.0.1:{port}/postgres");
        let variables = [
            ("PGHOST", "127.0.0.1"),
            ("PGPORT", &port.to_string()),
            ("PGUSER", "postgres"),
            ("DATABASE_URL", &url),
        ];
        session.export(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
    session.export(declared.env.clone());

    let task = |script: &str| Task {
        dir: root.join(declared.path.as_str()),
        time_limit: declared.time_limit(),
        ..Task::shell(script)
    };
    let service =
        Service { name: name.clone(), task: task(&command.unwrap_or_default()), port, ready };
    let running = session.start_service(&service)?;
    if let Some(migrate) = migrate {
        let outcome = session.run(&task(migrate))?;
        if !outcome.succeeded() {
            let fault = format!("was not migrated: `{}` {}", migrate.trim(), outcome.ending());
            return Err(Error::Service {
                name: name.clone(),
                fault,
                log: outcome.output.trim_end().to_owned(),
            });
        }
    }
    Ok(running)
}
