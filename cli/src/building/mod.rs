//! `reflex run`, `reflex triage`, `reflex ask` and `reflex checkout`.

mod answers;
mod checkout;
mod host;
pub mod interrupt;
mod investigate;
mod run;
mod store;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have an agent do a task in the sandbox, and get a verified branch
    Run(run::Args),
    /// Investigate a bug in the code, tickets, logs and traces, and change nothing
    Triage(investigate::Triage),
    /// Answer a question about the code, documents and tickets, with checked citations
    Ask(investigate::Args),
    /// Bring a session's work into this checkout
    Checkout(checkout::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Triage(args) => investigate::triage(args),
            Self::Ask(args) => investigate::ask(args),
            Self::Checkout(args) => checkout::run(args),
        }
    }
}
