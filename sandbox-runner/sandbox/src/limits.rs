//! How much a sandbox may use.

use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use crate::{Limit, Task};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The longest that one command may run, whatever a repository asks for.
    pub seconds: u64,
    pub memory: ByteSize,
    /// Threads count as processes.
    pub processes: u32,
    pub disk: ByteSize,
    /// What one command may print.
    pub output: ByteSize,
    pub cpus: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            seconds: 48 * Task::DEFAULT_TIME_LIMIT.as_secs(),
            memory: ByteSize::gib(8),
            processes: 4096,
            disk: ByteSize::gib(20),
            output: ByteSize::gib(8),
            cpus: None,
        }
    }
}

impl Limits {
    /// The limit and its size in words, such as "the memory limit of 8.0 GiB".
    pub fn describe(&self, limit: Limit, time: Duration) -> String {
        match limit {
            Limit::Time => format!("the time limit of {} s", time.as_secs()),
            Limit::Memory => format!("the memory limit of {}", self.memory),
            Limit::Processes => format!("the process limit of {}", self.processes),
            Limit::Disk => format!("the disk limit of {}", self.disk),
            Limit::Output => format!("the output limit of {}", self.output),
        }
    }

    /// Where the kernel steps in. It leaves room for the guest to notice first and name the limit.
    pub(crate) fn process_ceiling(&self) -> u64 {
        2 * u64::from(self.processes) + 256
    }

    pub(crate) fn memory_ceiling(&self) -> u64 {
        (self.memory.0 / 4).saturating_mul(5).saturating_add(256 << 20)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let sizes = [("memory", self.memory), ("disk", self.disk), ("output", self.output)];
        if let Some((name, _)) = sizes.iter().find(|(_, size)| *size < ByteSize::kib(1)) {
            return Err(format!("give `limits.{name}` with a unit, such as \"4 GiB\""));
        }
        if self.seconds == 0 || self.processes == 0 || !self.cpus.is_none_or(|cpus| cpus >= 0.01) {
            return Err("`seconds`, `processes` and `cpus` in [limits] must be above 0".to_owned());
        }
        Ok(())
    }
}

/// How firmly this machine holds a sandbox to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enforcement {
    Exact,
    /// Sampled, with a ceiling that the kernel enforces somewhat above.
    Capped,
    /// A task can overshoot between samples, and a hostile one can hide some use.
    Sampled,
    None,
}

impl fmt::Display for Enforcement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "enforced",
            Self::Capped => "enforced by the kernel",
            Self::Sampled => "sampled only; a task can overshoot",
            Self::None => "not enforced",
        })
    }
}
