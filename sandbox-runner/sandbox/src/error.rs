use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no sandbox: {cause}. {advice}")]
    Unavailable { cause: String, advice: String },
    #[error("{origin} is not valid: {fault}")]
    Settings { origin: String, fault: String },
    #[error("the command did not start: {0}")]
    NotStarted(String),
    #[error("the sandbox ended while a command was running. {0}")]
    Ended(String),
    #[error("set-up failed: {step} {ending}.\n{output}")]
    SetUp { step: String, ending: String, output: String },
    #[error("the service `{name}` {fault}.\n{log}")]
    Service { name: String, fault: String, log: String },
    #[error("cannot {action} `{path}`: {cause}")]
    File { action: &'static str, path: String, cause: String },
    #[error("the repositories at {0} and {1} overlap or share a name. Give each a name of its own")]
    Overlap(PathBuf, PathBuf),
    #[error("the report `{name}` is larger than {} MiB. Keep the tests' output out of it", .limit >> 20)]
    ReportTooLarge { name: String, limit: u64 },
    #[error("there is no patch: {0}")]
    NoPatch(String),
    #[error("cannot make a scratch folder ({0}). Point TMPDIR at a writable folder")]
    NoScratch(io::Error),
    #[error("cannot copy {} into the sandbox ({cause}). Make it readable, or have git ignore it", .path.display())]
    Copy { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Git(#[from] reflex_git::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn unavailable(cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self::Unavailable { cause: cause.into(), advice: advice.into() }
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::Io(errno.into())
    }
}
