//! Finding files by name and by content.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use anyhow::Result;
use globset::GlobBuilder;
use reflex_rules::is_binary;
use reflex_sandbox::{Secrets, SeenFile};
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::{Location, prefix};
use super::text::without_mark;
use super::{Call, Done, PAGE_BYTES, Scene, refuse};
use crate::bench::watch::watch;
use crate::count;

const MAX_ROWS: usize = 400;
const MAX_MATCHES: usize = 200;
const MATCH_BYTES: usize = 300;
const MAX_SEARCHED_BYTES: u64 = 8 << 20;

/// What `look` makes of each file below `path` that matches `glob`. It is also given the path by
/// which the agent knows the file.
fn survey<T: Send>(
    Scene { bench, halt, .. }: &Scene,
    (path, glob): (Option<&str>, Option<&str>),
    look: impl Fn(String, &SeenFile) -> Option<T> + Sync,
) -> Result<Vec<T>> {
    let path = path.filter(|path| !matches!(*path, "" | "." | "./"));
    let within = path.map(|path| Location::of(bench, path)).transpose()?;
    let glob = glob.filter(|glob| !glob.is_empty()).map(|glob| {
        let anywhere = format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/'));
        let built = GlobBuilder::new(&anywhere).literal_separator(true).build();
        built.or_else(|fault| refuse(format!("The glob is not valid: {}", fault.kind())))
    });
    let glob = glob.transpose()?.map(|glob| glob.compile_matcher());
    let (exists, is_halted) = (AtomicBool::new(false), AtomicBool::new(false));
    let (session, mut found) = (&bench.session, Vec::new());
    for (number, place) in bench.places().iter().enumerate() {
        let folder = match &within {
            Some(within) if within.place.name != place.name => continue,
            Some(within) => Path::new(&within.path),
            None => Path::new(""),
        };
        let prefix = prefix(bench, place);
        let look = |file: &SeenFile| {
            exists.store(true, Relaxed);
            let name = format!("{prefix}{}", file.path.display());
            let is_wanted = glob.as_ref().is_none_or(|glob| glob.is_match(&name));
            (is_wanted && !is_halted.load(Relaxed)).then(|| look(name, file))?
        };
        let check = |_: &[u8]| Ok(halt.check().inspect_err(|_| is_halted.store(true, Relaxed))?);
        found.extend(watch(session, |_| session.browse(number, folder, &look), check)??);
    }
    match path {
        Some(path) if !exists.load(Relaxed) => {
            refuse(format!("There is nothing at `{path}`, or git ignores it."))
        }
        _ => Ok(found),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFiles {
    /// A folder. By default, everything.
    path: Option<String>,
    /// Such as `*.py` or `tests/**/test_*.py`. It may match at any depth.
    glob: Option<String>,
}

impl Call for ListFiles {
    const NAME: &str = "list_files";
    const DESCRIPTION: &str = include_str!("descriptions/list_files.md");

    fn subject(&self) -> String {
        self.glob.as_deref().or(self.path.as_deref()).unwrap_or(".").to_owned()
    }

    fn run(&self, scene: &Scene) -> Result<Done> {
        let scope = (self.path.as_deref(), self.glob.as_deref());
        let files = survey(scene, scope, |name, file| Some((name, file.is_link)))?;
        if files.is_empty() {
            return Done::well("No file matches.", "No files");
        }
        let deepest = files.iter().map(|(name, _)| name.split('/').count()).max().unwrap_or(1);
        let mut rows = folded(&files, 1);
        for deeper in (2..=deepest).map(|depth| folded(&files, depth)) {
            if deeper.len() > MAX_ROWS && rows.len() > 1 {
                break;
            }
            rows = deeper;
        }
        let mut text = String::new();
        for (number, row) in rows.iter().enumerate() {
            if text.len() + row.len() > PAGE_BYTES {
                write!(text, "[And {} more. Narrow `path` or `glob`.]", rows.len() - number)?;
                break;
            }
            writeln!(text, "{row}")?;
        }
        Done::well(text, count(files.len(), "file"))
    }
}

/// A row for each path of up to `depth` parts, and for each folder that holds longer ones.
fn folded(files: &[(String, bool)], depth: usize) -> Vec<String> {
    let mut rows = BTreeMap::<&str, (usize, bool)>::new();
    for (name, is_link) in files {
        let end = name.match_indices('/').nth(depth - 1).map_or(name.len(), |(at, _)| at + 1);
        rows.entry(&name[..end]).or_insert((0, *is_link)).0 += 1;
    }
    let row = |(name, (files, is_link)): (&str, _)| match is_link {
        _ if name.ends_with('/') => format!("{name} ({})", count(files, "file")),
        true => format!("{name} (a link)"),
        false => name.to_owned(),
    };
    rows.into_iter().map(row).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pattern: String,
    /// A folder or a file. By default, everything.
    path: Option<String>,
    /// Only files like this, such as `*.ts` or `*.{c,h}`.
    glob: Option<String>,
}

impl Call for Search {
    const NAME: &str = "search";
    const DESCRIPTION: &str = include_str!("descriptions/search.md");

    fn subject(&self) -> String {
        self.pattern.clone()
    }

    fn run(&self, scene: &Scene) -> Result<Done> {
        let pattern = RegexBuilder::new(&self.pattern).multi_line(true).crlf(true).build();
        let pattern = pattern.or_else(|fault| refuse(fault.to_string()))?;
        let (secrets, so_far) = (scene.bench.secrets(), AtomicUsize::new(0));
        let found = survey(scene, (self.path.as_deref(), self.glob.as_deref()), |name, file| {
            let bytes =
                (so_far.load(Relaxed) <= MAX_MATCHES).then(|| file.read(MAX_SEARCHED_BYTES))??;
            let rows = matches_in(&name, without_mark(&bytes), &pattern, secrets)?;
            so_far.fetch_add(rows.len(), Relaxed);
            Some(rows)
        })?;
        let (rows, mut text) = (found.concat(), String::new());
        for (shown, row) in rows.iter().enumerate() {
            if shown == MAX_MATCHES || text.len() + row.len() > PAGE_BYTES {
                text +=
                    "[There are more, in any of the files. Narrow the pattern, `path` or `glob`.]";
                return Done::well(text, format!("Over {shown} matching lines"));
            }
            writeln!(text, "{row}")?;
        }
        let text = if rows.is_empty() { "No line matches.".to_owned() } else { text };
        Done::well(text, count(rows.len(), "matching line"))
    }
}

fn matches_in(name: &str, bytes: &[u8], pattern: &Regex, secrets: &Secrets) -> Option<Vec<String>> {
    if is_binary(bytes) || !pattern.is_match(bytes) {
        return None;
    }
    let bytes = secrets.redact_bytes(bytes);
    let lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
    let rows = lines.filter_map(|(number, line)| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        Some(format!("{name}:{number}:{}", around(line, pattern.find(line)?.start())))
    });
    Some(rows.take(MAX_MATCHES + 1).collect())
}

/// The line, or of a long one the part around `at`.
fn around(line: &[u8], at: usize) -> String {
    let start = if line.len() > MATCH_BYTES { at.saturating_sub(MATCH_BYTES / 3) } else { 0 };
    let end = line.len().min(start + MATCH_BYTES);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!(
        "{}{}{}",
        dots(start > 0),
        String::from_utf8_lossy(&line[start..end]),
        dots(end < line.len())
    )
}
