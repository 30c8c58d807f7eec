//! What can be said about a task without its repository.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reflex_schema::{
    Correction, FalseAlarm, FileChange, Image, MAX_IMAGE_BYTES, MAX_IMAGES, MAX_REQUEST_CHARS,
    MAX_STATEMENT_CHARS, Message, RuleChange, SessionKind, Task, Versions,
};

use crate::reviews::rounds::pull_number;
use crate::{Error, Result, text};

const MAX_FILES: usize = 1000;
const MAX_WORDS: usize = 10_000;
const MAX_GLOBS: usize = 100;
pub const MAX_TITLE: usize = 120;

fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(message.into()))
}

pub fn refuse_servers_own(task: &Task) -> Result<()> {
    if task.is_servers_own() { invalid("Only the server starts this task.") } else { Ok(()) }
}

/// Trims what was pasted, and refuses what no runner could work with.
pub fn tidy(task: &mut Task) -> Result<()> {
    let kind = task.kind();
    match task {
        Task::Learn { correction } => tidy_correction(correction),
        Task::Check { .. } | Task::TendLessons { .. } => Ok(()),
        Task::ReadRule { .. } | Task::RollOut {} => Ok(()),
        Task::PublishSkill { .. } | Task::ReplaySkill { .. } | Task::Survey {} => Ok(()),
        Task::Route {
            into:
                Some(
                    SessionKind::Route
                    | SessionKind::Revise
                    | SessionKind::Read
                    | SessionKind::Check
                    | SessionKind::Skill
                    | SessionKind::Rollout
                    | SessionKind::Replay
                    | SessionKind::Studio
                    | SessionKind::Prototype
                    | SessionKind::Survey,
                ),
            ..
        } => invalid("`into` must be a kind that people ask for, such as `build`, or absent."),
        Task::Qa { request } | Task::Coverage { request, .. } => {
            kind.fill_in(request);
            tidy_message(request)
        }
        Task::Route { request, into, .. } => {
            into.unwrap_or(kind).fill_in(request);
            tidy_message(request)
        }
        Task::Studio { request } if request.is_empty() => {
            request.text.clear();
            Ok(())
        }
        Task::Studio { request } | Task::Prototype { request } => tidy_message(request),
        Task::Build { request, .. } => tidy_message(request),
        Task::Triage { request } | Task::Insights { request } => tidy_message(request),
        Task::Review { request, revision, base } => tidy_review(request, revision, base),
        Task::Fresh { memory, request } => {
            tidy_revisions("memory", memory)?;
            text::optional_prose("request", request, MAX_REQUEST_CHARS)
        }
        Task::FalseAlarm { rule, memory, alarm } => {
            *rule = text::line("rule", rule, 80)?.to_owned();
            tidy_revisions("memory", memory)?;
            tidy_alarm(alarm)
        }
        Task::Revise { rule, memory, change } => {
            *rule = text::line("rule", rule, 80)?.to_owned();
            tidy_revisions("memory", memory)?;
            tidy_change(change)
        }
        Task::Read { revision, base } => {
            tidy_revisions("revision", [revision])?;
            tidy_revisions("base", base)
        }
    }
}

pub fn tidy_message(message: &mut Message) -> Result<()> {
    message.text = text::prose("text", &message.text, MAX_REQUEST_CHARS)?;
    if message.text.is_empty() && message.images.is_empty() {
        return invalid("`text` is empty. Say what should be done.");
    }
    if message.images.len() > MAX_IMAGES {
        return invalid(format!("Send at most {MAX_IMAGES} images at a time."));
    }
    message.images.iter_mut().try_for_each(tidy_image)
}

/// An image that a provider refuses would fail every later turn of its session.
pub fn tidy_image(image: &mut Image) -> Result<()> {
    // `base64` wraps its lines.
    image.base64.retain(|character| !character.is_ascii_whitespace());
    if image.base64.len() > MAX_IMAGE_BYTES {
        let limit = MAX_IMAGE_BYTES >> 20;
        return invalid(format!("An image may take {limit} MiB as Base64. Scale it down."));
    }
    let Ok(bytes) = BASE64_STANDARD.decode(&image.base64) else {
        return invalid("An image's `base64` must be standard Base64, with no `data:` prefix.");
    };
    // Files are often named for another format than they have, and providers go by the content.
    let media_type = match bytes.as_slice() {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return invalid("An image must be a PNG, JPEG, GIF or WebP."),
    };
    image.media_type = media_type.into();
    Ok(())
}

fn tidy_review(
    request: &mut Message,
    revision: &mut Option<String>,
    base: &mut Option<String>,
) -> Result<()> {
    let mut words = text::prose("text", &request.text, MAX_REQUEST_CHARS)?;
    if revision.is_none() {
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((&words, ""));
        *revision =
            Some(first.trim_end_matches([',', ':', '.']).trim_matches(['`', '<', '>']).into());
        words = rest.trim_start().to_owned();
    }
    request.text = words;
    let revision = revision.get_or_insert_default();
    if revision.trim().is_empty() {
        return invalid("Say what to review: a pull request such as #12, a branch or a commit.");
    } else if !request.images.is_empty() {
        return invalid("A review takes no images. Say in words what the change is for.");
    }
    *revision = text::line("revision", revision, 500)?.to_owned();
    match pull_number(revision) {
        Some(_) if base.is_some() => invalid("A pull request has its own base. Leave `base` out."),
        Some(_) => Ok(()),
        None => tidy_revisions("revision", [revision]).and(tidy_revisions("base", base)),
    }
}

fn tidy_correction(correction: &mut Correction) -> Result<()> {
    text::optional_prose("words", &mut correction.words, MAX_WORDS)?;
    match &mut correction.versions {
        Versions::Revisions { base, before, after } => {
            tidy_revisions("before", [&mut *before])?;
            tidy_revisions("after", [&mut *after])?;
            if before == after {
                return invalid(
                    "`before` and `after` are the same. Name the agent's revision and yours.",
                );
            }
            tidy_revisions("base", base)
        }
        Versions::Files { base, files } => {
            check_files(files)?;
            tidy_revisions("base", base)
        }
    }
}

fn tidy_alarm(alarm: &mut FalseAlarm) -> Result<()> {
    check_path(&alarm.path)?;
    let lines = alarm.code.as_ref().map_or(usize::MAX, |code| code.lines().count());
    if !(1..=lines).contains(&(alarm.line as usize)) {
        return invalid("`line` must be a line of the file, counted from 1.");
    }
    tidy_revisions("revision", &mut alarm.revision)?;
    text::optional_prose("words", &mut alarm.words, MAX_WORDS)
}

fn tidy_change(change: &mut RuleChange) -> Result<()> {
    match change {
        RuleChange::Retire { reason } => {
            *reason = text::line("reason", reason, MAX_STATEMENT_CHARS)?.to_owned();
        }
        RuleChange::Edit { statement: None, rationale: None, level: None, scope: None } => {
            return invalid("Give a new `statement`, `rationale`, `level` or `scope`.");
        }
        RuleChange::Edit { statement, rationale, scope, .. } => {
            if let Some(statement) = statement {
                *statement = text::line("statement", statement, MAX_STATEMENT_CHARS)?.to_owned();
            }
            if let Some(rationale) = rationale {
                *rationale = text::prose("rationale", rationale, MAX_WORDS)?;
            }
            for globs in scope.iter_mut().flat_map(|it| [&mut it.include, &mut it.exclude]) {
                if globs.len() > MAX_GLOBS {
                    return invalid(format!("A list of `scope` holds at most {MAX_GLOBS} globs."));
                }
                for glob in globs {
                    *glob = text::line("scope", glob, 500)?.to_owned();
                }
            }
        }
    }
    Ok(())
}

fn tidy_revisions<'a>(
    field: &str,
    revisions: impl IntoIterator<Item = &'a mut String>,
) -> Result<()> {
    for revision in revisions {
        *revision = text::line(field, revision, 255)?.to_owned();
        // Git takes the last two for searches, and a search can cost a runner all of its memory.
        if revision.starts_with('-') || revision.contains(':') || revision.contains("^{/") {
            return invalid(format!("`{field}` must be a branch, a tag or a commit."));
        }
    }
    Ok(())
}

pub fn check_path(path: &str) -> Result<()> {
    let leaves_tree = |part: &str| matches!(&*part.to_lowercase(), "" | "." | ".." | ".git");
    if path.len() > 4096 || path.contains(char::is_control) || path.split('/').any(leaves_tree) {
        return invalid(format!(
            "A `path` must lead from the repository's root, like src/app.py. {path:?} does not."
        ));
    }
    Ok(())
}

fn check_files(files: &[FileChange]) -> Result<()> {
    if files.len() > MAX_FILES {
        return Err(Error::Invalid(format!("Send at most {MAX_FILES} files, or name revisions.")));
    }
    let mut paths = HashSet::new();
    for FileChange { path, .. } in files {
        check_path(path)?;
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

/// What the person wrote.
pub fn words(task: &Task) -> Option<&str> {
    match task {
        Task::Learn { correction } => correction.words.as_deref(),
        Task::Build { request, .. } | Task::Route { request, .. } => Some(&request.text),
        Task::Triage { request } | Task::Insights { request } => Some(&request.text),
        Task::Review { request, .. } => Some(&request.text),
        Task::Studio { request } | Task::Prototype { request } => Some(&request.text),
        Task::Qa { request } | Task::Coverage { request, .. } => Some(&request.text),
        Task::Fresh { request, .. } => request.as_deref(),
        Task::FalseAlarm { alarm, .. } => alarm.words.as_deref(),
        Task::Revise { .. } | Task::Read { .. } => None,
        Task::Check { .. } | Task::TendLessons { .. } => None,
        Task::ReadRule { .. } | Task::RollOut {} => None,
        Task::PublishSkill { .. } | Task::ReplaySkill { .. } | Task::Survey {} => None,
    }
}

pub fn rule(task: &Task) -> Option<&str> {
    match task {
        Task::FalseAlarm { rule, .. } | Task::Revise { rule, .. } => Some(rule),
        _ => None,
    }
}

pub fn title(task: &Task) -> String {
    let title = match (task, words(task).and_then(|words| words.lines().next())) {
        (Task::FalseAlarm { rule, alarm, .. }, _) => {
            format!("False alarm of {rule} in {}", alarm.path)
        }
        (Task::Review { revision: Some(revision), .. }, _) if pull_number(revision).is_none() => {
            format!("Review {revision}")
        }
        (_, Some(first_line)) => first_line.to_owned(),
        (Task::Learn { correction }, None) => match &correction.versions {
            Versions::Revisions { before, after, .. } => {
                format!("Correction from {before} to {after}")
            }
            Versions::Files { files, .. } => match files.as_slice() {
                [file] => format!("Correction to {}", file.path),
                files => format!("Correction to {} files", files.len()),
            },
        },
        (
            Task::Build { .. } | Task::Route { .. } | Task::Qa { .. } | Task::Coverage { .. },
            None,
        ) => "A request in images".into(),
        (Task::Triage { .. } | Task::Insights { .. }, None) => "A question in images".into(),
        (Task::Studio { .. }, None) => crate::studio::UNTITLED.into(),
        (Task::Prototype { .. }, None) => "An idea in images".into(),
        (Task::Review { .. }, None) => "A review".into(),
        (Task::Fresh { .. }, None) => "A fresh agent, with and without the memory".into(),
        (Task::Revise { rule, change: RuleChange::Edit { .. }, .. }, None) => {
            format!("Edit {rule}")
        }
        (Task::Revise { rule, .. }, None) => format!("Retire {rule}"),
        (Task::Check { .. }, None) => "Check of a pull request".into(),
        (Task::TendLessons { without }, None) => format!("Drop {}", without.join(", ")),
        (Task::PublishSkill { change }, None) => {
            let verb = if change.file.is_some() { "Publish" } else { "Retire" };
            format!("{verb} the skill {}", change.name)
        }
        (Task::ReplaySkill { replay }, None) => format!("With and without {}", replay.name),
        (Task::ReadRule { rule }, None) => format!("Read the rule {rule}"),
        (Task::RollOut {}, None) => "Roll out a rule".into(),
        (Task::Survey {}, None) => "Survey of the rules and skills".into(),
        (Task::Read { revision, .. }, None) => format!("Files changed by {revision}"),
    };
    text::shorten(&title, MAX_TITLE)
}
