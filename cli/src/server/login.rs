//! `reflex login` and `reflex logout`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use console::Term;
use reflex_schema::Member;

use super::account::{Account, origin, variable};
use crate::terminal::{plain, say};

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, such as https://reflex.example.com
    #[arg(value_name = "URL", env = "REFLEX_SERVER")]
    server: String,
    /// Let checks in your clones report what they catch: rule ids and hashes, never code or paths
    #[arg(long)]
    report_catches: bool,
}

pub fn login(args: Args) -> Result<()> {
    let server = origin(&args.server)?;
    let token = variable("REFLEX_TOKEN").map_or_else(|| ask_for_token(&server), Ok)?;
    ensure!(!token.trim().is_empty(), "no token was given. Make one under Settings at {server}");
    let mut account = Account::new(&server, &token)?;
    account.report_catches = args.report_catches;
    let me: Member = account.get("me")?;
    let file = account.save()?;
    say(format!(
        "Logged in to {server} as {}. The token is in {}.",
        plain(&me.name),
        file.display()
    ));
    say(if args.report_catches {
        "Catches in this server's repositories will be reported, without code or paths."
    } else {
        "Catches stay on this machine. To count them, log in with --report-catches."
    });
    Ok(())
}

/// It is no argument, which every user of the machine could read.
fn ask_for_token(server: &str) -> Result<String> {
    if !io::stdin().is_terminal() {
        return Ok(io::read_to_string(io::stdin())?.replace('\u{feff}', ""));
    }
    eprint!("Make a token under Settings at {server}, and paste it here: ");
    Ok(Term::stderr().read_secure_line()?)
}

pub fn logout() -> Result<()> {
    say(if Account::forget()? {
        "Logged out. The token works until you revoke it under Settings."
    } else {
        "You were not logged in."
    });
    Ok(())
}
