//! Sends the application's log to the Worker's console.

use std::io::{self, Write};

pub fn to_console() {
    // The platform adds the time, and Wasm has no system clock to ask.
    let subscriber = tracing_subscriber::fmt().without_time().with_target(false);
    // A Worker that recovers from a panic starts again, and may find the subscriber set.
    drop(subscriber.with_writer(|| Console).try_init());
}

/// The subscriber writes each record in one call.
struct Console;

impl Write for Console {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        worker::console_error!("{}", String::from_utf8_lossy(record).trim_end());
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
