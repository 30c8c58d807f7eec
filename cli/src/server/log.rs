//! The log of a command that keeps running, on standard error.

use std::io::{self, IsTerminal, Write};
use std::time::SystemTime;

use anyhow::{Result, bail};
use reflex_native::logging;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::account::variable;

pub fn start() -> Result<()> {
    let filter = logging::filter(variable(logging::LEVEL).as_deref())?;
    let is_text = match variable("REFLEX_LOG_FORMAT").map(|it| it.to_lowercase()).as_deref() {
        None => io::stderr().is_terminal(),
        Some("text") => true,
        Some("json") => false,
        Some(_) => bail!("REFLEX_LOG_FORMAT must be json or text"),
    };
    if is_text {
        let text = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
        // It would report a log that cannot be written with `eprintln!`, which then panics.
        tracing_subscriber::registry().with(filter).with(text.log_internal_errors(false)).init();
    } else {
        let now = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64);
        // In one write, so that lines never mix. A log that cannot be written stops nothing.
        logging::to_json(filter, Some(now), |_, line| {
            drop(io::stderr().write_all(format!("{line}\n").as_bytes()));
        });
    }
    Ok(())
}
