//! `reflex init`, `hook` and `mcp`: enforcement inside coding agents.

mod feedback;
mod hook;
mod init;
mod mcp;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set up Claude Code, Codex and git to enforce this repository's rules
    Init(init::Args),
    /// Answer a coding agent's hook; the event's JSON is read from standard input
    Hook {
        #[arg(value_enum)]
        event: hook::Kind,
    },
    /// Serve the rules, the check and the proof to an agent, over MCP on standard input and output
    Mcp,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Init(args) => args.run().map(|()| ExitCode::SUCCESS),
            Self::Hook { event } => Ok(hook::run(event)),
            Self::Mcp => mcp::serve().map(|()| ExitCode::SUCCESS),
        }
    }
}
