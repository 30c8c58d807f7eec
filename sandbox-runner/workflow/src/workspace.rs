//! The repository that a session works on.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo};
use reflex_rules::memory::Memory;
use reflex_rules::{Report, Scan};
use reflex_sandbox::{Exit, Outcome, Sandbox, Settings, Task};

use crate::config::{self, Config};
use crate::environment::Environment;

#[derive(Clone)]
pub struct Workspace {
    pub repo: Repo,
    /// A working tree on this machine, with the project's dependencies installed.
    pub checkout: Option<PathBuf>,
    pub authority: Authority,
    /// Whether other people's code runs here, so that the default sandbox is gVisor.
    pub serves_team: bool,
    pub(crate) for_commands: ForCommands,
}

/// What the first command ran with, so that all run with the same.
#[derive(Default)]
pub(crate) struct ForCommands(OnceLock<(Config, Sandbox)>);

/// A copy starts empty, since a workspace is copied to give it another authority.
impl Clone for ForCommands {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Whose rules and configuration count. It is never the patch under test.
#[derive(Clone)]
pub enum Authority {
    /// The files of the person who runs the command.
    WorkingTree,
    Tree(Oid),
}

impl Workspace {
    /// The working tree that `dir` is in.
    pub fn local(dir: &Path) -> Result<Self> {
        let repo = Repo::discover(dir)?;
        Ok(Self {
            checkout: Some(repo.root().to_owned()),
            authority: Authority::WorkingTree,
            serves_team: false,
            for_commands: ForCommands::default(),
            repo,
        })
    }

    /// The same repository, under the rules and the configuration in `tree`.
    pub(crate) fn as_of(&self, tree: &Oid) -> Self {
        Self { authority: Authority::Tree(tree.clone()), ..self.clone() }
    }

    pub fn memory(&self) -> Result<Memory> {
        Ok(match &self.authority {
            Authority::WorkingTree => Memory::in_work_tree(self.repo.root())?,
            Authority::Tree(tree) => Memory::in_tree(&self.repo, tree)?,
        })
    }

    /// Whether a rule's shell command succeeds on `tree`, in the sandbox.
    pub(crate) fn command_passes(&self, tree: &Oid, command: &str) -> Result<bool> {
        Ok(self.failure_of(Some(tree), command)?.is_none())
    }

    /// What a rule's shell command printed, if it fails on `tree` or else on the working tree.
    pub fn failure_of(&self, tree: Option<&Oid>, command: &str) -> Result<Option<String>> {
        let run = || anyhow::Ok(self.environment()?.run(tree, &Task::shell(command), &|_| {})?.0);
        let outcome = run().with_context(|| format!("`{command}` was not run"))?;
        Ok(match outcome.exit {
            Exit::Code(0) => None,
            Exit::Code(_) => Some(outcome.output),
            Exit::TimedOut => {
                Some(format!("{}\nThe command {}.", outcome.output, outcome.ending()))
            }
        })
    }

    pub(crate) fn run(&self, tree: &Oid, task: &Task) -> Result<Outcome> {
        Ok(self.environment()?.run(Some(tree), task, &|_| {})?.0)
    }

    /// Where this workspace's commands run.
    pub(crate) fn environment(&self) -> Result<Environment<'_>> {
        let (repo, checkout) = (&self.repo, self.checkout.as_deref());
        let (config, sandbox) = match self.for_commands.0.get() {
            Some(known) => known,
            None => {
                let config = self.config()?;
                let sandbox =
                    Environment::new(self.sandbox_settings()?, repo, checkout, &config)?.sandbox;
                self.for_commands.0.get_or_init(|| (config, sandbox))
            }
        };
        Ok(Environment::reusing(sandbox, repo, checkout, config))
    }

    pub fn sandbox_settings(&self) -> reflex_sandbox::Result<Settings> {
        Settings::load_for(self.serves_team)
    }

    pub fn config(&self) -> Result<Config> {
        if let Authority::Tree(tree) = &self.authority {
            return Config::in_tree(&self.repo, tree);
        }
        let bytes = match fs::read(self.repo.root().join(config::PATH)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", config::PATH))?,
        };
        Ok(Config::parse(&String::from_utf8_lossy(&bytes))?)
    }
}

/// Runs the commands that a `scan` of a checkout found due. Their set-up and services are those of
/// its base, or else of HEAD, since the change under test may have written the configuration.
pub fn run_due_commands(scan: &Scan, report: &mut Report) -> Result<()> {
    if report.commands.is_empty() {
        return Ok(());
    }
    let trusted = match &scan.base {
        Some(base) => base.clone(),
        None => scan.repo.head()?.map_or_else(|| scan.repo.empty_tree(), Ok)?,
    };
    let workspace = Workspace::local(scan.repo.root())?.as_of(&trusted);
    report.run_commands(|command| workspace.failure_of(scan.tree.as_ref(), command))
}
