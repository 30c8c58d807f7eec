//! `reflex sandbox`.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use reflex_git::Repo;
use reflex_sandbox::{Exit, Sandbox, Task};

/// What timeout(1) exits with.
const TIMED_OUT: u8 = 124;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Use the sandbox that the repository's tests run in
    #[command(subcommand)]
    Sandbox(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Run a command on a throwaway copy of this checkout, and exit with its code
    Run {
        /// Stop the command after this long, and exit with 124
        #[arg(long, value_name = "SECONDS", default_value_t = Task::DEFAULT_TIME_LIMIT.as_secs())]
        #[arg(value_parser = clap::value_parser!(u64).range(1..))]
        timeout: u64,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Sandbox(Action::Run { timeout, command }) = self;
        let here = env::current_dir()?;
        let repo = Repo::discover(&here)?;
        let task = Task {
            dir: here.strip_prefix(repo.root())?.to_owned(),
            time_limit: Duration::from_secs(timeout),
            attached: true,
            ..Task::new(command)
        };
        Ok(ExitCode::from(match Sandbox::detect()?.run_on_checkout(&repo, &task)?.exit {
            Exit::Code(code) => code,
            Exit::TimedOut => {
                eprintln!("Stopped at the time limit of {timeout} s. Raise it with --timeout.");
                TIMED_OUT
            }
        }))
    }
}
