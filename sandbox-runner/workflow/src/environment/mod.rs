//! Making a repository ready to run: its image, its dependencies and its services.

mod image;
pub(crate) mod projects;
mod services;
mod steps;

use std::path::Path;

use reflex_git::{Entry, Oid, Repo};
use reflex_sandbox::{
    Access, Checkout, Outcome, Place, Registry, Result, RunningService, Sandbox, Session, SetUp,
    Settings, Step, Task, Toolchains, Workspace,
};

pub(crate) use self::steps::Inputs;
use crate::config::Config;

/// Hears what is being done, and each connection that was refused.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

pub struct Environment<'a> {
    pub sandbox: Sandbox,
    repo: &'a Repo,
    checkout: Option<&'a Path>,
    config: &'a Config,
    name: Option<&'a str>,
}

/// The part of a repository that is about to be used. The default is all of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus<'a> {
    pub dir: &'a str,
    /// The one kind of package that matters there.
    pub registry: Option<Registry>,
}

/// What one version needs. Nothing has run yet.
pub struct Plan {
    pub toolchains: Toolchains,
    steps: Vec<Step>,
    tree: Oid,
    files: Vec<Entry>,
}

impl Focus<'_> {
    fn includes(&self, dir: &str) -> bool {
        Path::new(dir).starts_with(self.dir) || Path::new(self.dir).starts_with(dir)
    }
}

impl Plan {
    pub fn has_set_up(&self) -> bool {
        !self.steps.is_empty()
    }
}

impl<'a> Environment<'a> {
    /// `config` and `repo`'s HEAD are trusted. The versions that are run need not be.
    pub fn new(
        settings: Settings,
        repo: &'a Repo,
        checkout: Option<&'a Path>,
        config: &'a Config,
    ) -> Result<Self> {
        let mut sandbox = Sandbox::new(settings)?;
        if sandbox.takes_repository_images()
            && let Some(trusted) = repo.find("HEAD", "tree")?
            && let Some(image) = image::find(repo, &trusted, config)?
        {
            sandbox = sandbox.with_image(&image, repo, &trusted)?;
        }
        Ok(Self { sandbox, repo, checkout, config, name: None })
    }

    /// With the `sandbox` of an earlier environment for the same repository and config.
    pub fn reusing(
        sandbox: &Sandbox,
        repo: &'a Repo,
        checkout: Option<&'a Path>,
        config: &'a Config,
    ) -> Self {
        Self { sandbox: sandbox.clone(), repo, checkout, config, name: None }
    }

    /// Puts the repository at `/workspace/<name>`, so that others fit beside it.
    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// A session on `tree` with everything installed and every service running.
    pub fn open(
        &self,
        tree: &Oid,
        focus: Focus,
        progress: Progress,
    ) -> Result<(Session, Vec<RunningService>)> {
        let plan = self.plan(tree, focus)?;
        let toolchains = self.install(&plan, progress)?;
        let workspace = Workspace::new()?.with_tree(self.repo, tree, &toolchains)?;
        let session = self.sandbox.start(workspace, &self.access())?;
        let services = self.start_services(&session, &toolchains, focus, progress)?;
        Ok((session, services))
    }

    /// Runs `task` on `tree`, or else on the working tree, in a session of its own.
    pub fn run(
        &self,
        tree: Option<&Oid>,
        task: &Task,
        progress: Progress,
    ) -> Result<(Outcome, Session)> {
        let focus = Focus { dir: task.dir.to_str().unwrap_or_default(), registry: None };
        let (workspace, toolchains) = match tree {
            Some(tree) => {
                let toolchains = self.install(&self.plan(tree, focus)?, progress)?;
                (Workspace::new()?.with_tree(self.repo, tree, &toolchains)?, toolchains)
            }
            None => {
                let checkout = Checkout::new(self.repo);
                let toolchains = match self.may_set_up() {
                    true => {
                        self.install(&self.plan(&self.repo.working_tree()?, focus)?, progress)?
                    }
                    false => self.sandbox.toolchains_of(&self.place(false), &checkout)?,
                };
                (Workspace::new()?.with_checkout(checkout, &toolchains)?, toolchains)
            }
        };
        let session =
            self.sandbox.start(workspace, &Access { terminal: task.attached, ..self.access() })?;
        self.start_services(&session, &toolchains, focus, progress)?;
        if !task.dir.as_os_str().is_empty() {
            // It is missing if it is empty or ignored.
            session.run(&Task::new([
                "mkdir".as_ref(),
                "-p".as_ref(),
                "--".as_ref(),
                task.dir.as_os_str(),
            ]))?;
        }
        let outcome = session.run(task);
        report_refusals(&session, progress);
        Ok((outcome?, session))
    }

    pub fn plan(&self, tree: &Oid, focus: Focus) -> Result<Plan> {
        let files = self.repo.entries(tree, &[])?;
        let steps = match self.may_set_up() {
            true => steps::find(
                self.repo,
                &files,
                self.config,
                focus,
                &self.sandbox.settings().network,
            )?,
            false => Vec::new(),
        };
        let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
        let toolchains = self.sandbox.toolchains(&self.place(!steps.is_empty()), &paths)?;
        Ok(Plan { toolchains, steps, tree: tree.clone(), files })
    }

    /// Runs the plan's set-up, unless its result is at hand.
    pub fn install(&self, plan: &Plan, progress: Progress) -> Result<Toolchains> {
        if !plan.has_set_up() {
            return Ok(plan.toolchains.clone());
        }
        let (tree, inputs) = Inputs::new(self.config).source(self.repo, &plan.tree, &plan.files)?;
        let cache_dir = self.repo.private_dir().join("set-up");
        let set_up = SetUp {
            repo: self.repo,
            tree: &tree,
            inputs: &inputs,
            steps: &plan.steps,
            only_hosts: self.config.hosts.as_deref(),
            cache_dir: &cache_dir,
        };
        self.sandbox.set_up(&set_up, &plan.toolchains, progress)
    }

    pub fn access(&self) -> Access {
        Access { only_hosts: self.config.hosts.clone(), ..Access::default() }
    }

    /// Starts and migrates the services in `focus`, and gives later commands their variables.
    pub fn start_services(
        &self,
        session: &Session,
        toolchains: &Toolchains,
        focus: Focus,
        progress: Progress,
    ) -> Result<Vec<RunningService>> {
        let wanted =
            self.config.services.iter().filter(|service| focus.includes(service.path.as_str()));
        wanted
            .map(|service| services::start(session, toolchains.root(), service, progress))
            .collect()
    }

    /// A checkout's own dependencies are used where they can be, unless the repository says how
    /// to install them.
    fn may_set_up(&self) -> bool {
        !self.config.setup.is_empty() || self.checkout.is_none() || self.sandbox.image().is_some()
    }

    fn place(&self, set_up: bool) -> Place<'a> {
        Place { checkout: self.checkout, name: self.name, set_up }
    }
}

pub fn report_refusals(session: &Session, progress: Progress) {
    session.refusals().iter().for_each(|refusal| progress(&refusal.to_string()));
}
