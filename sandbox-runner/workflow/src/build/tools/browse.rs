//! Finding files by name and by content.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use globset::GlobBuilder;
use rayon::prelude::*;
use reflex_git::{Entry, EntryKind, Repo};
use reflex_sandbox::Secrets;
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::{Location, prefix};
use super::text::{is_binary, without_mark};
use super::{Call, Done, PAGE_BYTES, Scene, refuse};
use crate::count;

const MAX_ROWS: usize = 400;
const MAX_MATCHES: usize = 200;
const MATCH_BYTES: usize = 300;
const MAX_SEARCHED_BYTES: u64 = 8 << 20;
/// How many files one git process reads.
const BATCH_FILES: usize = 1024;

/// A file, and the path by which the agent knows it.
type Named<'a> = (String, &'a Entry);

/// For each repository, its files below `path` that match `glob`.
fn select<'a>(
    Scene { bench, .. }: &Scene,
    listing: &'a [Vec<Entry>],
    path: Option<&str>,
    glob: Option<&str>,
) -> Result<Vec<Vec<Named<'a>>>> {
    let path = path.filter(|path| !matches!(*path, "" | "." | "./"));
    let within = path.map(|path| Location::of(bench, path)).transpose()?;
    let glob = glob.filter(|glob| !glob.is_empty()).map(|glob| {
        let anywhere = format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/'));
        let built = GlobBuilder::new(&anywhere).literal_separator(true).build();
        built.or_else(|fault| refuse(format!("The glob is not valid: {}", fault.kind())))
    });
    let glob = glob.transpose()?.map(|glob| glob.compile_matcher());
    let mut exists = within.is_none();
    let mut selected = Vec::new();
    for (place, entries) in bench.places().iter().zip(listing) {
        let is_within = |entry: &&Entry| {
            within.as_ref().is_none_or(|it| {
                it.place.name == place.name && Path::new(&entry.path).starts_with(&it.path)
            })
        };
        let prefix = prefix(bench, place);
        let named = entries.iter().filter(is_within).inspect(|_| exists = true);
        let named = named.map(|entry| (format!("{prefix}{}", entry.path), entry));
        let is_wanted = |(name, _): &Named| glob.as_ref().is_none_or(|glob| glob.is_match(name));
        selected.push(named.filter(is_wanted).collect());
    }
    match path {
        Some(path) if !exists => {
            refuse(format!("There is nothing at `{path}`, or git ignores it."))
        }
        _ => Ok(selected),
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
        let listing = scene.kit.listing()?;
        let files = select(scene, &listing, self.path.as_deref(), self.glob.as_deref())?.concat();
        if files.is_empty() {
            return Done::well("No file matches.", "No files");
        }
        let mut rows = folded(&files, 1);
        for depth in 2.. {
            let deeper = folded(&files, depth);
            if rows.len() == files.len() && rows == deeper
                || deeper.len() > MAX_ROWS && rows.len() > 1
            {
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
fn folded(files: &[Named], depth: usize) -> Vec<String> {
    let mut rows = BTreeMap::<&str, (usize, EntryKind)>::new();
    for (name, entry) in files {
        let end = name.match_indices('/').nth(depth - 1).map_or(name.len(), |(at, _)| at + 1);
        rows.entry(&name[..end]).or_insert((0, entry.kind)).0 += 1;
    }
    let row = |(name, (files, kind)): (&str, _)| match kind {
        _ if name.ends_with('/') => format!("{name} ({})", count(files, "file")),
        EntryKind::Symlink => format!("{name} (a link)"),
        EntryKind::Submodule => format!("{name} (a submodule; look inside with shell)"),
        _ => name.to_owned(),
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
        let (listing, secrets) = (scene.kit.listing()?, scene.bench.secrets());
        let selected = select(scene, &listing, self.path.as_deref(), self.glob.as_deref())?;
        let (mut text, mut matches) = (String::new(), 0);
        for (place, mut files) in scene.bench.places().iter().zip(selected) {
            files.retain(|(_, entry)| entry.kind.is_file());
            let repo = &place.workspace.repo;
            for round in files.chunks(BATCH_FILES * rayon::current_num_threads()) {
                scene.halt.check()?;
                let batches = round.par_chunks(BATCH_FILES);
                let found = batches.map(|batch| matches_in(repo, batch, &pattern, secrets));
                for row in found.collect::<Result<Vec<_>>>()?.concat() {
                    if matches == MAX_MATCHES || text.len() + row.len() > PAGE_BYTES {
                        text += "[There are more. Narrow the pattern, `path` or `glob`.]";
                        return Done::well(text, format!("Over {matches} matching lines"));
                    }
                    writeln!(text, "{row}")?;
                    matches += 1;
                }
            }
        }
        let text = if matches == 0 { "No line matches.".to_owned() } else { text };
        Done::well(text, count(matches, "matching line"))
    }
}

fn matches_in(
    repo: &Repo,
    files: &[Named],
    pattern: &Regex,
    secrets: &Secrets,
) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    let blobs = files.iter().map(|(_, entry)| &entry.oid);
    repo.read_blobs(blobs, MAX_SEARCHED_BYTES, |position, bytes| {
        if rows.len() > MAX_MATCHES || is_binary(&bytes) || !pattern.is_match(without_mark(&bytes))
        {
            return;
        }
        let bytes = secrets.redact_bytes(without_mark(&bytes));
        let lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
        let found = lines.filter_map(|(number, line)| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let text = around(line, pattern.find(line)?.start());
            Some(format!("{}:{number}:{text}", files[position].0))
        });
        rows.extend(found.take(MAX_MATCHES + 1));
    })?;
    Ok(rows)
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
