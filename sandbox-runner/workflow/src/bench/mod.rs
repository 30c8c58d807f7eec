//! Where an agent of any kind of session works: a sandbox with the session's repositories side by
//! side, its tools and instructions, and its report to the timeline.

pub(crate) mod guidance;
pub(crate) mod implementer;
pub(crate) mod reporter;
pub(crate) mod tools;
pub(crate) mod watch;

use std::path::PathBuf;

use anyhow::{Context, Result};
use reflex_agent::{Harness, Model, Settings};
use reflex_git::Oid;
use reflex_sandbox::{Access, Patch, RunningService, Secrets, Session};
use reflex_schema::{EventBody, Phase, SessionKind};

use crate::config::Config;
use crate::environment::{Environment, Focus};
use crate::{Host, Workspace};

/// One repository, as an agent is to find it.
#[derive(Clone, Copy)]
pub(crate) struct Start<'a> {
    pub name: &'a str,
    /// Its authority is `base`.
    pub workspace: &'a Workspace,
    /// The tree from which instructions, rules and check commands come.
    pub base: &'a Oid,
    /// The files that the agent gets.
    pub tree: &'a Oid,
}

pub(crate) struct Place<'a> {
    pub name: &'a str,
    pub workspace: &'a Workspace,
    pub base: Oid,
    pub config: Config,
    /// Its path inside the sandbox.
    pub root: PathBuf,
    /// The skills that agents are not told of, so that their worth can be measured.
    pub withheld: Vec<String>,
}

pub(crate) struct Bench<'a> {
    _services: Vec<RunningService>,
    pub session: Session,
    places: Vec<Place<'a>>,
    secrets: Secrets,
    isolation: String,
    /// The path of the implementer's own program, inside.
    program: Option<String>,
    /// The path of this machine's Chromium, inside.
    browser: Option<String>,
}

impl<'a> Bench<'a> {
    /// Installs each repository's dependencies and starts its services. The first one's image is used.
    pub fn open(
        starts: &[Start<'a>],
        harness: Option<Harness>,
        host: &dyn Host,
        phase: Phase,
    ) -> Result<Self> {
        Self::new(starts, harness, true, host, phase)
    }

    /// The files alone. Nothing of the repositories' is installed or run.
    pub fn for_reading(starts: &[Start<'a>], host: &dyn Host, phase: Phase) -> Result<Self> {
        Self::new(starts, None, false, host, phase)
    }

    fn new(
        starts: &[Start<'a>],
        harness: Option<Harness>,
        is_set_up: bool,
        host: &dyn Host,
        phase: Phase,
    ) -> Result<Self> {
        let is_cancelled = &|| host.is_cancelled();
        let progress = &|message: &str| {
            host.emit(EventBody::PhaseProgress { phase, message: message.to_owned() })
        };
        let configs = starts.iter().map(|start| start.workspace.config());
        let configs = configs.collect::<Result<Vec<_>>>()?;
        let mut files = reflex_sandbox::Workspace::new()?;
        let (mut parts, mut program, mut browser) = (Vec::new(), None, None);
        for (start, config) in starts.iter().zip(&configs) {
            let Workspace { repo, checkout, .. } = start.workspace;
            let settings = start.workspace.sandbox_settings()?;
            let mut environment = Environment::new(settings, repo, checkout.as_deref(), config)?;
            if starts.len() > 1 {
                environment = environment.named(start.name);
            }
            let plan = environment.plan(start.tree, Focus::default())?;
            let install = || environment.install(&plan, progress);
            let mut toolchains = match is_set_up {
                true => environment.sandbox.halt().when(is_cancelled, install)?,
                false => plan.toolchains.clone(),
            };
            if let Some(harness) = harness.filter(|_| parts.is_empty()) {
                program = Some(implementer::lend(harness, &environment.sandbox, &mut toolchains)?);
            }
            browser =
                browser.or_else(|| crate::browser::lend(&environment.sandbox, &mut toolchains));
            files = files.with_tree(repo, start.tree, &toolchains)?;
            parts.push((environment, toolchains));
        }

        let sandbox = &parts.first().context("the session has no repository")?.0.sandbox;
        // They share one network, so it is as narrow as the strictest of them asks.
        let only_hosts = configs
            .iter()
            .filter_map(|config| config.hosts.clone())
            .reduce(|a, b| a.into_iter().filter(|host| b.contains(host)).collect());
        let session = sandbox.start(files, &Access { only_hosts, ..Access::default() })?;
        let mut services = Vec::new();
        for (environment, toolchains) in parts.iter().filter(|_| is_set_up) {
            let start =
                || environment.start_services(&session, toolchains, Focus::default(), progress);
            services.extend(sandbox.halt().when(is_cancelled, start)?);
        }

        let (secrets, isolation) = (sandbox.secrets().clone(), sandbox.name().to_owned());
        let roots: Vec<_> = parts.into_iter().map(|(_, tools)| tools.root().to_owned()).collect();
        let place = |((start, config), root): ((&Start<'a>, Config), PathBuf)| Place {
            name: start.name,
            workspace: start.workspace,
            base: start.base.clone(),
            config,
            root,
            withheld: Vec::new(),
        };
        let places = starts.iter().zip(configs).zip(roots).map(place).collect();
        Ok(Self { _services: services, session, places, secrets, isolation, program, browser })
    }

    /// Keeps back the skills that `other` does.
    pub fn withholding_as(mut self, other: &Bench) -> Self {
        for place in &mut self.places {
            if let Some(twin) = other.places.iter().find(|it| it.name == place.name) {
                place.withheld.clone_from(&twin.withheld);
            }
        }
        self
    }

    pub fn places(&self) -> &[Place<'a>] {
        &self.places
    }

    pub fn places_mut(&mut self) -> &mut [Place<'a>] {
        &mut self.places
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    pub fn browser(&self) -> Option<&str> {
        self.browser.as_deref()
    }

    pub fn isolation(&self) -> &str {
        &self.isolation
    }

    /// What has become of each repository's files, in the order of [`Self::places`].
    pub fn patches(&self) -> Result<Vec<Patch>> {
        Ok(self.session.patches()?)
    }
}

/// The model for a phase that cannot do without one.
pub(crate) fn required_model(models: &Settings, kind: SessionKind, phase: Phase) -> Result<Model> {
    models.model(kind, phase)?.context(
        "no model is configured for this session. Where it runs, set OPENAI_API_KEY and \
         REFLEX_MODEL=openai, or choose one under [use] in ~/.config/reflex/models.toml",
    )
}
