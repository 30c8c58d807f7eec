use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no sandbox: bubblewrap (`bwrap`) is not on PATH. It needs Linux; install it with \
         `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`"
    )]
    NotInstalled,
    #[error(
        "no sandbox: bubblewrap cannot start one ({0}). It needs user namespaces: on Ubuntu \
         24.04 and later load the AppArmor profile `bwrap-userns-restrict`; in a container, \
         allow nested namespaces"
    )]
    Unusable(String),
    #[error("the sandbox did not start: {0}")]
    NotStarted(String),
    #[error(
        "an earlier command made {} a symbolic link, so nothing can be mounted there. \
         Start from a fresh workspace", .0.display()
    )]
    LinkInTheWay(PathBuf),
    #[error("the report `{name}` is larger than {} MiB. Keep the tests' output out of it", .limit >> 20)]
    ReportTooLarge { name: String, limit: u64 },
    #[error("cannot make a scratch folder ({0}). Point TMPDIR at a writable folder")]
    NoScratch(io::Error),
    #[error("cannot copy {} into the sandbox ({cause}). Make it readable, or have git ignore it", .path.display())]
    Copy { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Git(#[from] reflex_git::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
