//! `reflex backup` and `reflex restore`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use reflex_native::backup::{self, Copied};
use reflex_native::{Config, Server};

use super::data_folder;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// The backup's folder
    backup: PathBuf,
    /// The server's data [default: ~/.local/share/reflex]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn back_up(args: Args) -> Result<()> {
    let copied = backup::back_up(&data_folder(args.data, false)?, &args.backup)?;
    say(format!("Backed up to {} ({})", args.backup.display(), contents(&copied)));
    if copied.has_secrets {
        say("Its credentials open only with REFLEX_SECRET_KEY, which is not in it. Keep that too.");
    }
    Ok(())
}

pub fn restore(args: Args) -> Result<()> {
    let (data, config) = (data_folder(args.data, false)?, Config::read(|it| env::var(it).ok())?);
    let copied = backup::restore(&args.backup, &data)?;
    let server = Server::open(&data, config)?;
    say(format!("Restored to {} ({})", data.display(), contents(&copied)));
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    if runtime.block_on(server.app().check_stored_secrets()).is_err() {
        say(
            "REFLEX_SECRET_KEY, as it is set here, does not open the stored credentials. Start the \
             server with the key that it had, or connect forges, Slack and webhooks again.",
        );
    }
    Ok(())
}

fn contents(Copied { sessions, blobs, .. }: &Copied) -> String {
    format!("sessions: {sessions}, blobs: {blobs}")
}
