//! Works out what each file that is derived from the rules should hold.

use std::collections::BTreeMap;

use reflex_git::EntryKind;
use reflex_schema::Rule;

use super::files::{Content, Files};
use super::{
    AGENTS_FILE, ATTRIBUTES_FILE, CLAUDE_FILE, Plan, SKILL_DIR, SKILL_LINKS, block, markdown,
};
use crate::{Error, Result};

pub(super) struct Draft<'a> {
    files: &'a Files,
    wanted: BTreeMap<String, Option<Content>>,
}

impl<'a> Draft<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, wanted: BTreeMap::new() }
    }

    pub fn into_plan(self) -> Result<Plan> {
        Plan::new(self.files, self.wanted)
    }

    pub fn put(&mut self, path: &str, text: impl Into<Vec<u8>>) -> Result<()> {
        self.wanted.insert(self.files.resolve(path)?, Some((EntryKind::File, text.into())));
        Ok(())
    }

    /// A merge leaves two branches' lines in either order, and such a file is not out of date.
    fn put_list(&mut self, path: &str, text: impl Into<Vec<u8>>) -> Result<()> {
        fn sorted_lines(text: &[u8]) -> Vec<&[u8]> {
            let mut lines: Vec<_> = text.split(|byte| b"\r\n".contains(byte)).collect();
            lines.sort_unstable();
            lines
        }
        let text = text.into();
        let same = self.read(path)?.filter(|saved| sorted_lines(saved) == sorted_lines(&text));
        self.put(path, same.unwrap_or(text))
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.wanted.insert(self.files.resolve(path)?, None);
        Ok(())
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let path = self.files.resolve(path)?;
        let content = match self.wanted.get(&path) {
            Some(drafted) => drafted.clone(),
            None => self.files.content(&path)?,
        };
        Ok(content.map(|(_, bytes)| bytes))
    }

    /// Writes what agents read. The AGENTS.md files in `former_homes` lose rules that have left them.
    pub fn publish(&mut self, rules: &[&Rule], former_homes: Vec<String>) -> Result<()> {
        let mut homes: BTreeMap<String, Vec<&Rule>> = BTreeMap::new();
        for home in former_homes {
            homes.entry(self.files.resolve(&home)?).or_default();
        }
        let root = self.files.resolve(AGENTS_FILE)?;
        homes.entry(root.clone()).or_default();
        for rule in rules {
            let home = self.home_of(rule)?;
            let folder = home.strip_suffix(AGENTS_FILE).unwrap_or_default();
            self.import_into_claude(folder)?;
            homes.entry(self.files.resolve(&home)?).or_default().push(rule);
            self.put(&reference_path(&rule.id), markdown::reference(rule))?;
        }
        for (home, residents) in &homes {
            let needed = !residents.is_empty() || (*home == root && !rules.is_empty());
            self.write_block(home, needed.then_some(residents))?;
        }
        let skill = format!("{SKILL_DIR}/SKILL.md");
        if !rules.is_empty() || self.read(&skill)?.is_some() {
            self.put_list(&skill, markdown::skill(rules))?;
            self.import_into_claude("")?;
            self.link_skill()?;
            self.merge_by_union(&[&root, &self.files.resolve(&skill)?])?;
        }
        Ok(())
    }

    /// The AGENTS.md nearest above all that the rule covers.
    pub fn home_of(&self, rule: &Rule) -> Result<String> {
        let fixed_parts = |glob: &'_ String| -> Vec<String> {
            let parts = glob.trim().split('/').filter(|part| !matches!(*part, "" | "."));
            let fixed = |part: &&str| *part != ".." && !part.contains(['*', '?', '[', '{', '\\']);
            parts.take_while(fixed).map(str::to_owned).collect()
        };
        let shared = rule.scope.include.iter().map(fixed_parts).reduce(|shared, parts| {
            shared
                .into_iter()
                .zip(parts)
                .take_while(|(a, b)| a == b)
                .map(|(part, _)| part)
                .collect()
        });
        let folders = shared.unwrap_or_default();
        for depth in (1..=folders.len()).rev() {
            let folder = folders[..depth].join("/");
            let path = format!("{folder}/{AGENTS_FILE}");
            if self.files.exists(&path)? && !self.files.exists(&format!("{folder}/.git"))? {
                return Ok(path);
            }
        }
        Ok(AGENTS_FILE.to_owned())
    }

    fn write_block(&mut self, path: &str, rules: Option<&Vec<&Rule>>) -> Result<()> {
        let file = self.read(path)?.unwrap_or_default();
        let blocks = block::locate(&file).ok_or_else(|| Error::BrokenFile {
            path: path.to_owned(),
            problem: block::unpaired_markers(),
        })?;
        let own_text = block::outside(&file, &blocks);
        match rules {
            Some(rules) => {
                let body = markdown::agents_block(rules, &String::from_utf8_lossy(&own_text));
                self.put_list(path, block::with_block(&file, &blocks, &body))
            }
            None if blocks.is_empty() => Ok(()),
            None => self.put(path, own_text),
        }
    }

    /// Claude Code reads CLAUDE.md in place of AGENTS.md.
    fn import_into_claude(&mut self, folder: &str) -> Result<()> {
        let path = format!("{folder}{CLAUDE_FILE}");
        let Some(file) = self.read(&path)? else { return Ok(()) };
        let same_file =
            self.files.resolve(&path)? == self.files.resolve(&format!("{folder}{AGENTS_FILE}"))?;
        let text = String::from_utf8_lossy(&file);
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        if same_file || words.any(|word| matches!(word, "@AGENTS.md" | "@./AGENTS.md")) {
            return Ok(());
        }
        self.put(&path, block::with_paragraph(&file, "@AGENTS.md\n"))
    }

    fn link_skill(&mut self) -> Result<()> {
        let skill = self.files.resolve(SKILL_DIR)?;
        for link in SKILL_LINKS {
            let path = self.files.resolve(link)?;
            if path != skill && !self.files.exists(&path)? {
                let target = "../".repeat(path.matches('/').count()) + &skill;
                self.wanted.insert(path, Some((EntryKind::Symlink, target.into_bytes())));
            }
        }
        Ok(())
    }

    /// Two branches add their rules' lines at the same place, which git would call a conflict.
    fn merge_by_union(&mut self, paths: &[&str]) -> Result<()> {
        let file = self.read(ATTRIBUTES_FILE)?.unwrap_or_default();
        let text = String::from_utf8_lossy(&file);
        let has_driver = |path: &str| {
            text.trim_start_matches('\u{feff}')
                .split(['\r', '\n'])
                .any(|line| line.split_whitespace().next() == Some(path) && line.contains("merge"))
        };
        let mut paths = paths.to_vec();
        paths.insert(0, AGENTS_FILE);
        paths.dedup();
        let missing =
            paths.iter().filter(|path| !has_driver(path) && !path.contains(char::is_whitespace));
        let lines: String = missing.map(|path| format!("{path} merge=union\n")).collect();
        if lines.is_empty() {
            return Ok(());
        }
        let paragraph =
            format!("# Lets two branches each add a Reflex rule without a conflict.\n{lines}");
        self.put(ATTRIBUTES_FILE, block::with_paragraph(&file, &paragraph))
    }
}

pub(super) fn reference_path(id: &str) -> String {
    format!("{SKILL_DIR}/references/{id}.md")
}
