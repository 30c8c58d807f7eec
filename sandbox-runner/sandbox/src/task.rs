//! What to run, and what came of it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::Limit;

/// Where a task leaves files for [`Session::reports`](crate::Session::reports).
pub const REPORTS_DIR: &str = "/run/reflex/reports";
/// Where a task finds [`Access::cache`](crate::Access::cache). Compilers keep their builds here.
pub const CACHE_DIR: &str = "/run/reflex/cache";
/// How much of the end of a command's output is kept.
pub const KEPT_OUTPUT_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Task {
    pub argv: Vec<OsString>,
    /// The working folder: from the top of the first repository, or else absolute.
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
    pub input: Vec<u8>,
    pub time_limit: Duration,
    /// Whether the task uses this process's standard streams, so that nothing is captured.
    pub attached: bool,
}

impl Task {
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            dir: PathBuf::new(),
            env: Vec::new(),
            input: Vec::new(),
            time_limit: Self::DEFAULT_TIME_LIMIT,
            attached: false,
        }
    }

    pub fn shell(script: &str) -> Self {
        Self::new(["/bin/sh", "-c", script])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// As a shell reports it: 128 + N after signal N, 127 for an unknown command.
    Code(u8),
    TimedOut,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub exit: Exit,
    /// The limit that stopped the task. Unless it is time, the last line of `output` names it.
    pub limit: Option<Limit>,
    /// The last 64 KiB of standard output and standard error, interleaved and redacted.
    pub output: String,
    /// How much it printed in all.
    pub output_bytes: u64,
    pub duration: Duration,
    pub(crate) ending: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// "exited with 1", or "was stopped at the memory limit of 8.0 GiB".
    pub fn ending(&self) -> &str {
        &self.ending
    }
}
