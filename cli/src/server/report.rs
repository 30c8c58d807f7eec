//! `reflex report`: tells the server what rules have caught here. It sends rule ids and hashes.

use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use reflex_git::Repo;
use reflex_rules::{RuleSet, Scan, Violation, catches};
use reflex_schema::{CatchReport, Check, Repository};
use reflex_workflow::{count, sighting};
use sha2::{Digest, Sha256};

use super::account::Account;
use crate::terminal::{plain, say};

const PER_REQUEST: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The repository's name on the server [default: the one whose source is this clone or a remote]
    #[arg(long, value_name = "NAME")]
    repository: Option<String>,
    /// For CI: report the violations that are new since the merge base with REV
    #[arg(long, value_name = "REV", requires = "change")]
    since: Option<String>,
    /// For CI: what names this change from run to run, such as its pull request's number
    #[arg(long, value_name = "NAME", requires = "since")]
    change: Option<String>,
}

/// Starts a report and does not wait for it, if the person has asked for reports.
pub fn in_background() {
    if Account::saved().is_ok_and(|saved| saved.is_some_and(|account| account.report_catches))
        && let Ok(program) = env::current_exe()
    {
        let mut report = Command::new(program);
        // Consent was given for the saved server. What cannot be sent now goes with the next check.
        report.arg("report").env_remove("REFLEX_SERVER").env_remove("REFLEX_TOKEN");
        report.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        drop(report.process_group(0).spawn());
    }
}

pub fn run(args: Args) -> Result<()> {
    let (repo, account) = (Repo::discover(&env::current_dir()?)?, Account::load()?);
    let repository = || args.repository.clone().map_or_else(|| registered(&repo, &account), Ok);
    match args.since.as_ref().zip(args.change.clone()) {
        Some((since, change)) => report_change(&repo, &account, repository()?, since, change),
        None => report_fixed(&repo, &account, repository),
    }
}

fn report_fixed(
    repo: &Repo,
    account: &Account,
    repository: impl FnOnce() -> Result<String>,
) -> Result<()> {
    let fixed = catches::fixed(repo)?;
    let fixed: Vec<_> =
        fixed.iter().map(|(rule, path, line)| sighting(rule, path, *line)).collect();
    let receipt_file = repo.private_dir().join("catches-reported");
    let receipt = hex::encode(Sha256::digest(serde_json::to_vec(&(&account.server, &fixed))?));
    if fixed.is_empty() || fs::read_to_string(&receipt_file).is_ok_and(|last| last == receipt) {
        say("There is nothing new to report.");
        return Ok(());
    }
    let repository = repository()?;
    for fixed in fixed.chunks(PER_REQUEST) {
        let report = CatchReport::Laptop { repository: repository.clone(), fixed: fixed.to_vec() };
        account.post("catches", &report)?;
    }
    fs::write(receipt_file, receipt)?;
    say(format!("Reported {} to {}.", count(fixed.len(), "repaired violation"), account.server));
    Ok(())
}

fn report_change(
    repo: &Repo,
    account: &Account,
    repository: String,
    since: &str,
    change: String,
) -> Result<()> {
    let scan = Scan::since(repo, since)?;
    let RuleSet { checker, .. } = scan.own_and_base_rules()?;
    let report = scan.run(&checker)?;
    ensure!(report.unread.is_empty(), "some files cannot be checked. `reflex check` names them");
    let broken: HashSet<_> =
        report.violations.iter().chain(&report.suppressed).map(|found| &found.rule).collect();
    // Commands and pull-request texts were not looked at, so their rules are not known to be clean.
    let is_judged =
        |check: &Check| !matches!(check, Check::Command { .. }) && !check.is_about_messages();
    let clean = checker.rules().iter().filter(|rule| rule.checks.iter().all(is_judged));
    let clean = clean.map(|rule| rule.id.clone()).filter(|id| !broken.contains(id)).collect();
    let open = |found: &Violation| sighting(&found.rule, &found.path, found.fingerprint);
    let open: Vec<_> = report.violations.iter().take(PER_REQUEST).map(open).collect();
    let number = count(open.len(), "open violation");
    account.post("catches", &CatchReport::Ci { repository, change, open, clean })?;
    say(format!("Reported {number} to {}.", account.server));
    Ok(())
}

/// The server's id for this clone. Nothing about the clone is sent to find it.
fn registered(repo: &Repo, account: &Account) -> Result<String> {
    let urls = repo.git("config").args(["--get-regexp", r"^remote\..*\.url$"]).text_if_found()?;
    let urls = urls.unwrap_or_default();
    let remotes = urls.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    let common = repo.common_dir().to_string_lossy();
    let own: Vec<_> = remotes.chain([&*common]).map(location).collect();
    let known: Vec<Repository> = account.get("repositories")?;
    let found = known.into_iter().find(|known| own.contains(&location(&known.source)));
    found.map(|found| found.id).with_context(|| {
        let server = plain(&account.server);
        format!("this clone is none of the repositories of {server}. Name one with --repository")
    })
}

/// The same text for a repository's https, ssh and scp-like addresses.
fn location(source: &str) -> String {
    let place = match reqwest::Url::parse(source) {
        Ok(url) if source.contains("://") => {
            format!("{}{}", url.host_str().unwrap_or_default(), url.path())
        }
        _ if source.starts_with('/') => source.to_owned(),
        _ => source.split_once('@').map_or(source, |(_, rest)| rest).replacen(':', "/", 1),
    };
    place.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::location;

    #[test]
    fn a_repository_is_known_by_any_of_its_addresses() {
        for address in [
            "https://user:secret@Example.com/team/shop.git",
            "ssh://git@example.com:2222/team/shop",
            "git@example.com:team/shop.git/",
        ] {
            assert_eq!(location(address), "example.com/team/shop");
        }
        assert_eq!(location("/srv/shop/.git"), location("file:///srv/shop"));
    }
}
