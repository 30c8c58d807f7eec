//! `reflex run`, `reflex triage`, `reflex ask`, `reflex qa`, `reflex coverage` and `reflex checkout`.

mod answers;
mod checkout;
mod host;
pub mod interrupt;
mod investigate;
mod qa;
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
    /// Look for bugs in the application with a browser, and file those that can be reproduced
    Qa(qa::Explore),
    /// Have an agent write the end-to-end tests that are missing, and get a verified branch
    Coverage(qa::Coverage),
    /// Bring a session's work into this checkout
    Checkout(checkout::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Triage(args) => investigate::triage(args),
            Self::Ask(args) => investigate::ask(args),
            Self::Qa(args) => qa::explore(args),
            Self::Coverage(args) => qa::coverage(args),
            Self::Checkout(args) => checkout::run(args),
        }
    }
}
