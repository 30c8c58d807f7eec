//! `reflex learn` and `reflex snapshot`.

mod approval;
mod commit;
mod history;
mod host;
mod lesson;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, Subcommand};
use console::style;
use reflex_agent::{Model, Settings};
use reflex_git::Repo;
use reflex_workflow::baseline::BaselineError;
use reflex_workflow::learn::{self, Conclusion, Declined, Pair, Request, Side, Subject};
use reflex_workflow::{Workspace, Written};

use crate::checking::{file_and_line, path_in};
use crate::terminal::{plain, say};
use host::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Turn your correction of an agent's patch into a proven rule
    #[command(
        after_help = "Exit code: 0 if a proven rule is in force, 1 if none is, 2 on an error."
    )]
    Learn(Learn),
    /// Keep the working tree as the agent's version, before you correct it
    Snapshot,
}

#[derive(Args)]
pub struct Learn {
    /// What the agent started from [default: the parent of --before]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The agent's version [default: the parent of --after, a recorded turn, a snapshot or HEAD]
    #[arg(long, value_name = "REV")]
    before: Option<String>,
    /// The accepted version [default: the working tree]
    #[arg(long, value_name = "REV")]
    after: Option<String>,
    /// Why you made the correction; it becomes the rule's rationale
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Prove the rule in this file on the correction, and learn nothing else
    #[arg(long, value_name = "FILE")]
    rule: Option<PathBuf>,
    /// Narrow the rule that wrongly fires on this line, and prove it again
    #[arg(long, value_name = "PATH:LINE", value_parser = file_and_line)]
    #[arg(conflicts_with_all = ["base", "before", "after", "rule", "why"])]
    false_alarm: Option<(PathBuf, u32)>,
    /// Search the log and pull-request refs for corrections of agents' commits
    #[arg(long, conflicts_with_all = ["base", "before", "after", "rule", "why", "false_alarm"])]
    history: bool,
    /// How many of the history's best suggestions to prove; 0 only lists them
    #[arg(long, value_name = "N", default_value_t = 10, requires = "history")]
    top: usize,
    /// Offer the lessons that you turned down before, too
    #[arg(long)]
    reconsider: bool,
    /// Use the structural learner alone
    #[arg(long)]
    no_model: bool,
    /// Do not run the repository's tests; this needs no sandbox
    #[arg(long)]
    skip_baseline: bool,
    /// Approve every rule that is proved
    #[arg(long, short)]
    yes: bool,
    /// Commit the memory's files, and nothing else
    #[arg(long)]
    commit: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let here = std::env::current_dir()?;
        match self {
            Self::Learn(learn) => learn.run(&Workspace::local(&here)?),
            Self::Snapshot => {
                let snapshot = Repo::discover(&here)?.snapshot()?;
                say(format!(
                    "Kept the agent's version as {}. Correct it, then run `reflex learn`.",
                    snapshot.commit.short()
                ));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

impl Learn {
    fn run(self, workspace: &Workspace) -> Result<ExitCode> {
        let in_force = if self.history {
            self.prove_history(workspace)?
        } else {
            conclude(&self.prove(workspace, self.request(workspace)?)?)
        };
        Ok(if in_force { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn prove(&self, workspace: &Workspace, request: Request) -> Result<Conclusion> {
        let wants_model = !self.no_model && matches!(request.subject, Subject::Correction);
        let model = if wants_model { chosen_model()? } else { None };
        if let Some(model) = &model {
            say(format!("{} will see the diff", style(plain(&model.to_string())).bold()));
        }
        if self.false_alarm.is_none() {
            let Pair { before, after, .. } = &request.pair;
            let (before, after) = (plain(&before.label), plain(&after.label));
            say(format!("Comparing {} with {}\n", style(before).bold(), style(after).bold()));
        }
        let terminal = Terminal::new(&workspace.repo, self.yes, self.commit);
        let request = Request { skip_baseline: self.skip_baseline, model, ..request };
        let Pair { before, after, .. } = request.pair.clone();
        let conclusion = learn::run(&terminal, workspace, &request).or_else(|error| {
            let Some(BaselineError::Sandbox(_)) = error.downcast_ref() else {
                return Err(without_model(error));
            };
            if self.yes || !approval::goes_on_without_tests(&error)? {
                bail!("{error:#}\nTo learn without running the tests, add `--skip-baseline`.");
            }
            learn::run(&terminal, workspace, &Request { skip_baseline: true, ..request })
        })?;
        if matches!(conclusion, Conclusion::Rejected { .. }) {
            Declined::add_correction(&workspace.repo, &before.tree, &after.tree)?;
        }
        Ok(conclusion)
    }

    fn declined(&self, repo: &Repo) -> Declined {
        if self.reconsider { Declined::default() } else { Declined::load(repo) }
    }

    fn prove_history(&self, workspace: &Workspace) -> Result<bool> {
        let found = learn::history::search(workspace, &self.declined(&workspace.repo))?;
        history::show(&found);
        let mut in_force = false;
        for suggestion in found.suggestions.into_iter().take(self.top) {
            say("");
            let conclusion = self.prove(workspace, suggestion.into_request(&workspace.repo)?)?;
            in_force |= conclude(&conclusion);
            if matches!(conclusion, Conclusion::Waiting(_)) {
                break;
            }
        }
        Ok(in_force)
    }

    fn request(&self, workspace: &Workspace) -> Result<Request> {
        let repo = &workspace.repo;
        let request = match (&self.false_alarm, &self.rule) {
            (Some((file, line)), _) => {
                let now = Side::working_tree(repo)?;
                let pair = Pair { base: now.tree.clone(), before: now.clone(), after: now };
                let subject = Subject::FalseAlarm { path: existing_file(repo, file)?, line: *line };
                Request { subject, ..Request::new(pair) }
            }
            (None, rule) => {
                let subject = rule.as_deref().map_or(Ok(Subject::Correction), written_rule)?;
                let named = [&self.base, &self.before, &self.after].map(Option::as_deref);
                Request::choose(workspace, named, subject, self.declined(repo))?
            }
        };
        let words = self.why.clone().filter(|words| !words.trim().is_empty());
        Ok(Request { words: words.or(request.words), ..request })
    }
}

fn chosen_model() -> Result<Option<Model>> {
    let settings = Settings::load().map_err(anyhow::Error::from);
    settings.and_then(|settings| learn::model::chosen(&settings)).map_err(without_model)
}

fn without_model(error: anyhow::Error) -> anyhow::Error {
    if !error.is::<reflex_agent::Error>() {
        return error;
    }
    anyhow!("{error:#}\nTo use the structural learner alone, add `--no-model`.")
}

/// Says how it ended, and returns whether a proven rule is in force.
fn conclude(conclusion: &Conclusion) -> bool {
    let (words, in_force) = match conclusion {
        Conclusion::Learned { written, .. } => {
            let next = match written {
                Written::WorkingTree => " Commit these files to share them.",
                Written::Commit(_) | Written::Branch(_) => "",
            };
            (format!("Learned. `reflex check` now stops this mistake.{next}"), true)
        }
        Conclusion::Known(ids) => {
            (format!("Already in force: {}. Nothing changed.", ids.join(", ")), true)
        }
        Conclusion::NothingToLearn => ("Nothing to learn from this correction.".to_owned(), false),
        Conclusion::Refused(_) => {
            ("The proof does not hold. Nothing was written.".to_owned(), false)
        }
        Conclusion::Rejected { known } => ("Nothing was written.".to_owned(), !known.is_empty()),
        Conclusion::Waiting(_) => {
            ("Nobody answered, so nothing was written. Approve with `--yes`.".to_owned(), false)
        }
    };
    say(format!("\n{words}"));
    in_force
}

fn written_rule(file: &Path) -> Result<Subject> {
    let read = || -> Result<_> { Ok(reflex_rules::parse_rule(&std::fs::read_to_string(file)?)?) };
    let rule = read().with_context(|| format!("cannot read the rule in {}", file.display()))?;
    Ok(Subject::Rule(Box::new(rule)))
}

/// `reflex check` prints paths from the repository's root, so those work in any folder.
fn existing_file(repo: &Repo, typed: &Path) -> Result<String> {
    let found = [typed.to_owned(), repo.root().join(typed)].into_iter().find(|file| file.is_file());
    let file =
        found.with_context(|| format!("{} is not a file of this repository", typed.display()))?;
    path_in(repo, &file)
}
