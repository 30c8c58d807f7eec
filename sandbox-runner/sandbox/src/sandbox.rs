//! Choosing a sandbox, and starting sessions in it.

use std::path::{Path, PathBuf};

use reflex_git::{Git, Oid, Repo};

use crate::backend::Backend;
use crate::secrets::{password_in, secret_in};
use crate::{
    Checkout, Credential, Enforcement, Halt, HostPattern, Image, Limit, Place, Registry, Result,
    Secrets, Session, Settings, Toolchains, Workspace,
};

#[derive(Clone, Debug)]
pub struct Sandbox {
    pub(crate) backend: Backend,
    settings: Settings,
    secrets: Secrets,
    halt: Halt,
}

/// What one session has besides its workspace. It never widens the settings.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// The repository's own list of hosts. Others are refused, even if the settings allow them.
    pub only_hosts: Option<Vec<HostPattern>>,
    /// If the session is a set-up, the registries that it uses.
    pub set_up: Option<Vec<Registry>>,
    /// A host folder that tasks may write and that outlives them.
    pub cache: Option<PathBuf>,
    /// Whether attached tasks get this process's own streams, and so its terminal, where the
    /// back end can pass them on. Otherwise their bytes are relayed.
    pub terminal: bool,
}

impl Sandbox {
    /// As [`Self::new`], once it has been seen to start.
    pub fn detect(settings: Settings) -> Result<Self> {
        let sandbox = Self::new(settings)?;
        sandbox.start(Workspace::new()?, &Access::default())?;
        Ok(sandbox)
    }

    /// The sandbox that `settings` ask for. Only a start shows whether it works.
    pub fn new(settings: Settings) -> Result<Self> {
        let own = settings.env.iter().filter_map(|(name, value)| secret_in(name, value.clone()));
        let own = own
            .chain(settings.network.proxy.as_deref().and_then(password_in))
            .chain(settings.network.credentials.iter().filter_map(Credential::secret));
        let secrets = own.fold(Secrets::from_environment(), |known, value| known.and(&value));
        Ok(Self { backend: Backend::choose(&settings)?, settings, secrets, halt: Halt::default() })
    }

    /// The tier, such as "bubblewrap" or "Podman with gVisor".
    pub fn name(&self) -> &'static str {
        self.backend.name()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn halt(&self) -> &Halt {
        &self.halt
    }

    /// The image that tasks run in. With none, they use this machine's programs.
    pub fn image(&self) -> Option<&str> {
        match &self.backend {
            Backend::Bubblewrap(_) | Backend::Runsc(_) => None,
            Backend::Container(container) => Some(&container.image),
        }
    }

    /// Builds or pulls the image of the settings.
    pub fn fetch_image(&self) -> Result<()> {
        match &self.backend {
            Backend::Bubblewrap(_) | Backend::Runsc(_) => Ok(()),
            Backend::Container(container) => container.fetch_image(),
        }
    }

    /// Whether [`Self::with_image`] has any effect.
    pub fn takes_repository_images(&self) -> bool {
        self.settings.repository_images && self.image().is_some()
    }

    /// Runs in the repository's own image, if the settings let it have one. `tree` must be trusted.
    pub fn with_image(mut self, image: &Image, repo: &Repo, tree: &Oid) -> Result<Self> {
        if let (true, Backend::Container(container)) =
            (self.takes_repository_images(), &mut self.backend)
        {
            container.adopt(image, repo, tree)?;
        }
        Ok(self)
    }

    pub fn enforcement(&self, limit: Limit) -> Enforcement {
        self.backend.enforcement(limit)
    }

    pub fn cpu_enforcement(&self) -> Enforcement {
        match &self.backend {
            Backend::Container(container) if container.controls("cpu") => Enforcement::Capped,
            _ => Enforcement::None,
        }
    }

    /// Text that changes when the same task could give another result.
    pub fn fingerprint(&self) -> String {
        let image = match &self.backend {
            Backend::Bubblewrap(_) | Backend::Runsc(_) => None,
            Backend::Container(container) => container.image_id(),
        };
        let Settings { env, home, network, .. } = &self.settings;
        format!("{:?}", (self.name(), image, env, home, &network.allow))
    }

    /// What a repository of these `files` gets to read. An image gets nothing of this machine.
    pub fn toolchains(&self, place: &Place, files: &[impl AsRef<Path>]) -> Result<Toolchains> {
        match self.image() {
            Some(_) => Toolchains::none(place),
            None => Toolchains::find(place, files, &[]),
        }
    }

    /// As [`Self::toolchains`], for the files of a working tree.
    pub fn toolchains_of(&self, place: &Place, checkout: &Checkout) -> Result<Toolchains> {
        if self.image().is_some() {
            return Toolchains::none(place);
        }
        let survey = checkout.survey()?;
        Toolchains::find(place, survey.landmarks(), survey.hidden())
    }

    /// A sandbox that lasts until the session is dropped, or this process dies.
    pub fn start(&self, workspace: Workspace, access: &Access) -> Result<Session> {
        Session::start(self, workspace, access)
    }

    /// Whether a checkout is shown through an overlay here, rather than copied.
    pub fn has_overlays(&self) -> Result<bool> {
        let scratch = crate::scratch::Scratch::new()?;
        Git::new(scratch.path(), "init").args(["--quiet", "--template="]).bytes()?;
        let checkout = Checkout::new(&Repo::discover(scratch.path())?);
        let toolchains = Toolchains::none(&Place::default())?;
        let workspace = Workspace::new()?.with_checkout(checkout, &toolchains)?;
        Ok(self.start(workspace, &Access::default())?.is_layered())
    }
}
