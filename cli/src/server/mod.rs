//! The commands that are a server, work for one or talk to one.

mod account;
mod gateway;
mod login;
mod report;
mod runner;
mod setup;
mod up;

use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use tokio::signal::unix::{SignalKind, signal};

pub use account::Account;
pub use report::in_background as report_in_background;
pub use setup::check_services;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the server, the web workspace and a runner, in one process
    Up(up::Args),
    /// Work on a server's jobs. The token is read from REFLEX_RUNNER_TOKEN
    Runner(runner::Args),
    /// Serve a server's live previews. The secret is read from REFLEX_GATEWAY_SECRET
    Gateway(gateway::Args),
    /// Save a server's address and your token. The token is asked for, or read from standard input
    Login(login::Args),
    /// Forget the saved server and token
    Logout,
    /// Tell the server what rules have caught here, without code or paths
    Report(report::Args),
    /// Connect the server that you are logged in to with GitHub, Gitea or Slack (admin)
    #[command(subcommand)]
    Setup(setup::Command),
    /// What the demo's runner starts inside the sandbox
    #[command(hide = true)]
    ConfinedTurn { port: u16 },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Up(args) => keep_running(up::run(args)),
            Self::Runner(args) => keep_running(runner::run(args)),
            Self::Gateway(args) => keep_running(gateway::run(args)),
            Self::Login(args) => login::login(args),
            Self::Logout => login::logout(),
            Self::Report(args) => report::run(args),
            Self::Setup(command) => command.run(),
            Self::ConfinedTurn { port } => reflex_workflow::runner::take_confined_turn(port),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn keep_running(command: impl Future<Output = Result<()>>) -> Result<()> {
    // It would report a log that cannot be written with `eprintln!`, which then panics.
    let log = tracing_subscriber::fmt().log_internal_errors(false);
    log.with_writer(io::stderr).with_target(false).init();
    tokio::runtime::Runtime::new()?.block_on(command)
}

#[derive(clap::Args)]
struct Resources {
    /// Where to keep data [default: ~/.local/share/reflex]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A folder under which repositories may be named by local path; may be repeated
    #[arg(long = "root", value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// How many sessions the runner works on at once
    #[arg(long, value_name = "N", default_value = "2")]
    jobs: NonZero<usize>,
    /// How many Studios and prototypes may be awake at once, besides those sessions
    #[arg(long, value_name = "N", default_value = "4")]
    studios: NonZero<usize>,
    /// How long one stays awake while nobody uses it
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    studio_idle_seconds: u64,
    /// Serve the public demo: no sign-in, no key, and a workspace for each visitor
    #[arg(long, conflicts_with = "roots")]
    demo: bool,
}

impl Resources {
    fn data(&self) -> Result<PathBuf> {
        let name = if self.demo { "reflex-demo" } else { "reflex" };
        let default = || Some(Xdg::new().ok()?.data_dir().join(name));
        let data = self.data.clone().or_else(default);
        Ok(std::path::absolute(data.context("there is no home folder; give --data")?)?)
    }

    fn roots(&self) -> Result<Vec<PathBuf>> {
        let resolve = |root: &PathBuf| {
            root.canonicalize().with_context(|| format!("cannot use --root {}", root.display()))
        };
        self.roots.iter().map(resolve).collect()
    }
}

/// Starts listening for Ctrl-C and SIGTERM. The future ends at the first of them.
pub fn termination() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
