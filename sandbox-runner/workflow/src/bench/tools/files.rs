//! Reading and changing one file.

use std::fmt::Write;

use anyhow::Result;
use reflex_agent::{Message, image};
use reflex_rules::is_binary;
use reflex_sandbox::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::Location;
use super::text::{Occurrences, as_text, clipped, in_style_of};
use super::{Call, Done, PAGE_BYTES, Scene, refuse};
use crate::bench::guidance::Base;
use crate::count;

const PAGE_LINES: usize = 2000;
const LINE_BYTES: usize = 2000;
const MASK: &str = "[redacted]";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFile {
    path: String,
    /// The first line to show, from 1.
    start_line: Option<usize>,
    /// How many lines to show. By default, as many as fit.
    lines: Option<usize>,
}

impl Call for ReadFile {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = include_str!("descriptions/read_file.md");

    fn subject(&self) -> String {
        self.path.clone()
    }

    fn run(&self, Scene { bench, .. }: &Scene) -> Result<Done> {
        let bytes = bench.session.read(&Location::of(bench, &self.path)?.inside())?;
        if let Some(image) = image(&bytes).or_else(|fault| refuse(fault.to_string()))? {
            return Done::well(
                Message { text: self.path.clone(), images: vec![image] },
                "An image",
            );
        }
        if is_binary(&bytes) {
            let size = count(bytes.len(), "byte");
            return refuse(format!("`{}` is a binary or UTF-16 file of {size}.", self.path));
        }
        // Before it is cut, since half a secret would not be found.
        let text = as_text(&bench.secrets().redact_bytes(&bytes));
        page(&text, self.start_line, self.lines)
    }
}

fn page(text: &str, start: Option<usize>, wanted: Option<usize>) -> Result<Done> {
    let (start, total) = (start.unwrap_or(1).max(1), text.lines().count());
    if total == 0 {
        return Done::well("The file is empty.", "Empty");
    } else if start > total {
        return refuse(format!("The file has only {}.", count(total, "line")));
    }
    let wanted = wanted.unwrap_or(PAGE_LINES).clamp(1, PAGE_LINES);
    let (mut page, mut last) = (String::new(), start);
    for (number, line) in (1..).zip(text.lines()).skip(start - 1).take(wanted) {
        let line = clipped(line, LINE_BYTES);
        if page.len() + line.len() > PAGE_BYTES {
            break;
        }
        writeln!(page, "{number}\t{line}")?;
        last = number;
    }
    if last < total {
        write!(page, "[The file has {total} lines. Go on with start_line {}.]", last + 1)?;
    }
    match (start, last) == (1, total) {
        true => Done::well(page, count(total, "line")),
        false => Done::well(page, format!("Lines {start} to {last} of {total}")),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadSkill {
    /// As your instructions list it.
    name: String,
    /// A path in the skill's folder, such as `references/x.md`. By default, SKILL.md.
    file: Option<String>,
    /// The first line to show, from 1.
    start_line: Option<usize>,
}

impl Call for ReadSkill {
    const NAME: &str = "read_skill";
    const DESCRIPTION: &str = include_str!("descriptions/read_skill.md");

    fn subject(&self) -> String {
        self.file.as_ref().map_or_else(|| self.name.clone(), |file| format!("{}/{file}", self.name))
    }

    fn run(&self, Scene { bench, .. }: &Scene) -> Result<Done> {
        let Location { place, path: skill } = Location::of(bench, &self.name)?;
        let file = self.file.as_deref().filter(|file| !file.is_empty()).unwrap_or("SKILL.md");
        match Base::of(place).skill_file(&skill, file.trim_start_matches("./"))? {
            Some(text) => page(&bench.secrets().redact(&text), self.start_line, None),
            None => refuse(format!("There is no `{file}` in a skill named `{}`.", self.name)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteFile {
    path: String,
    content: String,
}

impl Call for WriteFile {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = include_str!("descriptions/write_file.md");

    fn subject(&self) -> String {
        self.path.clone()
    }

    fn run(&self, Scene { bench, .. }: &Scene) -> Result<Done> {
        let path = Location::of(bench, &self.path)?.inside();
        let before = match bench.session.read(&path) {
            Err(Error::File { .. }) => None,
            read => Some(read?),
        };
        let old = before.as_deref().unwrap_or_default();
        if self.content.contains(MASK) && bench.secrets().redact_bytes(old) != old {
            return refuse(format!(
                "This would put `{MASK}` in the place of a value that you were not shown. Use \
                 edit_file on the text around it."
            ));
        }
        bench.session.write(&path, &in_style_of(old, &self.content))?;
        let verb = if before.is_some() { "Replaced" } else { "Created" };
        let said = format!("{verb}, with {}", count(self.content.lines().count(), "line"));
        Done::well(format!("{said}."), said)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    path: String,
    /// The exact text to replace.
    old: String,
    /// What goes in its place.
    new: String,
    /// Whether to replace it everywhere in the file.
    all: Option<bool>,
}

impl Call for EditFile {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = include_str!("descriptions/edit_file.md");

    fn subject(&self) -> String {
        self.path.clone()
    }

    fn run(&self, Scene { bench, .. }: &Scene) -> Result<Done> {
        let path = Location::of(bench, &self.path)?.inside();
        if self.old.is_empty() {
            return refuse("`old` is empty. To create a file, use write_file.");
        } else if self.old == self.new {
            return refuse("`old` and `new` are the same.");
        }
        let file = bench.session.read(&path)?;
        let secrets = bench.secrets();
        // Only what the agent can see may match, or edits would spell out a secret letter by letter.
        let visible = Occurrences::of(&self.old, &secrets.redact_bytes(&file)).count();
        let found = Occurrences::of(&self.old, &file);
        if visible == 0 || found.count() != visible {
            return refuse(self.not_found(&as_text(&secrets.redact_bytes(&file))));
        }
        let lines: Vec<_> = found.lines(10).iter().map(usize::to_string).collect();
        if found.count() > 1 && self.all != Some(true) {
            return refuse(format!(
                "`old` is in {} places, on lines {}. Add a neighbouring line to it, or set `all`.",
                found.count(),
                lines.join(", ")
            ));
        }
        bench.session.write(&path, &found.replaced(&self.new))?;
        let said = match found.count() {
            1 => format!("Edited at line {}", lines[0]),
            places => format!("Edited in {places} places"),
        };
        Done::well(format!("{said}."), said)
    }
}

impl EditFile {
    fn not_found(&self, text: &str) -> String {
        let first = self.old.lines().map(str::trim).find(|line| !line.is_empty());
        match first.and_then(|first| text.lines().position(|line| line.contains(first))) {
            Some(at) => format!(
                "`old` is not in the file, though its first line is like line {}. Read the file \
                 from there, and copy the text with its exact indentation.",
                at + 1
            ),
            None => "`old` is not in the file. Read it again, and copy the text exactly.".into(),
        }
    }
}
