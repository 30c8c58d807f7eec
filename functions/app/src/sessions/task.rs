//! What can be said about a task without its repository.

use std::collections::HashSet;

use reflex_schema::{FileChange, Task, Versions};

use crate::{Error, Result, text};

const MAX_FILES: usize = 1000;
const MAX_WORDS: usize = 10_000;

/// Trims what was pasted, and refuses what no runner could work with.
pub fn tidy(task: &mut Task) -> Result<()> {
    let Task::Learn { correction } = task else {
        return Err(Error::Invalid("This server runs only `learn` sessions.".into()));
    };
    let words = correction.words.as_deref().map(str::trim).filter(|words| !words.is_empty());
    if words.is_some_and(|words| words.chars().count() > MAX_WORDS) {
        return Err(Error::Invalid(format!("Shorten `words` to {MAX_WORDS} characters.")));
    }
    correction.words = words.map(|words| words.replace("\r\n", "\n"));

    let base = match &mut correction.versions {
        Versions::Revisions { base, before, after } => {
            tidy_revision("before", before)?;
            tidy_revision("after", after)?;
            if before == after {
                return Err(Error::Invalid(
                    "`before` and `after` are the same. Name the agent's revision and yours."
                        .into(),
                ));
            }
            base
        }
        Versions::Files { base, files } => {
            check_files(files)?;
            base
        }
    };
    base.as_mut().map_or(Ok(()), |base| tidy_revision("base", base))
}

fn tidy_revision(field: &str, revision: &mut String) -> Result<()> {
    *revision = text::line(field, revision, 255)?.to_owned();
    if revision.starts_with('-') {
        return Err(Error::Invalid(format!("`{field}` must be a branch, a tag or a commit.")));
    }
    Ok(())
}

fn check_files(files: &[FileChange]) -> Result<()> {
    if files.len() > MAX_FILES {
        return Err(Error::Invalid(format!("Send at most {MAX_FILES} files, or name revisions.")));
    }
    let mut paths = HashSet::new();
    for FileChange { path, .. } in files {
        let leaves_tree = |part: &str| matches!(&*part.to_lowercase(), "" | "." | ".." | ".git");
        if path.len() > 4096 || path.contains(char::is_control) || path.split('/').any(leaves_tree)
        {
            return Err(Error::Invalid(format!(
                "A `path` must lead from the repository's root, like src/app.py. {path:?} does not."
            )));
        }
        if !paths.insert(path) {
            return Err(Error::Invalid(format!("Send each file once. {path:?} comes twice.")));
        }
    }
    if files.iter().all(|file| file.before == file.after) {
        return Err(Error::Invalid(
            "No file differs between `before` and `after`. Send the files that you corrected."
                .into(),
        ));
    }
    Ok(())
}

pub fn title(task: &Task) -> String {
    let Task::Learn { correction } = task else { return String::new() };
    let title = match (&correction.words, &correction.versions) {
        (Some(words), _) => words.lines().next().unwrap_or_default().to_owned(),
        (None, Versions::Revisions { before, after, .. }) => {
            format!("Correction from {before} to {after}")
        }
        (None, Versions::Files { files, .. }) => match files.as_slice() {
            [file] => format!("Correction to {}", file.path),
            files => format!("Correction to {} files", files.len()),
        },
    };
    text::shorten(&title, 120)
}
