//! What a repository tells its agents: AGENTS.md files and skills. They come from the base commit,
//! so that a patch cannot rewrite its own instructions.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, Read};

use anyhow::{Context, Result};
use reflex_git::{Entry, EntryKind, Oid, Repo};
use reflex_schema::{MAX_SKILL_DESCRIPTION_CHARS, Room, SKILLS_DIR};
use serde::Deserialize;

use super::tools::{as_text, prefix};
use crate::bench::{Bench, Place};

/// For each repository. Codex loads as much.
const INSTRUCTIONS_BYTES: usize = 32 << 10;
const LIST_BYTES: usize = 8 << 10;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_FILES: usize = 200;
const INTRODUCTION: &str = include_str!("tools/descriptions/guidance.md");

/// A section for an agent's instructions. It is empty if the repositories have nothing to say.
pub(crate) fn of(bench: &Bench) -> Result<String> {
    let mut text = String::new();
    for place in bench.places() {
        let base = Base::of(place);
        let (entries, prefix) = (base.repo.entries(base.tree, &[])?, prefix(bench, place));
        text += &base.instructions(&entries, &prefix)?;
        text += &base.skills(&entries, &prefix)?;
    }
    Ok(if text.is_empty() {
        text
    } else {
        bench.secrets().redact(&format!("{INTRODUCTION}{text}"))
    })
}

/// A repository as it was before the work began.
pub(crate) struct Base<'a> {
    pub repo: &'a Repo,
    pub tree: &'a Oid,
    /// Skills that are passed over, as if it lacked them.
    pub withheld: &'a [String],
}

#[derive(Deserialize)]
struct FrontMatter {
    description: String,
}

impl<'a> Base<'a> {
    pub fn of(place: &'a Place) -> Self {
        Self { repo: &place.workspace.repo, tree: &place.base, withheld: &place.withheld }
    }

    pub fn skill_file(&self, skill: &str, file: &str) -> Result<Option<String>> {
        let path = format!("{SKILLS_DIR}/{skill}/{file}");
        if path.contains(['\n', '\0']) || self.is_withheld(skill.split('/').next().unwrap_or(skill))
        {
            return Ok(None);
        }
        Ok(self.texts(&[path])?.pop().flatten())
    }

    /// The outermost files have first claim on the budget. The rest are named.
    fn instructions(&self, entries: &[Entry], prefix: &str) -> Result<String> {
        let paths = instruction_paths(entries);
        let texts = self.texts(&paths[..paths.len().min(MAX_FILES)])?;
        let (mut shown, mut unshown, mut room) = (String::new(), Vec::new(), INSTRUCTIONS_BYTES);
        for (number, path) in paths.iter().enumerate() {
            let text = match texts.get(number) {
                Some(Some(text)) if !text.trim().is_empty() => text.trim(),
                Some(_) => continue,
                None => "",
            };
            let fitting = match text.len() <= room {
                true => text,
                false if shown.is_empty() => &text[..text.floor_char_boundary(room)],
                false => "",
            };
            if fitting.is_empty() || fitting.len() < text.len() {
                unshown.push(format!("- {:?}\n", format!("{prefix}{path}")));
            }
            if !fitting.is_empty() {
                room -= fitting.len();
                let path = format!("{prefix}{path}");
                write!(shown, "\n<instructions path={path:?}>\n{fitting}\n</instructions>\n")?;
            }
        }
        let heading = "These did not fit whole. Read those above the files that you change:";
        Ok(shown + &list(heading, unshown))
    }

    fn is_withheld(&self, skill: &str) -> bool {
        self.withheld.iter().any(|name| name == skill)
    }

    /// The name and the SKILL.md of each skill among `entries`.
    pub fn skill_texts<'e>(&self, entries: &'e [Entry]) -> Result<Vec<(&'e str, String)>> {
        let names = entries.iter().filter_map(skill_name).take(MAX_FILES);
        let names: Vec<_> = names.filter(|name| !self.is_withheld(name)).collect();
        let paths: Vec<_> =
            names.iter().map(|name| format!("{SKILLS_DIR}/{name}/SKILL.md")).collect();
        let texts = names.into_iter().zip(self.texts(&paths)?);
        Ok(texts.filter_map(|(name, text)| Some((name, text?))).collect())
    }

    fn skills(&self, entries: &[Entry], prefix: &str) -> Result<String> {
        let skills = self.skill_texts(entries)?.into_iter();
        let lines =
            skills.map(|(name, text)| format!("- {prefix}{name}: {}\n", description(&text)));
        let heading =
            format!("Skills, in {prefix}{SKILLS_DIR}/. Read one before work that it covers:");
        Ok(list(&heading, lines.collect()))
    }

    /// The start of each file. Links are followed as far as they stay in the tree.
    fn texts(&self, paths: &[String]) -> Result<Vec<Option<String>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let request: String = paths.iter().map(|path| format!("{}:{path}\n", self.tree)).collect();
        let git = self.repo.git("cat-file").args(["--batch", "--follow-symlinks"]).input(request);
        let texts = git.stream(|out| {
            let next = |_| -> reflex_git::Result<_> {
                let mut header = String::new();
                out.read_line(&mut header)?;
                let mut fields = header.split_whitespace().rev();
                let Some(Ok(size)) = fields.next().map(str::parse::<u64>) else { return Ok(None) };
                let (mut content, mut start) = (Read::take(&mut *out, size + 1), Vec::new());
                content.by_ref().take(size.min(MAX_FILE_BYTES)).read_to_end(&mut start)?;
                io::copy(&mut content, &mut io::sink())?;
                Ok((fields.next() == Some("blob")).then(|| as_text(&start)))
            };
            paths.iter().map(next).collect()
        });
        texts.context("cannot read the repository's instructions")
    }
}

/// Each folder's AGENTS.md, or else its CLAUDE.md, from the top down.
fn instruction_paths(entries: &[Entry]) -> Vec<String> {
    let named = |name: &'static str| {
        let folders = entries.iter().filter_map(move |entry| entry.path.strip_suffix(name));
        folders.filter(|dir| (dir.is_empty() || dir.ends_with('/')) && !dir.contains('\n'))
    };
    let mut by_folder = BTreeMap::new();
    for name in ["CLAUDE.md", "AGENTS.md"] {
        by_folder.extend(named(name).map(|dir| ((dir.matches('/').count(), dir), name)));
    }
    by_folder.into_iter().map(|((_, dir), name)| format!("{dir}{name}")).collect()
}

/// A skill is a folder with a SKILL.md, or a link that may lead to one.
pub(crate) fn skill_name(entry: &Entry) -> Option<&str> {
    let rest = entry.path.strip_prefix(SKILLS_DIR)?.strip_prefix('/')?;
    let linked = (entry.kind == EntryKind::Symlink).then_some(rest);
    rest.strip_suffix("/SKILL.md").or(linked).filter(|name| !name.contains(['/', '\n']))
}

pub(crate) fn description(skill: &str) -> String {
    let yaml = skill.strip_prefix("---").and_then(|rest| Some(rest.split_once("\n---")?.0));
    let yaml = yaml.unwrap_or_default();
    // People write `description: Use when: …`, which is no YAML, and other agents take it.
    let text =
        serde_saphyr::from_str::<FrontMatter>(yaml).map(|it| it.description).unwrap_or_else(|_| {
            yaml.lines()
                .find_map(|line| line.strip_prefix("description:"))
                .unwrap_or("(no description)")
                .into()
        });
    reflex_agent::one_line(&text, MAX_SKILL_DESCRIPTION_CHARS)
}

fn list(heading: &str, lines: Vec<String>) -> String {
    let mut room = Room(LIST_BYTES);
    let shown: Vec<_> = lines.iter().map(String::as_str).take_while(|it| room.takes(it)).collect();
    match lines.len() - shown.len() {
        _ if lines.is_empty() => String::new(),
        0 => format!("\n{heading}\n{}", shown.concat()),
        more => format!("\n{heading}\n{}- and {more} more\n", shown.concat()),
    }
}
