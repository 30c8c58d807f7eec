//! A running sandbox: commands, services and connections, from any thread.

mod disk;
mod files;
mod guest;
mod job;
mod piped;
mod ports;
mod service;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

use self::guest::Guest;
pub use self::piped::Piped;
use self::ports::Listeners;
pub use self::ports::{Forward, Port};
pub use self::service::{RunningService, Service};
use crate::backend::{Backend, Blueprint};
use crate::link::lock;
use crate::mount::{Mount, Source};
use crate::network::{self, CA_FILE, Policy, Proxy, Signer};
use crate::walk::Folder;
use crate::{Access, Error, Limits, Patch, Refusal, Result, Sandbox, Secrets, SeenFile, Workspace};

/// Dropping it ends every process in it, and then removes its files.
pub struct Session {
    // Fields drop in this order.
    guest: Guest,
    _disk_watch: mpsc::Sender<()>,
    workspace: Workspace,
    is_layered: bool,
    listeners: Listeners,
    proxy: Option<Arc<Proxy>>,
    /// Variables for every command: the settings', the proxy's and the services'.
    env: Mutex<Vec<(String, String)>>,
    limits: Limits,
    secrets: Secrets,
}

impl Session {
    pub(crate) fn start(
        sandbox: &Sandbox,
        mut workspace: Workspace,
        access: &Access,
    ) -> Result<Self> {
        if sandbox.halt().has_come() {
            return Err(Error::NotStarted("the work was stopped".to_owned()));
        }
        let settings = sandbox.settings();
        let listeners = Arc::new(Mutex::new(HashMap::new()));
        let authorities = settings.network.authorities()?;
        let credentials = &settings.network.credentials;
        let signs = access.set_up.is_some() && !credentials.is_empty();
        let signer = signs.then(|| Signer::new(credentials, authorities.as_deref())).transpose()?;
        let authorities = signer.as_ref().map(|signer| signer.bundle.clone()).or(authorities);
        let bundle =
            authorities.map(|pem| Mount { target: CA_FILE.into(), source: Source::Text(pem) });
        let mut launch = |layered| {
            Self::launch(sandbox, &mut workspace, access, bundle.as_ref(), &listeners, layered)
        };
        // An overlay needs a recent bubblewrap and kernel, and suitable file systems.
        let (guest, is_layered) = match launch(true) {
            Ok(Some(guest)) => (guest, true),
            Ok(None) | Err(_) => (launch(false)?.expect("copies always serve"), false),
        };
        sandbox.halt().watch(&guest.link);
        workspace.let_stamps_age()?;

        let watched = [Some(workspace.scratch.path().to_owned()), access.cache.clone()];
        let mut session = Self {
            _disk_watch: disk::watch(
                watched.into_iter().flatten().collect(),
                settings.limits.disk.0,
                guest.link.clone(),
            ),
            guest,
            workspace,
            is_layered,
            listeners,
            proxy: None,
            env: Mutex::default(),
            limits: settings.limits.clone(),
            secrets: sandbox.secrets().clone(),
        };
        let policy =
            Policy::new(&settings.network, access.set_up.as_deref(), access.only_hosts.as_deref());
        if policy.needs_proxy() {
            let proxy = session.proxy.insert(Arc::new(Proxy::new(policy, signer)?)).clone();
            let port = session.serve(move |connection| proxy.serve(connection))?;
            session.export(network::proxy_variables(port));
        }
        if bundle.is_some() {
            session.export(network::certificate_variables());
        }
        session.export(settings.env.clone());
        Ok(session)
    }

    /// Sets variables for every later command.
    pub fn export(&self, variables: impl IntoIterator<Item = (String, String)>) {
        lock(&self.env).extend(variables);
    }

    /// The path of the first repository inside the sandbox.
    pub fn root(&self) -> PathBuf {
        self.workspace.locate(Path::new(""), &[]).0
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// The connections that the proxy refused since the last call.
    pub fn refusals(&self) -> Vec<Refusal> {
        let refusals = self.proxy.iter().flat_map(|proxy| proxy.take_refusals());
        refusals
            .map(|refusal| Refusal { target: self.secrets.redact(&refusal.target), ..refusal })
            .collect()
    }

    /// The names and redacted contents of the regular files in [`crate::REPORTS_DIR`], by name.
    pub fn reports(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let reports = self.workspace.reports()?.into_iter();
        Ok(reports.map(|(name, content)| (name, self.secrets.redact_bytes(&content))).collect())
    }

    /// Each repository's changes so far, in the order in which they were added. The session goes on.
    pub fn patches(&self) -> Result<Vec<Patch>> {
        self.workspace.patches(&self.secrets)
    }

    /// What `look` makes of each unignored file at or below `within`, in order of path. `number`
    /// is the repository's place among [`Self::patches`].
    pub fn browse<T: Send>(
        &self,
        number: usize,
        within: &Path,
        look: &(dyn Fn(&SeenFile) -> Option<T> + Sync),
    ) -> Result<Vec<T>> {
        self.workspace.browse(number, within, look)
    }

    /// Ends every process now. Commands that are running return an error; patches can still be taken.
    pub fn stop(&self) {
        self.guest.stop();
    }

    pub(crate) fn is_layered(&self) -> bool {
        self.is_layered
    }

    /// The files, once nothing can write them any more.
    pub(crate) fn into_workspace(self) -> Workspace {
        self.stop();
        self.workspace
    }

    /// `None` if overlays are asked for, and there is no use in trying them.
    fn launch(
        sandbox: &Sandbox,
        workspace: &mut Workspace,
        access: &Access,
        bundle: Option<&Mount>,
        listeners: &Listeners,
        layered: bool,
    ) -> Result<Option<Guest>> {
        let backend = &sandbox.backend;
        if layered && !workspace.wants_layers(backend) {
            return Ok(None);
        }
        let mut mounts = workspace.mounts(sandbox, access.cache.as_deref(), layered)?;
        mounts.extend(bundle.cloned());
        mounts.sort();
        if let Some(user) = backend.foreign_owner() {
            for dir in [workspace.scratch.path()].into_iter().chain(access.cache.as_deref()) {
                Folder::open(dir)?.hand_over(user)?;
            }
        }
        workspace.stamp()?;
        let blueprint = Blueprint {
            mounts: &mounts,
            scratch: workspace.scratch.path(),
            limits: &sandbox.settings().limits,
            host_streams: access.terminal && matches!(backend, Backend::Bubblewrap(_)),
        };
        Guest::start(backend, &blueprint, listeners.clone()).map(Some)
    }
}

fn setting(name: impl Into<OsString>, value: impl Into<OsString>) -> OsString {
    [name.into(), value.into()].join(std::ffi::OsStr::new("="))
}
