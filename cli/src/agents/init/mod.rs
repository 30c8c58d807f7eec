//! `reflex init`.

mod git_hooks;
mod original;
mod settings;
mod splice;

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};
use console::style;
use reflex_git::Repo;
use reflex_rules::memory::TextEdits;
use reflex_workflow::{Workspace, baseline, config, turns};

use self::original::Original;
use crate::terminal::{plain, say};

const LEARN_SKILL: &str = include_str!("learn-skill.md");

#[derive(clap::Args)]
pub struct Args {
    /// Set up this agent alone [default: both]
    #[arg(long, value_enum)]
    agent: Option<Agent>,
    /// Install git's pre-commit and commit-msg hooks without asking
    #[arg(long, conflicts_with = "undo")]
    git_hooks: bool,
    /// Take out what `reflex init` added, and forget the recorded prompts. Rules stay
    #[arg(long)]
    undo: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Agent {
    Claude,
    Codex,
}

impl Agent {
    fn settings(self) -> &'static str {
        match self {
            Self::Claude => turns::wiring::CLAUDE_HOOKS,
            Self::Codex => turns::wiring::CODEX_HOOKS,
        }
    }

    fn skill(self) -> &'static str {
        match self {
            Self::Claude => turns::wiring::CLAUDE_SKILL,
            Self::Codex => turns::wiring::CODEX_SKILL,
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code: start a new session. Its learn command is /reflex-learn.",
            Self::Codex => {
                "Codex skips a hook until you trust it: start `codex` here, trust the project, \
                 then open /hooks and trust Reflex's two. Its learn command is $reflex-learn."
            }
        }
    }
}

enum Outcome {
    Written,
    Unchanged,
    Removed,
    LeftAlone(String),
}

impl Outcome {
    /// `None` for a file that neither was there nor will be.
    fn between(old: &Option<String>, new: &Option<String>) -> Option<Self> {
        match (old, new) {
            (None, None) => None,
            (Some(_), None) => Some(Self::Removed),
            _ if old == new => Some(Self::Unchanged),
            _ => Some(Self::Written),
        }
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let workspace = Workspace::local(&std::env::current_dir()?)?;
        let repo = &workspace.repo;
        if self.undo {
            return self.take_out(repo);
        }
        let project = describe(&workspace)?;
        self.edit_files(repo)?;
        let hooks = git_hooks::of(repo)?;
        let wanted = self.git_hooks || hooks.iter().all(|hook| hook.runs_reflex()) || offer()?;
        for hook in hooks.iter().filter(|_| wanted) {
            report(repo, &hook.path, &hook.install()?);
        }

        say(format!("\n{project}\n"));
        self.agents().for_each(|agent| say(agent.advice()));
        if !wanted {
            say("To check each commit too, run `reflex init --git-hooks`.");
        }
        if which::which("reflex").is_err() {
            say(style("`reflex` is not on PATH, and the hooks do nothing until it is.").yellow());
        }
        say("Commit the agents' files to share them. A teammate without Reflex is not blocked.");
        say("Next: correct an agent's work, by hand or by telling it, then run `reflex learn`.");
        Ok(())
    }

    fn take_out(&self, repo: &Repo) -> Result<()> {
        self.edit_files(repo)?;
        self.agents().try_for_each(|agent| Original::of(repo, agent.settings()).forget())?;
        if self.agent.is_none() {
            for hook in git_hooks::of(repo)? {
                hook.remove()?.iter().for_each(|outcome| report(repo, &hook.path, outcome));
            }
            turns::forget(repo)?;
        }
        say("The hooks that `reflex init` wrote are gone. The rules stay.");
        Ok(())
    }

    fn agents(&self) -> impl Iterator<Item = Agent> {
        let chosen = |agent: &Agent| self.agent.is_none_or(|only| only == *agent);
        [Agent::Claude, Agent::Codex].into_iter().filter(chosen)
    }

    /// Writes all of the agents' files, or none.
    fn edit_files(&self, repo: &Repo) -> Result<()> {
        let mut edits = TextEdits::in_work_tree(repo.root());
        let mut outcomes = Vec::new();
        for agent in self.agents() {
            let path = agent.settings();
            let old = edits.read(path)?;
            let new = self.edit_settings(old.as_deref(), &Original::of(repo, path));
            let new = new.with_context(|| format!("nothing was changed. Repair {path}"))?;
            outcomes.extend(Outcome::between(&old, &new).map(|outcome| (path, outcome)));
            edits.set(path, new)?;

            let path = agent.skill();
            let old = edits.read(path)?;
            if old.as_ref().is_some_and(|old| !old.lines().eq(LEARN_SKILL.lines())) {
                outcomes.push((path, Outcome::LeftAlone("it was edited by hand".to_owned())));
                continue;
            }
            let new = (!self.undo).then(|| old.as_deref().unwrap_or(LEARN_SKILL).to_owned());
            outcomes.extend(Outcome::between(&old, &new).map(|outcome| (path, outcome)));
            edits.set(path, new)?;
        }
        edits.into_plan()?.write(repo.root())?;
        for (path, outcome) in outcomes {
            if matches!(outcome, Outcome::Removed) {
                remove_empty_folders(repo, Path::new(path));
            }
            report(repo, Path::new(path), &outcome);
        }
        Ok(())
    }

    /// What an agent's settings file is to hold. `None` is no file.
    fn edit_settings(&self, old: Option<&str>, original: &Original) -> Result<Option<String>> {
        if self.undo {
            let Some(old) = old else { return Ok(None) };
            return original
                .restore(old)
                .map_or_else(|| settings::without_hooks(old), |it| Ok(Some(it)));
        }
        let new = settings::with_hooks(old.unwrap_or_default())?;
        if old != Some(new.as_str()) {
            original.keep(old, &new)?;
        }
        Ok(Some(new))
    }
}

fn describe(workspace: &Workspace) -> Result<String> {
    let commands = baseline::commands(&workspace.repo, &workspace.config()?)?;
    let tests = if commands.is_empty() {
        format!("none found. To have proofs run them, name a command in {}", config::PATH)
    } else {
        plain(&commands.join("; "))
    };
    let memory = workspace.memory()?;
    let rules = memory.rules().iter().filter(|rule| rule.retired.is_none()).count();
    Ok(format!("Tests: {tests}\nRules in force: {rules}"))
}

fn offer() -> Result<bool> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(false);
    }
    let question = dialoguer::Confirm::new().with_prompt("Check each git commit too?");
    Ok(question.default(true).interact()?)
}

fn remove_empty_folders(repo: &Repo, file: &Path) {
    for folder in file.ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
        if std::fs::remove_dir(repo.root().join(folder)).is_err() {
            break;
        }
    }
}

fn report(repo: &Repo, path: &Path, outcome: &Outcome) {
    let (verb, detail) = match outcome {
        Outcome::Written => (style("wrote").green(), String::new()),
        Outcome::Unchanged => (style("unchanged").dim(), String::new()),
        Outcome::Removed => (style("removed").green(), String::new()),
        Outcome::LeftAlone(why) => (style("left alone").yellow(), format!(": {why}")),
    };
    let path = path.strip_prefix(repo.root()).unwrap_or(path).to_string_lossy();
    say(format!("{verb:>10}  {}{detail}", plain(&path)));
}
