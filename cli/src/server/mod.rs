//! The commands that are a server, work for one or talk to one.

mod account;
mod backup;
mod gateway;
mod log;
mod login;
mod report;
mod runner;
mod setup;
mod up;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use tokio::signal::unix::{Signal, SignalKind, signal};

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
    /// Copy the data of `reflex up`, which may be running, to a new folder
    Backup(backup::Args),
    /// Fill a new data folder from a backup
    Restore(backup::Args),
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
            Self::Backup(args) => backup::back_up(args),
            Self::Restore(args) => backup::restore(args),
            Self::Runner(args) if args.probe => return runner::probe(&args),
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
    log::start()?;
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
    /// After SIGTERM, how long jobs get before they are handed back
    #[arg(long, value_name = "N", default_value = "20")]
    drain_seconds: u32,
    /// Serve the public demo: no sign-in, no key, and a workspace for each visitor
    #[arg(long, conflicts_with = "roots")]
    demo: bool,
}

impl Resources {
    fn data(&self) -> Result<PathBuf> {
        data_folder(self.data.clone(), self.demo)
    }

    fn roots(&self) -> Result<Vec<PathBuf>> {
        let resolve = |root: &PathBuf| {
            root.canonicalize().with_context(|| format!("cannot use --root {}", root.display()))
        };
        self.roots.iter().map(resolve).collect()
    }
}

fn data_folder(given: Option<PathBuf>, demo: bool) -> Result<PathBuf> {
    let name = if demo { "reflex-demo" } else { "reflex" };
    let data = given.or_else(|| Some(Xdg::new().ok()?.data_dir().join(name)));
    Ok(std::path::absolute(data.context("there is no home folder; give --data")?)?)
}

/// Ctrl-C and SIGTERM, from the moment that it is made.
struct Stops {
    interrupt: Signal,
    terminate: Signal,
}

#[derive(PartialEq)]
enum Stop {
    Now,
    Gently,
}

impl Stops {
    fn listen() -> Result<Self> {
        let interrupt = signal(SignalKind::interrupt())?;
        Ok(Self { interrupt, terminate: signal(SignalKind::terminate())? })
    }

    async fn next(&mut self) -> Stop {
        tokio::select! {
            _ = self.interrupt.recv() => Stop::Now,
            _ = self.terminate.recv() => Stop::Gently,
        }
    }
}

/// Starts listening for Ctrl-C and SIGTERM. The future ends at the first of them.
pub fn termination() -> Result<impl Future<Output = ()>> {
    let mut stops = Stops::listen()?;
    Ok(async move {
        stops.next().await;
    })
}
