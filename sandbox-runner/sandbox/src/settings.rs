//! The user's or operator's settings. A repository can only narrow what they allow.

use std::collections::BTreeMap;
use std::env;
use std::path::{Component, Path, PathBuf};

use reflex_files::{SettingsFile, parse_settings};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::{Error, Limits, Network, Result};

const FILE: SettingsFile =
    SettingsFile { name: "sandbox.toml", variable: "REFLEX_SANDBOX_SETTINGS" };

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub isolation: Option<Isolation>,
    pub engine: Option<Engine>,
    pub image: Option<String>,
    /// Whether a repository may bring its own image. Building one runs its code with a network.
    pub repository_images: bool,
    pub limits: Limits,
    pub network: Network,
    /// Variables for every command, such as a mirror's address.
    pub env: BTreeMap<String, String>,
    /// Files for the sandbox's home folder, by path.
    pub home: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    Bubblewrap,
    Container,
    Gvisor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Podman,
    Docker,
    /// gVisor alone, with this machine's programs in place of an image.
    Runsc,
}

impl Settings {
    /// The settings file, if there is one, with the tier and the engine that variables name.
    pub fn load() -> Result<Self> {
        let path = Self::path();
        let invalid = |fault| Error::Settings { origin: path.display().to_string(), fault };
        let mut settings = FILE.read().and_then(|text| Self::parse(&text)).map_err(invalid)?;
        if let (Some(file), Some(dir)) = (&mut settings.network.ca_file, path.parent()) {
            *file = dir.join(&file);
        }
        settings.isolation = choice("REFLEX_SANDBOX")?.or(settings.isolation);
        settings.engine = choice("REFLEX_SANDBOX_ENGINE")?.or(settings.engine);
        settings.check_engine().map_err(invalid)?;
        Ok(settings)
    }

    pub fn load_for(team: bool) -> Result<Self> {
        Self::load().map(|settings| if team { settings.for_team() } else { settings })
    }

    /// For a runner that serves a team: less than gVisor has to be chosen.
    pub fn for_team(self) -> Self {
        Self { isolation: self.isolation.or(Some(Isolation::Gvisor)), ..self }
    }

    pub fn isolation(&self) -> Isolation {
        let usual = if crate::platform::HAS_NAMESPACES {
            Isolation::Bubblewrap
        } else {
            Isolation::Container
        };
        self.isolation.unwrap_or(usual)
    }

    pub fn path() -> PathBuf {
        FILE.path()
    }

    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let settings: Self = parse_settings(text)?;
        settings.check_engine()?;
        settings.limits.check()?;
        settings.network.check()?;
        let is_inner = |path: &Path| {
            path.file_name().is_some()
                && path.components().all(|p| matches!(p, Component::Normal(_)))
        };
        if let Some(path) = settings.home.keys().find(|path| !is_inner(path)) {
            return Err(format!("{path:?} in [home] must be a relative path with no `..` in it"));
        }
        Ok(settings)
    }

    fn check_engine(&self) -> std::result::Result<(), String> {
        if self.engine == Some(Engine::Runsc) && (self.image.is_some() || self.repository_images) {
            return Err("the engine `runsc` runs no image; choose `podman` or `docker`".to_owned());
        }
        Ok(())
    }
}

/// The variant that the variable `name` spells, if it is set.
fn choice<T: DeserializeOwned>(name: &str) -> Result<Option<T>> {
    let read = |text: String| T::deserialize(text.trim().to_lowercase().into_deserializer());
    variable(name).map(read).transpose().map_err(|fault: serde::de::value::Error| Error::Settings {
        origin: name.to_owned(),
        fault: fault.to_string(),
    })
}

pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
