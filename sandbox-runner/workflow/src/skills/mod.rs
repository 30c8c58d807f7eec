//! The runner's part in the skill library: proposing, publishing, measuring and surveying.

pub(crate) mod hold_out;
pub(crate) mod proposal;
pub(crate) mod publish;
pub(crate) mod replay;
pub(crate) mod survey;

use anyhow::{Result, ensure};
use reflex_git::{Entry, EntryKind, Oid, Repo, TreeEdit};
use reflex_schema::{FoundSkill, RESERVED_SKILLS, SKILLS_DIR, is_skill_name};
use sha2::{Digest, Sha256};

use crate::bench::guidance::{self, Base};

/// Where Claude Code and older Codex look.
const LINKED_FROM: [&str; 2] = [".claude/skills", ".codex/skills"];

/// One of a tree's skills.
pub(crate) struct Skill {
    pub name: String,
    /// Its SKILL.md, with plain line ends.
    pub text: String,
}

impl Skill {
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(&self.text))
    }
}

/// The skills that are the library's concern.
fn in_tree(repo: &Repo, tree: &Oid) -> Result<Vec<Skill>> {
    let mut entries = repo.entries(tree, &[SKILLS_DIR])?;
    entries.retain(|entry| {
        let name = guidance::skill_name(entry);
        name.is_some_and(|name| is_skill_name(name) && !RESERVED_SKILLS.contains(&name))
    });
    let skills = Base { repo, tree, withheld: &[] }.skill_texts(&entries)?;
    Ok(skills.into_iter().map(|(name, text)| Skill { name: name.to_owned(), text }).collect())
}

pub(crate) fn found(repo: &Repo, tree: &Oid) -> Result<Vec<FoundSkill>> {
    let describe = |skill: Skill| FoundSkill {
        description: guidance::description(&skill.text),
        digest: skill.digest(),
        name: skill.name,
    };
    Ok(in_tree(repo, tree)?.into_iter().map(describe).collect())
}

/// The edits that give the skill `name` this SKILL.md, or that take the skill out whole.
fn edits(repo: &Repo, tree: &Oid, name: &str, file: Option<&str>) -> Result<Vec<TreeEdit>> {
    ensure!(is_skill_name(name), "{name:?} is not a skill's name");
    let entries = repo.entries(tree, &[".agents", ".claude", ".codex"])?;
    let folder = format!("{SKILLS_DIR}/{name}");
    let links = LINKED_FROM.map(|parent| format!("{parent}/{name}"));
    let is_within = |path: &str, folder: &str| {
        path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let Some(file) = file else {
        let is_part = |entry: &Entry| {
            is_within(&entry.path, &folder)
                || entry.kind == EntryKind::Symlink && links.contains(&entry.path)
        };
        let removal = |entry: Entry| TreeEdit { path: entry.path, content: None };
        return Ok(entries.into_iter().filter(is_part).map(removal).collect());
    };

    // Git would put a folder in the place of a link that is in the way.
    let obstacle = |path: &str| entries.iter().find(|entry| is_within(path, &entry.path));
    if let Some(Entry { path, .. }) = obstacle(&folder) {
        anyhow::bail!("{path} is a link or a file. Make it a folder, then send the skill again");
    }
    let content = Some((EntryKind::File, file.into()));
    let mut edits = vec![TreeEdit { path: format!("{folder}/SKILL.md"), content }];
    for link in links {
        if obstacle(&link).is_none() && !entries.iter().any(|it| is_within(&it.path, &link)) {
            let content = Some((EntryKind::Symlink, format!("../../{folder}").into()));
            edits.push(TreeEdit { path: link, content });
        }
    }
    Ok(edits)
}

/// A number that stays the same when a runner starts the session again, and is otherwise as good as
/// random, since the session's id is.
fn lot(session: &str, skill: &str) -> u32 {
    let hash = Sha256::digest(format!("{session}\0{skill}"));
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
}
