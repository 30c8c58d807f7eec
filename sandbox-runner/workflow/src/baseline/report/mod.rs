//! What a test runner reported, whatever its format.

mod cargo;
#[cfg(test)]
mod fuzz;
mod go;
mod javascript;
mod junit;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::suite::Suite;

const EXCERPT_BYTES: usize = 2000;
const KEPT_FRAMES: usize = 8;
const EXPLAINED_FAILURES: usize = 5;
const NAMED_FAILURES: usize = 30;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub tests: Vec<Test>,
    pub faults: Vec<Fault>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Test {
    /// Unique in its suite, and the same from run to run.
    pub id: String,
    /// The part of `id` that the source gives as the test's name. Parameters follow it.
    title: Range<usize>,
    /// The test's file from the top of the repository, or in Go its folder.
    pub place: Option<String>,
    pub status: Status,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// Something that kept tests from running: an import error, a failed build, a crash.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    pub place: String,
    pub detail: String,
}

impl Test {
    fn new(prefix: &str, title: &str, parameters: &str, status: Status) -> Self {
        let (id, title) =
            (format!("{prefix}{title}{parameters}"), prefix.len()..prefix.len() + title.len());
        Self { id, title, place: None, status, detail: String::new() }
    }

    fn at(self, place: impl Into<Option<String>>) -> Self {
        Self { place: place.into(), ..self }
    }

    fn saying(self, output: &str) -> Self {
        let output = if self.status == Status::Passed { "" } else { output };
        Self { detail: excerpt(&without_deep_frames(output)).to_owned(), ..self }
    }

    pub fn title(&self) -> &str {
        &self.id[self.title.clone()]
    }

    /// What all cases of one parametrized test share.
    pub fn family(&self) -> &str {
        &self.id[..self.title.end]
    }

    pub fn parameters(&self) -> &str {
        &self.id[self.title.end..]
    }
}

impl Report {
    /// Reads the `files` that `suite` wrote while the repository was mounted at `root`.
    pub fn read(suite: &Suite, root: &Path, files: &[(String, Vec<u8>)]) -> Self {
        let mut report = Self::default();
        let places = Places { root, dir: &suite.dir };
        for (name, content) in files {
            let text = String::from_utf8_lossy(content);
            let text = text.trim_start_matches('\u{feff}');
            let (name, format) = name.rsplit_once('.').unwrap_or_default();
            let read = match format {
                "junit" => junit::read(text, &places, junit::Dialect::Any, &mut report),
                "pytest" => junit::read(text, &places, junit::Dialect::Pytest, &mut report),
                "jest" => javascript::read_jest(text, &places, &mut report),
                "mocha" => javascript::read_mocha(text, &places, &mut report),
                _ => Ok(()),
            };
            // These are read line by line, and pass over what they do not know.
            match format {
                "node" => javascript::read_node(text, &places, &mut report),
                "cargo" => cargo::read(text, &places, &mut report),
                "go" => go::read(text, &places, suite.go_module.as_deref(), &mut report),
                _ => {}
            }
            if let Err(error) = read {
                report.fault(name, &format!("The test report `{name}` is unreadable: {error}"));
            }
        }
        report.number_namesakes();
        report
    }

    pub fn fault(&mut self, place: &str, detail: &str) {
        self.faults.push(Fault { place: place.to_owned(), detail: detail.to_owned() });
    }

    pub fn passed(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| test.status == Status::Passed)
    }

    /// Each fault's place and each failed test's name, with what was said about it.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        let faults = self.faults.iter().map(|fault| (&*fault.place, &*fault.detail));
        let failed = self.tests.iter().filter(|test| test.status == Status::Failed);
        faults.chain(failed.map(|test| (&*test.id, &*test.detail)))
    }

    pub fn count(&self, status: Status) -> u32 {
        self.tests.iter().filter(|test| test.status == status).count() as u32
    }

    pub fn is_clean(&self) -> bool {
        self.faults.is_empty() && self.count(Status::Failed) == 0
    }

    fn number_namesakes(&mut self) {
        let mut seen = HashMap::new();
        for test in &mut self.tests {
            let count = seen.entry(test.id.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                test.id += &format!(" #{count}");
            }
        }
    }
}

/// Turns the paths in a report into paths from the top of the repository.
struct Places<'a> {
    root: &'a Path,
    dir: &'a str,
}

impl Places<'_> {
    fn of(&self, path: &str) -> String {
        let path = Path::new(self.dir).join(path.strip_prefix("file://").unwrap_or(path));
        let parts = path.strip_prefix(self.root).unwrap_or(&path).components();
        let parts = parts.filter(|part| *part != std::path::Component::CurDir);
        parts.collect::<std::path::PathBuf>().to_string_lossy().into_owned()
    }
}

/// The first failures in full, then some more by name, then a count.
pub fn failures_in_words<'a>(failures: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let (mut failures, mut text) = (failures.fuse(), String::new());
    for (name, detail) in failures.by_ref().take(EXPLAINED_FAILURES) {
        text += &format!("\nFAILED {name}\n{detail}\n");
    }
    for (name, _) in failures.by_ref().take(NAMED_FAILURES) {
        text += &format!("FAILED {name}\n");
    }
    match failures.count() {
        0 => text,
        more => format!("{text}and {more} more\n"),
    }
}

/// Java and JavaScript put the message first, where a long stack would push it out of an excerpt.
fn without_deep_frames(output: &str) -> String {
    let mut depth = 0;
    let is_kept = |line: &&str| {
        depth = if line.trim_start().starts_with("at ") { depth + 1 } else { 0 };
        depth <= KEPT_FRAMES
    };
    output.split_inclusive('\n').filter(is_kept).collect()
}

/// The end of `output`, where the cause usually is.
pub fn excerpt(output: &str) -> &str {
    let output = output.trim();
    if output.len() <= EXCERPT_BYTES {
        return output;
    }
    let end = &output[output.ceil_char_boundary(output.len() - EXCERPT_BYTES)..];
    end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines)
}
