//! `reflex rules`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use console::style;
use reflex_git::Repo;
use reflex_rules::memory::{Memory, Plan, rule_path};
use reflex_rules::{Checker, checks_yaml, describe_scope, export_ast_grep, import_ast_grep};
use reflex_schema::{Eval, FORMAT_VERSION, Lesson, Level, Rule};
use reflex_workflow::count;

use super::{add, path_in, read_input};
use crate::terminal::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rules (the default)
    List {
        /// Only the rules that apply to this file
        path: Option<PathBuf>,
        /// Print the rules in full, as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Show one rule with its checks, examples and proof
    Show { id: String },
    /// Add guidance, or an unproven check
    Add(Box<add::Args>),
    /// Stop enforcing a rule. Its file stays, as a record
    Retire {
        id: String,
        /// Why it no longer holds
        #[arg(long, default_value = "No reason was given.")]
        reason: String,
    },
    /// Adopt the rules of an ast-grep file, as unproven
    Import {
        /// YAML of one or more documents (- for standard input)
        file: PathBuf,
        /// Overwrite the rules that have the same ids
        #[arg(long)]
        replace: bool,
    },
    /// Print rules as an ast-grep file
    Export { ids: Vec<String> },
    /// Update AGENTS.md and the skill after rule files were edited by hand
    Sync {
        /// Write nothing, and fail if they are out of date
        #[arg(long)]
        check: bool,
    },
}

impl Args {
    pub fn run(self, repo: &Repo, out: &mut dyn Write) -> Result<()> {
        let memory = Memory::in_work_tree(repo.root())?;
        let (plan, done) = match self.action.unwrap_or(Action::List { path: None, json: false }) {
            Action::List { path, json } => {
                let path = path.map(|path| path_in(repo, &path)).transpose()?;
                return list(out, &memory, path.as_deref(), json);
            }
            Action::Show { id } => return show(out, memory.rule(&id)?),
            Action::Export { ids } => return export(out, &select(&memory, &ids)?),
            Action::Add(args) if args.draft => {
                super::draft::plan(out, repo, &memory, &args.into_rule(repo, &memory)?)?
            }
            Action::Add(args) => {
                let rule = args.into_rule(repo, &memory)?;
                if let Some(known) = memory.same_as(&rule) {
                    return Ok(writeln!(out, "`{}` already says this.", known.id)?);
                }
                let mut done = format!("Added `{}` ({}).", rule.id, standing(&rule));
                if !rule.scope.include.is_empty() && !covers_a_file(repo, &rule)? {
                    done += " It covers no file yet: its globs start at the repository's root.";
                }
                (memory.plan(&[without_eval(rule)])?, done)
            }
            Action::Retire { id, reason } => {
                (memory.plan_retirement(&id, &reason)?, format!("Retired `{id}`."))
            }
            Action::Import { file, replace } => import(&memory, &file, replace)?,
            Action::Sync { check } => {
                let plan = memory.plan_sync()?;
                let stale: Vec<_> = plan.edits().iter().map(|edit| edit.path.as_str()).collect();
                ensure!(
                    !check || stale.is_empty(),
                    "out of date: {}. Run `reflex rules sync`",
                    stale.join(", ")
                );
                let done = format!("Updated {}.", count(stale.len(), "file"));
                (plan, done)
            }
        };
        plan.write(repo.root())?;
        Ok(writeln!(out, "{done}")?)
    }
}

fn covers_a_file(repo: &Repo, rule: &Rule) -> Result<bool> {
    let checker = Checker::new(std::slice::from_ref(rule))?;
    let paths = repo.git("ls-files").args(["-z", "--cached", "--others", "--exclude-standard"]);
    Ok(paths.fields()?.iter().any(|path| checker.rules_for(path).next().is_some()))
}

/// The rules that `ids` name or, with none, all in force.
pub(super) fn select<'a>(memory: &'a Memory, ids: &[String]) -> Result<Vec<&'a Rule>> {
    if ids.is_empty() {
        return Ok(memory.rules().iter().filter(|rule| rule.retired.is_none()).collect());
    }
    ids.iter().map(|id| Ok(memory.rule(id)?)).collect()
}

fn standing(rule: &Rule) -> &'static str {
    match (&rule.proof, rule.level) {
        _ if rule.retired.is_some() => "retired",
        _ if rule.checks.is_empty() => "guidance, unverified",
        (Some(_), Level::Block) => "blocks, proven",
        (Some(_), Level::Warn) => "warns, proven",
        (None, Level::Block) => "blocks, unproven",
        (None, Level::Warn) => "warns, unproven",
    }
}

fn list(out: &mut dyn Write, memory: &Memory, path: Option<&str>, json: bool) -> Result<()> {
    let checker = Checker::new(memory.rules())?;
    let rules: Vec<_> = match path {
        Some(path) => checker.rules_for(path).collect(),
        None => memory.rules().iter().collect(),
    };
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&rules)?)?);
    }
    match path {
        Some(path) if rules.is_empty() => writeln!(out, "No rule applies to {path}.")?,
        None if rules.is_empty() => {
            writeln!(out, "No rules yet. Correct an agent's patch, then run `reflex learn`.")?
        }
        _ => {}
    }
    rules.iter().try_for_each(|rule| headline(out, rule))
}

fn headline(out: &mut dyn Write, rule: &Rule) -> Result<()> {
    let about = printable(&format!("{}; {}", standing(rule), describe_scope(rule)));
    writeln!(out, "{} {}", style(&rule.id).bold(), style(format!("({about})")).dim())?;
    indented(out, &rule.statement)
}

pub(super) fn show(out: &mut dyn Write, rule: &Rule) -> Result<()> {
    headline(out, rule)?;
    let mut sections = vec![("Why".to_owned(), rule.rationale.clone())];
    sections.extend(rule.retired.clone().map(|reason| ("Retired".to_owned(), reason)));
    sections.extend((!rule.checks.is_empty()).then(|| ("Checks".to_owned(), checks_yaml(rule))));
    for (heading, examples) in [("Avoid", &rule.examples.bad), ("Prefer", &rule.examples.good)] {
        for example in examples {
            let paths: Vec<_> =
                [&example.path].into_iter().chain(&example.changed_with).cloned().collect();
            let shown = [
                paths.join(", "),
                example.code.clone(),
                example.message.clone().unwrap_or_default(),
            ];
            sections.push((heading.to_owned(), shown.join("\n").trim().to_owned()));
        }
    }
    sections.extend(rule.proof.as_ref().map(|proof| {
        let (places, cases) = (
            count(proof.corrected as usize, "corrected place"),
            count(proof.cases as usize, "case"),
        );
        (
            format!("Proved on {}", proof.date),
            format!("Caught {places}, and held on {cases}.\nTests: {}", proof.baseline),
        )
    }));
    sections.push(("File".to_owned(), rule_path(&rule.id)));
    for (heading, body) in sections.iter().filter(|(_, body)| !body.trim().is_empty()) {
        writeln!(out, "\n{}", style(printable(heading)).bold())?;
        indented(out, body)?;
    }
    Ok(())
}

fn indented(out: &mut dyn Write, text: &str) -> Result<()> {
    Ok(printable(text).trim_end().lines().try_for_each(|line| writeln!(out, "  {line}"))?)
}

fn import(memory: &Memory, file: &Path, replace: bool) -> Result<(Plan, String)> {
    let mut rules = import_ast_grep(&read_input(file)?)
        .with_context(|| format!("cannot import {}", file.display()))?;
    ensure!(!rules.is_empty(), "{} holds no rules", file.display());
    let offered = rules.len();
    rules.retain(|rule| memory.rule(&rule.id).ok() != Some(rule));
    if let Some(clash) = rules.iter().find(|rule| !replace && memory.rule(&rule.id).is_ok()) {
        bail!(
            "a different rule `{}` exists. Change the id, or overwrite it with --replace",
            clash.id
        );
    }
    let mut done = format!("Imported {}, marked as unproven.", count(rules.len(), "rule"));
    if offered > rules.len() {
        done += &format!(" {} already here.", offered - rules.len());
    }
    Ok((memory.plan(&rules.into_iter().map(without_eval).collect::<Vec<_>>())?, done))
}

fn export(out: &mut dyn Write, rules: &[&Rule]) -> Result<()> {
    for rule in rules {
        let exported =
            |check: &reflex_schema::Check| check.points_at_text() && check.syntax().is_some();
        if rule.checks.is_empty() || !rule.checks.iter().all(exported) {
            eprintln!(
                "`{}` is left out, wholly or in part: ast-grep checks only forbidden syntax.",
                rule.id
            );
        }
    }
    Ok(out.write_all(export_ast_grep(rules).as_bytes())?)
}

fn without_eval(rule: Rule) -> Lesson {
    Lesson {
        eval: Eval {
            version: FORMAT_VERSION,
            rule: rule.id.clone(),
            cases: Vec::new(),
            test: None,
        },
        rule,
    }
}
