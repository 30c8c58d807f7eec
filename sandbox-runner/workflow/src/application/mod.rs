//! The repository's web application: how it is started, and when it is ready.

mod detect;
mod readiness;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use reflex_git::{Oid, Repo};
use reflex_sandbox::{RunningService, Service, Session, Task};

use crate::config::{self, Config};
use crate::environment::projects::label;

pub const NOT_FOUND: &str = "no web application was found: there is no `dev`, `start` or `serve` \
    script, no Procfile, no manage.py and no index.html. Give its `command` under [app] in \
    .reflex/config.toml";
const LOG_LINES: usize = 20;
const LOG_BYTES: usize = 1200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Application {
    /// Absent if it is one of the repository's services, which are running already.
    launch: Option<Launch>,
    /// If absent, it is whichever new port serves a page.
    port: Option<u16>,
    env: Vec<(String, String)>,
    time_limit: Duration,
    /// What someone who tests it must know, such as a test account.
    pub notes: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Launch {
    dir: String,
    command: String,
    /// What it is given as `PORT`, unless the config names another.
    port: Option<u16>,
}

/// It runs until it is stopped or its session ends.
pub struct Running {
    service: Option<RunningService>,
    pub port: u16,
}

impl Application {
    /// As `config` declares it. What that leaves out is detected from the files of `tree`.
    pub fn find(repo: &Repo, tree: &Oid, config: &Config) -> Result<Option<Self>> {
        let config::App { path, command, port, env, notes, timeout_seconds } = &config.app;
        let (dir, is_service) =
            (path.as_str(), port.is_some() && config.services.iter().any(|it| it.port == *port));
        let launch = match command {
            _ if is_service => None,
            Some(command) => {
                Some(Launch { dir: dir.to_owned(), command: command.clone(), port: None })
            }
            None => detect::launch(repo, tree, dir)?,
        };
        Ok((is_service || launch.is_some()).then(|| Self {
            port: port.map(u16::from).or(launch.as_ref().and_then(|launch| launch.port)),
            launch,
            env: env.clone().into_iter().collect(),
            time_limit: timeout_seconds.map_or(config::SERVICE_TIME_LIMIT, |timeout| timeout.0),
            notes: notes.clone(),
        }))
    }

    /// Where it runs, from the top of the repository, unless it is a service.
    pub fn folder(&self) -> Option<&str> {
        self.launch.as_ref().map(|launch| launch.dir.as_str())
    }

    /// "`npm run dev`", or "`npm run dev` in web".
    pub fn label(&self) -> String {
        match &self.launch {
            Some(Launch { dir, command, .. }) => label(&format!("`{}`", command.trim()), dir),
            None => "A declared service".to_owned(),
        }
    }

    /// Returns once it answers over HTTP. `root` is the repository's path inside the sandbox.
    pub fn start(&self, session: &Session, root: &Path) -> Result<Running> {
        let Some(Launch { dir, command, .. }) = &self.launch else {
            return Ok(Running {
                service: None,
                port: self.port.expect("a service is found by its port"),
            });
        };
        // Development servers open a browser of their own unless told not to.
        let mut env = vec![("BROWSER".into(), "none".into()), ("NO_COLOR".into(), "1".into())];
        env.extend(self.port.map(|port| ("PORT".to_owned(), port.to_string())));
        env.extend(self.env.clone());
        // Some of them also exit when their input ends, so it never does.
        let script = "mkfifo /tmp/.app-$$ && exec /bin/sh -c \"$1\" <>/tmp/.app-$$";
        let argv = ["/bin/sh", "-c", script, "sh", command];
        let task = Task { dir: root.join(dir), env, ..Task::new(argv) };

        let taken = readiness::listening(session)?;
        let service = Service { name: "app".to_owned(), task, port: None, ready: None };
        let (fault, log) = match session.start_service(&service) {
            Err(reflex_sandbox::Error::Service { fault, log, .. }) => (fault, log),
            started => {
                let service = started?;
                match readiness::wait(session, &service, self, &taken)? {
                    Ok(port) => return Ok(Running { service: Some(service), port }),
                    Err(fault) => (fault, service.stop()),
                }
            }
        };
        bail!(
            "the application did not start: {} {fault}. Set `command`, `port`, `env` or \
             `timeout_seconds` under [app] in {}, and declare what it depends on as a [[service]]. \
             Its log ends:\n{}",
            self.label(),
            config::PATH,
            end_of(&log),
        )
    }
}

impl Running {
    /// The last lines that it printed, redacted.
    pub fn log(&self) -> String {
        end_of(&self.whole_log()).to_owned()
    }

    /// As much as the sandbox keeps of it.
    pub fn whole_log(&self) -> String {
        self.service.as_ref().map(RunningService::log).unwrap_or_default()
    }

    pub fn is_running(&self) -> bool {
        self.service.as_ref().is_none_or(RunningService::is_running)
    }

    pub fn stop(self) {
        drop(self.service.map(RunningService::stop));
    }
}

fn end_of(log: &str) -> &str {
    let log = log.trim_end();
    let start = log.rmatch_indices('\n').nth(LOG_LINES - 1).map_or(0, |(at, _)| at + 1);
    &log[log.ceil_char_boundary(start.max(log.len().saturating_sub(LOG_BYTES)))..]
}
