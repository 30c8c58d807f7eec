//! The `reflex` command: arguments and terminal output.

mod agents;
mod building;
mod checking;
mod doctor;
mod fresh;
mod learning;
mod progress;
mod report;
mod reviewing;
mod sandbox;
mod server;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use console::style;

/// Turns one correction of a coding agent's patch into a proven rule.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Learning(learning::Command),
    #[command(flatten)]
    Checking(checking::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Building(building::Command),
    /// Review this branch, and report only what a second agent cannot refute
    Review(reviewing::Args),
    /// Give two new agents one task, with the repository's memory and without, and compare
    Fresh(fresh::Args),
    /// Use the sandbox that the repository's tests run in
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Say which sandboxes and context sources work on this machine, and how to mend the others
    Doctor(doctor::Doctor),
    #[command(flatten)]
    Server(server::Command),
    /// Print the script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
}

/// The exit code of every error. 0 and 1 are each command's own answers.
const ERROR: u8 = 2;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let may_catch = matches!(
        command,
        Command::Checking(checking::Command::Check(_))
            | Command::Agents(agents::Command::Hook { .. })
    );
    let outcome = match command {
        Command::Learning(command) => command.run(),
        Command::Checking(command) => command.run(),
        Command::Agents(command) => command.run(),
        Command::Building(command) => command.run(),
        Command::Review(args) => reviewing::run(args),
        Command::Fresh(args) => fresh::run(args),
        Command::Sandbox(command) => command.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Server(command) => command.run(),
        Command::Completions { shell } => print_completions(shell),
    };
    if may_catch {
        server::report_in_background();
    }
    outcome.unwrap_or_else(|error| {
        let error = terminal::printable(&reflex_schema::explain_failure(format!("{error:#}")));
        // `eprintln!` would panic where standard error is a file on a full disk.
        let _ = writeln!(io::stderr(), "{} {error}", style("error:").for_stderr().red().bold());
        ExitCode::from(ERROR)
    })
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "reflex", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
