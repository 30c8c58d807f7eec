use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Text that is not a rule or an eval.
    #[error("{0}")]
    Malformed(String),
    #[error("rule `{rule}` cannot be used: {problem}")]
    InvalidRule { rule: String, problem: String },
    #[error("{path} is broken. Repair or remove it.\n{problem}")]
    BrokenFile { path: String, problem: String },
    #[error("there is no rule `{0}`. `reflex rules` lists them")]
    UnknownRule(String),
    #[error("{0} is a link that leaves the repository's files. Replace it with a file or folder")]
    EscapingLink(String),
    #[error(
        "this sparse checkout leaves out the rules. Run `git sparse-checkout add .reflex .agents .claude .codex`"
    )]
    NotCheckedOut,
    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: io::Error },
    #[error("cannot write {path}: {cause}. Nothing was changed{}", way_out(.cause))]
    Write { path: String, cause: io::Error },
    #[error("cannot write the fix to {path}: {cause}{}", way_out(.cause))]
    Fix { path: String, cause: io::Error },
    #[error("{0} changed while Reflex was working. Nothing was written; try again")]
    ChangedMeanwhile(String),
    #[error(
        "HEAD and `{0}` share no history. In a shallow clone, run `git fetch --unshallow` first"
    )]
    NoMergeBase(String),
    #[error(transparent)]
    Git(#[from] reflex_git::Error),
}

fn way_out(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "",
        _ => ". Make it writable and try again",
    }
}

/// An error followed by its causes, which is where ast-grep says what is wrong.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let parts: Vec<_> = chain.map(|error| error.to_string()).collect();
    parts.iter().map(|part| part.trim_end_matches('.')).collect::<Vec<_>>().join(": ")
}
