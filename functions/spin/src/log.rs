//! Sends the application's log to standard error, which Spin prints and keeps.

use std::io::{self, Write};

use spin_sdk::wasip3::cli::stderr;
use spin_sdk::wasip3::{spawn, wit_stream};

pub fn to_stderr() {
    let subscriber = tracing_subscriber::fmt().without_time().with_target(false);
    // An instance that could not start tries again, and finds the subscriber set.
    drop(subscriber.with_writer(|| Stderr).try_init());
}

/// The subscriber writes each record in one call.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let line = record.to_vec();
        spawn(async {
            let (mut writer, reader) = wit_stream::new();
            let written = stderr::write_via_stream(reader);
            writer.write_all(line).await;
            drop(writer);
            _ = written.await;
        });
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
