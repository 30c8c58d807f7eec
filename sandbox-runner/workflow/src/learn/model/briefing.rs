//! All that a model is shown of a repository.

use std::fmt::Write;

use reflex_rules::memory::Memory;
use reflex_rules::{checks_yaml, describe_scope, unified_diff};
use reflex_schema::{FileChange, Room};

use crate::learn::trial::{Standing, Trial};

const DIFF_BYTES: usize = 120 << 10;
const WHOLE_FILE_BYTES: usize = 40 << 10;
const RULE_BYTES: usize = 16 << 10;
const WORD_CHARS: usize = 8_000;

/// The part of a correction that is sent.
pub(super) struct Shown<'a> {
    diffs: Vec<(&'a FileChange, String)>,
    pub left_out: usize,
}

impl<'a> Shown<'a> {
    /// The smallest changes come first, so that a lockfile does not crowd out the correction.
    pub fn of(files: &'a [FileChange]) -> Self {
        let diff = |file: &'a FileChange| {
            (file, unified_diff(&file.path, file.before.as_deref(), file.after.as_deref()).patch)
        };
        let mut diffs: Vec<_> = files.iter().filter(|it| !holds_secrets(it)).map(diff).collect();
        diffs.sort_by_key(|(_, patch)| patch.len());
        let mut room = Room(DIFF_BYTES);
        diffs.retain(|(_, patch)| room.takes(patch));
        Self { left_out: files.len() - diffs.len(), diffs }
    }

    pub fn is_empty(&self) -> bool {
        self.diffs.is_empty()
    }

    pub fn briefing(
        &self,
        words: Option<&str>,
        found: &[Trial],
        memory: &Memory,
        can_test: bool,
    ) -> String {
        let mut text = String::new();
        if let Some(words) = words {
            section(&mut text, "words", &format!("{words:.WORD_CHARS$}"));
        }
        self.diffs.iter().for_each(|(_, patch)| section(&mut text, "diff", patch));
        let mut room = Room(WHOLE_FILE_BYTES);
        for (file, _) in &self.diffs {
            if let Some(whole) = file.after.as_ref().filter(|whole| room.takes(whole)) {
                section(&mut text, "file", &format!("path: {}\n\n{whole}", file.path));
            }
        }

        // A lesson quotes the code that it was learned from.
        let is_shown = |path: &str| self.diffs.iter().any(|(file, _)| file.path == path);
        for Trial { rule, sites, standing, .. } in found {
            if matches!(standing, Standing::New) && sites.iter().all(|site| is_shown(&site.path)) {
                let (id, statement, scope) = (&rule.id, &rule.statement, describe_scope(rule));
                let lesson = format!("id: {id}\nstatement: {statement}\nscope: {scope}\n");
                section(&mut text, "found", &(lesson + &checks_yaml(rule)));
            }
        }
        let mut room = Room(RULE_BYTES);
        let in_force =
            memory.rules().iter().filter(|it| it.retired.is_none() && !it.checks.is_empty());
        let lines = in_force.map(|rule| format!("- {}\n", rule.statement));
        section(&mut text, "in_force", &lines.filter(|line| room.takes(line)).collect::<String>());
        section(&mut text, "tests", if can_test { "They can run." } else { "They cannot run." });
        text
    }
}

/// Adds `content` between tags, which it cannot close.
pub(super) fn section(text: &mut String, tag: &str, content: &str) {
    let content = content.replace('\u{feff}', "").replace("\r\n", "\n");
    let content = content.replace(&format!("</{tag}>"), &format!("<\\/{tag}>"));
    if !content.trim().is_empty() {
        writeln!(text, "<{tag}>\n{}\n</{tag}>", content.trim_end()).expect("a string can grow");
    }
}

/// A working tree's correction includes untracked files, so nobody need have committed these.
fn holds_secrets(file: &FileChange) -> bool {
    const NAMES: &[&str] = &[".envrc", ".netrc", ".npmrc", ".pypirc", ".dev.vars", "credentials"];
    const ENDINGS: &[&str] = &[".env", ".pem", ".key", ".tfvars", ".tfstate"];
    let name = file.path.rsplit('/').next().unwrap_or_default().to_lowercase();
    name.starts_with(".env.")
        || NAMES.contains(&name.as_str())
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || [&file.before, &file.after]
            .into_iter()
            .flatten()
            .any(|it| it.contains("PRIVATE KEY-----"))
}
