//! `reflex sandbox`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use reflex_sandbox::{Exit, Isolation, Sandbox, Settings, Task};
use reflex_workflow::Workspace;
use reflex_workflow::environment::Environment;

use crate::terminal::{plain, say};

/// What timeout(1) exits with.
const TIMED_OUT: u8 = 124;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a command on a throwaway view of this checkout, and exit with its code
    Run(Run),
    /// Build the default image for containers, or pull the one that the settings name
    Image,
}

#[derive(clap::Args)]
pub struct Run {
    /// Stop the command after this long, and exit with 124
    #[arg(long, value_name = "SECONDS", default_value_t = Task::DEFAULT_TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Write the command's changes to FILE, for `git apply`
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(run) => run.run(),
            Self::Image => fetch_image(),
        }
    }
}

impl Run {
    fn run(self) -> Result<ExitCode> {
        let here = env::current_dir()?;
        let workspace = Workspace::local(&here)?;
        let (repo, config) = (&workspace.repo, workspace.config()?);
        let task = Task {
            dir: here.strip_prefix(repo.root())?.to_owned(),
            time_limit: Duration::from_secs(self.timeout),
            attached: true,
            ..Task::new(self.command)
        };
        let environment = Environment::new(Settings::load()?, repo, Some(repo.root()), &config)?;
        let base = self.patch.is_some().then(|| repo.working_tree()).transpose()?;
        let (outcome, session) =
            environment.run(base.as_ref(), &task, &|line| eprintln!("{}", plain(line)))?;
        if outcome.limit.is_some() {
            let by_flag = outcome.exit == Exit::TimedOut
                && self.timeout < environment.sandbox.settings().limits.seconds;
            let way = if by_flag {
                "with --timeout".into()
            } else {
                format!("in {}", Settings::path().display())
            };
            eprintln!("The command {}. Raise it {way}.", outcome.ending());
        }
        if let Some(file) = self.patch {
            session.stop();
            let patch = session.patches()?.remove(0);
            fs::write(&file, patch.diff()?)
                .with_context(|| format!("cannot write {}", file.display()))?;
            for (path, reason) in &patch.left_out {
                eprintln!("Left out {}: {reason}.", plain(&path.to_string_lossy()));
            }
        }
        Ok(ExitCode::from(match outcome.exit {
            Exit::Code(code) => code,
            Exit::TimedOut => TIMED_OUT,
        }))
    }
}

fn fetch_image() -> Result<ExitCode> {
    let sandbox =
        Sandbox::new(Settings { isolation: Some(Isolation::Container), ..Settings::load()? })?;
    let image = sandbox.image().unwrap_or_default();
    say(format!("Getting {image} with {}. This can take some minutes.", sandbox.name()));
    sandbox.fetch_image()?;
    say("Done.");
    Ok(ExitCode::SUCCESS)
}
