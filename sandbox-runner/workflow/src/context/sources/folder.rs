//! A folder on the runner: a design system's checkout or package, or notes about customers.

use std::fs::File;
use std::io::Read as _;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use reflex_rules::is_binary;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::bench::tools::as_text;
use crate::context::api::{MAX_ANSWER_BYTES, refuse, too_large};
use crate::context::source::{Item, Operation, Page, Source, parse, start_of};

const MAX_FILES: usize = 100_000;
const PAGE: usize = 20;
const LISTED: usize = 300;
const LINES: usize = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    path: PathBuf,
}

pub struct Folder {
    root: PathBuf,
    title: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    /// As a search gives it.
    path: String,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Each must be in a file's path or its text. With none, the files are listed.
    words: String,
    cursor: Option<String>,
}

impl Folder {
    pub fn new(Settings { path }: Settings, title: &'static str) -> Result<Self> {
        let path = match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.clone(),
        };
        // A relative one would be found in whichever repository Reflex runs in.
        ensure!(path.is_absolute(), "its `path` must start with / or ~");
        let root = path.canonicalize().ok().filter(|root| root.is_dir());
        Ok(Self { root: root.with_context(|| format!("{} is no folder", path.display()))?, title })
    }

    /// Hidden files, links and installed dependencies are left out.
    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.standard_filters(false).hidden(true);
        walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != "node_modules");
        let files =
            walk.build().flatten().filter(|it| it.file_type().is_some_and(|it| it.is_file()));
        let paths =
            files.filter_map(|it| Some(it.path().strip_prefix(&self.root).ok()?.to_owned()));
        let mut paths: Vec<_> = paths.take(MAX_FILES + 1).collect();
        ensure!(
            paths.len() <= MAX_FILES,
            "it holds over {MAX_FILES} files. Name a folder inside it"
        );
        paths.sort();
        Ok(paths)
    }

    fn bytes(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.root.join(path))?
            .take(MAX_ANSWER_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read(&self, path: &str) -> Result<Page> {
        let real = self.root.join(path).canonicalize().ok().filter(|real| real.is_file());
        let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let inside = real.as_deref().and_then(|real| real.strip_prefix(&self.root).ok());
        let Some(inside) = inside.filter(|inside| !inside.components().any(is_hidden)) else {
            return refuse("The folder has no such file.");
        };
        let bytes = self.bytes(inside)?;
        if bytes.len() > MAX_ANSWER_BYTES {
            return too_large();
        }
        let image = reflex_agent::image(&bytes).or_else(|fault| refuse(fault.to_string()))?;
        let text = match &image {
            Some(_) => "An image.".to_owned(),
            None if is_binary(&bytes) => return refuse("It is a binary or UTF-16 file."),
            None => as_text(&bytes),
        };
        let item = Item { title: inside.display().to_string(), url: None, text };
        Ok(Page { images: image.into_iter().collect(), ..item.into() })
    }

    fn search(&self, Search { words, cursor }: Search) -> Result<Page> {
        let start = cursor.and_then(|cursor| cursor.parse::<usize>().ok()).unwrap_or(0);
        let (words, files) = (words.to_lowercase(), self.files()?);
        let words: Vec<_> = words.split_whitespace().collect();
        let next = |size: usize, all: usize| {
            (start.saturating_add(size) < all).then(|| (start + size).to_string())
        };
        if words.is_empty() {
            let listed =
                files.iter().skip(start).take(LISTED).map(|it| format!("{}\n", it.display()));
            let item = Item {
                title: crate::count(files.len(), "file"),
                url: None,
                text: listed.collect(),
            };
            return Ok(Page { next: next(LISTED, files.len()), ..item.into() });
        }
        let found: Vec<_> =
            files.par_iter().filter_map(|path| self.matching(path, &words)).collect();
        let next = next(PAGE, found.len());
        Ok(Page {
            items: found.into_iter().skip(start).take(PAGE).collect(),
            next,
            ..Page::default()
        })
    }

    fn matching(&self, path: &Path, words: &[&str]) -> Option<Item> {
        let bytes = self.bytes(path).ok()?;
        let text = if is_binary(&bytes) { String::new() } else { as_text(&bytes) };
        let title = path.display().to_string();
        let all = format!("{title}\n{text}").to_lowercase();
        words.iter().all(|word| all.contains(word)).then(|| {
            let has_word =
                |line: &&str| words.iter().any(|word| line.to_lowercase().contains(word));
            let lines = text.lines().filter(has_word).take(LINES);
            let lines: Vec<_> = lines.map(|line| start_of(line, 400)).collect();
            Item { title, url: None, text: lines.join("\n…\n") }
        })
    }
}

impl Source for Folder {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![
            Operation::new::<Search>("search", &format!("{}: finds files by words.", self.title)),
            Operation::new::<Read>("read", &format!("{}: shows a text or an image.", self.title)),
        ])
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page> {
        match operation {
            "read" => self.read(&parse::<Read>(input)?.path),
            _ => self.search(parse(input)?),
        }
    }

    fn test(&self) -> Result<String> {
        Ok(format!("{} in {}", crate::count(self.files()?.len(), "file"), self.root.display()))
    }
}
