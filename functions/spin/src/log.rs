//! Sends the application's log to standard error, which Spin prints and keeps.

use anyhow::Result;
use reflex_app::logging::{self, Level};
use reflex_app::ports::System;
use spin_sdk::variables;
use spin_sdk::wasip3::cli::stderr;
use spin_sdk::wasip3::{spawn, wit_stream};

/// A bad level is an error, which needs a log to be seen in.
pub async fn to_stderr() -> Result<()> {
    let level = variables::get(logging::LEVEL.to_lowercase()).await.ok();
    let (filter, outcome) = match logging::filter(level.as_deref()) {
        Ok(filter) => (filter, Ok(())),
        Err(error) => (logging::filter(None)?, Err(error)),
    };
    logging::to_json(filter, Some(|| crate::Wasi.now()), write);
    outcome
}

fn write(_: Level, line: &str) {
    let line = format!("{line}\n").into_bytes();
    spawn(async {
        let (mut writer, reader) = wit_stream::new();
        let written = stderr::write_via_stream(reader);
        writer.write_all(line).await;
        drop(writer);
        _ = written.await;
    });
}
