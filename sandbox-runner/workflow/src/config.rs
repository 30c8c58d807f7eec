//! `.reflex/config.toml`: what a repository says about itself.
//!
//! A repository is not trusted, so nothing here names a mount or a credential, and its hosts and
//! its image count only as far as the user's or operator's settings allow.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use globset::{Glob, GlobSet};
use reflex_git::{Oid, Repo};
use reflex_sandbox::HostPattern;
use serde::Deserialize;

pub const PATH: &str = ".reflex/config.toml";

const MAX_BYTES: usize = 256 << 10;
pub(crate) const SERVICE_TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Debug, thiserror::Error)]
#[error("{PATH} is not valid: {0}")]
pub struct ConfigError(String);

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The time limit for one run of one test, check or set-up command.
    #[serde(default)]
    pub timeout_seconds: Timeout,
    /// The test commands. With none, they are detected.
    #[serde(default, rename = "test")]
    pub tests: Vec<TestCommand>,
    /// The lint and type checks. Unless given, they are detected.
    #[serde(rename = "check")]
    pub checks: Option<Vec<CheckCommand>>,
    /// The commands that install dependencies. With none, they are detected.
    #[serde(default)]
    pub setup: Vec<SetUpCommand>,
    #[serde(default, rename = "service")]
    pub services: Vec<Service>,
    /// The web application. What is not given is detected.
    #[serde(default)]
    pub app: App,
    /// If given, all other hosts are refused.
    pub hosts: Option<Vec<HostPattern>>,
    pub image: Option<String>,
    pub dockerfile: Option<InnerPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestCommand {
    /// The folder to run in.
    #[serde(default)]
    pub path: InnerPath,
    /// A command for `sh`.
    pub command: String,
    /// The JUnit file that the command writes, or a folder of them, from `path`.
    pub report: InnerPath,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Files and folders outside `path`, from the top, whose changes also call for these tests.
    #[serde(default)]
    pub watch: Vec<InnerPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckCommand {
    pub name: String,
    #[serde(default)]
    pub kind: Kind,
    /// The folder to run in.
    #[serde(default)]
    pub path: InnerPath,
    /// A command for `sh`, which passes by exiting with 0.
    pub command: String,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The files, folders and globs, from the top, whose changes call for it. With none, `path`.
    #[serde(default)]
    pub paths: Vec<InnerPath>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Lint,
    Types,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetUpCommand {
    #[serde(default)]
    pub path: InnerPath,
    pub command: String,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Files and folders, from `path`, that the result depends on besides manifests and lockfiles.
    #[serde(default)]
    pub inputs: Vec<InnerPath>,
    /// Untracked folders to keep besides `.venv` and `node_modules`.
    #[serde(default)]
    pub keep: Vec<InnerPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    /// The folder that it serves and that its commands run in.
    #[serde(default)]
    pub path: InnerPath,
    /// Stands in for `command`, and gives the usual `port`, `ready` and `env`.
    #[serde(rename = "use")]
    pub preset: Option<Preset>,
    pub command: Option<String>,
    pub port: Option<NonZeroU16>,
    pub ready: Option<String>,
    pub migrate: Option<String>,
    /// Variables for it and for every later command.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The time limit for becoming ready, and again for migrating.
    timeout_seconds: Option<Timeout>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// The folder that `command` runs in.
    pub path: InnerPath,
    pub command: Option<String>,
    /// If a service has this port, that service is the application.
    pub port: Option<NonZeroU16>,
    pub env: BTreeMap<String, String>,
    /// What someone who tests it must know, such as a test account.
    pub notes: String,
    /// The time limit for becoming ready.
    pub timeout_seconds: Option<Timeout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Postgres,
}

impl Config {
    /// The config that `tree` has, or else the default.
    pub fn in_tree(repo: &Repo, tree: &Oid) -> anyhow::Result<Self> {
        let bytes = repo.read_file(tree, PATH)?.unwrap_or_default();
        Ok(Self::parse(&String::from_utf8_lossy(&bytes))?)
    }

    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_BYTES {
            return Err(ConfigError(format!("it is larger than {} KiB", MAX_BYTES >> 10)));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let is_single = |table: &&str| text.lines().any(|line| line.trim() == format!("[{table}]"));
        if let Some(table) = ["test", "check", "setup", "service"].into_iter().find(is_single) {
            return Err(ConfigError(format!("write [[{table}]], as there can be several")));
        }
        let config: Self = toml::from_str(&text)
            .map_err(|error| ConfigError(error.to_string().trim_end().to_owned()))?;
        check_each("test", &config.tests, TestCommand::check)?;
        check_each("check", config.checks.as_deref().unwrap_or_default(), CheckCommand::check)?;
        check_each("setup", &config.setup, SetUpCommand::check)?;
        check_each("service", &config.services, Service::check)?;
        check_command(config.app.command.as_deref().unwrap_or("detected"), &config.app.env)
            .map_err(|fault| ConfigError(format!("in [app], {fault}")))?;
        if config.image.is_some() && config.dockerfile.is_some() {
            return Err(ConfigError("give `image` or `dockerfile`, not both".to_owned()));
        }
        Ok(config)
    }
}

impl TestCommand {
    fn check(&self) -> Result<(), String> {
        if self.report.0.is_empty() || self.report.0.contains('*') {
            return Err("`report` must name one JUnit file or a folder of them".to_owned());
        }
        check_command(&self.command, &self.env)
    }
}

impl CheckCommand {
    /// Matches the paths whose changes call for this check.
    pub fn scope(&self) -> Result<GlobSet, globset::Error> {
        let own = [InnerPath(globset::escape(&self.path.0))];
        let mut scope = GlobSet::builder();
        for InnerPath(path) in if self.paths.is_empty() { &own[..] } else { &self.paths } {
            scope.add(Glob::new(path)?);
            scope.add(Glob::new(format!("{path}/**").trim_start_matches('/'))?);
        }
        scope.build()
    }

    fn check(&self) -> Result<(), String> {
        if self.name.trim().is_empty() || self.name.contains(char::is_control) {
            return Err("`name` must be one line, such as \"lint\"".to_owned());
        }
        self.scope().map_err(|error| format!("`paths` has a bad glob ({error})"))?;
        check_command(&self.command, &self.env)
    }
}

impl SetUpCommand {
    fn check(&self) -> Result<(), String> {
        if self.keep.iter().any(|folder| folder.0.is_empty()) {
            return Err("`keep` must name folders inside the repository".to_owned());
        }
        check_command(&self.command, &self.env)
    }
}

impl Service {
    pub fn time_limit(&self) -> Duration {
        self.timeout_seconds.map_or(SERVICE_TIME_LIMIT, |timeout| timeout.0)
    }

    fn check(&self) -> Result<(), String> {
        match (&self.command, self.preset) {
            (Some(_), Some(_)) | (None, None) => Err("give either `command` or `use`".to_owned()),
            (Some(_), _) if self.port.is_none() && self.ready.is_none() => {
                Err("give `port` or `ready`, so that tests wait for it".to_owned())
            }
            (command, _) => check_command(command.as_deref().unwrap_or(&self.name), &self.env),
        }
    }
}

fn check_each<T>(
    table: &str,
    all: &[T],
    check: fn(&T) -> Result<(), String>,
) -> Result<(), ConfigError> {
    all.iter().zip(1..).try_for_each(|(one, number)| {
        check(one).map_err(|fault| ConfigError(format!("in [[{table}]] {number}, {fault}")))
    })
}

fn check_command(command: &str, env: &BTreeMap<String, String>) -> Result<(), String> {
    if command.trim().is_empty() {
        return Err("`command` is empty. Give a command for sh".to_owned());
    }
    if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains('=')) {
        return Err(format!("{name:?} cannot be the name of a variable in `env`"));
    }
    if env.keys().chain(env.values()).any(|text| text.contains('\0')) || command.contains('\0') {
        return Err("`command` and `env` cannot hold a NUL character".to_owned());
    }
    Ok(())
}

/// A path that stays inside the repository, with no `.` parts. The top is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct InnerPath(String);

impl InnerPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for InnerPath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let path = path.trim().replace('\\', "/");
        let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
        if path.starts_with('/') || parts.contains(&"..") || path.contains('\0') {
            return Err("use a relative path with no `..` in it");
        }
        Ok(Self(parts.join("/")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "u64")]
pub struct Timeout(pub Duration);

impl Default for Timeout {
    fn default() -> Self {
        Self(reflex_sandbox::Task::DEFAULT_TIME_LIMIT)
    }
}

impl TryFrom<u64> for Timeout {
    type Error = String;

    fn try_from(seconds: u64) -> Result<Self, String> {
        match seconds {
            1..=MAX_TIMEOUT_SECONDS => Ok(Self(Duration::from_secs(seconds))),
            _ => Err(format!("use from 1 to {MAX_TIMEOUT_SECONDS} seconds")),
        }
    }
}
