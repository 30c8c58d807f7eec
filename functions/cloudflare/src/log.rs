//! Sends the application's log to the Worker's console.

use std::sync::Once;

use reflex_app::logging::{self, Level};
use worker::{Env, console_error, console_log, console_warn};

/// Variables come with a request, so the first one starts the log.
pub fn to_console(env: &Env) -> anyhow::Result<()> {
    static STARTED: Once = Once::new();
    if !STARTED.is_completed() {
        let level = env.var(logging::LEVEL).ok().map(|level| level.to_string());
        let filter = logging::filter(level.as_deref())?;
        // The platform adds the time.
        STARTED.call_once(|| logging::to_json(filter, None, write));
    }
    Ok(())
}

fn write(level: Level, line: &str) {
    match level {
        Level::ERROR => console_error!("{line}"),
        Level::WARN => console_warn!("{line}"),
        _ => console_log!("{line}"),
    }
}
