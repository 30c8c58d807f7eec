use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git ({0}). Install git 2.31 or later and put it on PATH")]
    Spawn(io::Error),
    #[error("{} is not in a git working tree. Run this inside one, or create one with `git init`", .0.display())]
    NotARepository(PathBuf),
    #[error("`{0}` is not a revision of this repository. `git log --oneline --all` lists them")]
    UnknownRevision(String),
    #[error("git cannot store `{0}`. Use a relative path with no `..` or `.git` in it")]
    InvalidPath(String),
    #[error("git cannot write to this repository ({0}). Make its .git folder writable")]
    ReadOnly(String),
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} gave output that Reflex cannot read")]
    Unreadable(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}
