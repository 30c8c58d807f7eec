//! `.reflex/config.toml`: what a repository says about itself.
//!
//! A repository is not trusted, so nothing here names a mount, a host or a credential.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

pub const PATH: &str = ".reflex/config.toml";

const MAX_BYTES: usize = 256 << 10;
const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Debug, thiserror::Error)]
#[error("{PATH} is not valid: {0}")]
pub struct ConfigError(String);

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The time limit for one run of one test command.
    #[serde(default)]
    pub timeout_seconds: Timeout,
    /// The test commands. With none, they are detected.
    #[serde(default, rename = "test")]
    pub tests: Vec<TestCommand>,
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
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_BYTES {
            return Err(ConfigError(format!("it is larger than {} KiB", MAX_BYTES >> 10)));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if text.lines().any(|line| line.trim() == "[test]") {
            return Err(ConfigError("write [[test]], as there can be several".to_owned()));
        }
        let config: Self = toml::from_str(&text)
            .map_err(|error| ConfigError(error.to_string().trim_end().to_owned()))?;
        for (test, number) in config.tests.iter().zip(1..) {
            test.check().map_err(|fault| ConfigError(format!("in [[test]] {number}, {fault}")))?;
        }
        Ok(config)
    }
}

impl TestCommand {
    fn check(&self) -> Result<(), String> {
        if self.command.trim().is_empty() {
            return Err("`command` is empty. Give the command that runs the tests".to_owned());
        }
        if self.report.0.is_empty() || self.report.0.contains('*') {
            return Err("`report` must name one JUnit file or a folder of them".to_owned());
        }
        if let Some(name) = self.env.keys().find(|name| name.is_empty() || name.contains('=')) {
            return Err(format!("{name:?} cannot be the name of a variable in `env`"));
        }
        let mut texts = self.env.keys().chain(self.env.values()).chain([&self.command]);
        if texts.any(|text| text.contains('\0')) {
            return Err("`command` and `env` cannot hold a NUL character".to_owned());
        }
        Ok(())
    }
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
