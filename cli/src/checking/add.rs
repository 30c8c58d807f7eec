//! `reflex rules add`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use reflex_git::Repo;
use reflex_rules::memory::{Memory, line_as_statement};
use reflex_schema::{Check, Level, Rule, Scope, SyntaxCheck};
use serde_json::json;

use super::{file_and_line, path_in, read_input};

/// An id is made from this many of the statement's words.
const ID_WORDS: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// The convention in one line. With no check it is guidance, marked unverified
    #[arg(required_unless_present = "line")]
    statement: Option<String>,
    /// Take the statement from a line that is already written, such as AGENTS.md:12
    #[arg(long, value_name = "FILE:LINE", value_parser = file_and_line, conflicts_with = "statement")]
    line: Option<(PathBuf, u32)>,
    /// The rule's name [default: made from the statement]
    #[arg(long)]
    id: Option<String>,
    /// Why the convention exists
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Forbid code that matches this ast-grep pattern
    #[arg(long, requires = "language")]
    pattern: Vec<String>,
    /// The language of --pattern
    #[arg(long, requires = "pattern")]
    language: Option<String>,
    /// Forbid text that matches this regular expression
    #[arg(long)]
    regex: Vec<String>,
    /// Forbid any change to the files in scope
    #[arg(long, requires = "include")]
    protect: bool,
    /// Require this command to pass, in the sandbox, when a file in scope changes
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// Have your model write the check and its examples
    #[arg(long, conflicts_with_all = ["pattern", "regex", "protect", "run"])]
    pub draft: bool,
    /// Cover only these paths, from the repository's root
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave these paths out
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Show violations without failing the check
    #[arg(long)]
    warn: bool,
}

impl Args {
    pub fn into_rule(mut self, repo: &Repo, memory: &Memory) -> Result<Rule> {
        let statement = match &self.line {
            Some((file, number)) => {
                let (statement, path) = (statement_at(file, *number)?, path_in(repo, file)?);
                // A nested AGENTS.md speaks for its own folder.
                if let Some(folder) =
                    path.strip_suffix("/AGENTS.md").filter(|_| self.include.is_empty())
                {
                    self.include.push(format!("{folder}/"));
                }
                statement
            }
            None => self.statement.unwrap_or_default(),
        };
        let id = match self.id {
            Some(id) => {
                ensure!(
                    memory.rule(&id).is_err(),
                    "a rule `{id}` exists. Choose another id, or edit its file"
                );
                id
            }
            None => memory.free_id(
                &statement.split_whitespace().take(ID_WORDS).collect::<Vec<_>>().join(" "),
            ),
        };
        let syntax = |pattern| {
            let language = self.language.clone().unwrap_or_default();
            Check::ForbiddenSyntax(SyntaxCheck {
                language,
                rule: json!({ "pattern": pattern }),
                ..SyntaxCheck::default()
            })
        };
        let mut checks: Vec<_> = self.pattern.into_iter().map(syntax).collect();
        checks.extend(self.regex.into_iter().map(|regex| Check::ForbiddenText { regex }));
        checks.extend(self.protect.then_some(Check::Protected {}));
        checks.extend(self.run.map(|run| Check::Command { run }));
        Ok(Rule {
            rationale: self.why.unwrap_or_default(),
            level: if self.warn { Level::Warn } else { Level::Block },
            scope: Scope { include: self.include, exclude: self.exclude },
            ..Rule::new(id, statement, checks)
        })
    }
}

fn statement_at(file: &Path, number: u32) -> Result<String> {
    let text = read_input(file)?.replace("\r\n", "\n").replace('\r', "\n");
    let line = (1..).zip(text.lines()).find(|(at, _)| *at == number);
    let statement = line.map(|(_, line)| line_as_statement(line)).filter(|it| !it.is_empty());
    statement.with_context(|| format!("{} has no text on line {number}", file.display()))
}
