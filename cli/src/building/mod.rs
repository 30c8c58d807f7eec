//! `reflex run` and `reflex checkout`.

mod answers;
mod checkout;
mod host;
mod interrupt;
mod run;
mod store;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have an agent do a task in the sandbox, and get a verified branch
    Run(run::Args),
    /// Bring a session's work into this checkout
    Checkout(checkout::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Checkout(args) => checkout::run(args),
        }
    }
}
