//! What to run, and what came of it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Where a task leaves files for [`Workspace::reports`](crate::Workspace::reports).
pub const REPORTS_DIR: &str = "/run/reflex/reports";
/// Where a task finds [`Task::cache`]. Compilers keep their builds here.
pub const CACHE_DIR: &str = "/run/reflex/cache";
pub(crate) const HOME_DIR: &str = "/run/reflex/home";

#[derive(Clone, Debug)]
pub struct Task {
    pub argv: Vec<OsString>,
    /// The working folder, from the top of the workspace.
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
    pub time_limit: Duration,
    /// A host folder that the task may write and that outlives it.
    pub cache: Option<PathBuf>,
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
            time_limit: Self::DEFAULT_TIME_LIMIT,
            cache: None,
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
    /// The last 64 KiB of standard output and standard error, interleaved.
    pub output: String,
    pub duration: Duration,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}
