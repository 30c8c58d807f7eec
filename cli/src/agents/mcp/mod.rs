//! `reflex mcp`. No tool writes the memory: only a person approves.

mod proposal;

use std::path::Path;

use anyhow::Result;
use reflex_git::Repo;
use reflex_rules::{RuleSet, Scan, catches, describe_scope};
use reflex_schema::{Example, Level, Rule};
use reflex_workflow::run_due_commands;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;

use super::feedback;
use crate::checking::diagnostics::first_text;
use crate::checking::path_in;

/// Rules past this many bytes are given without their reasons and examples.
const MAX_DETAIL_BYTES: usize = 16 << 10;

pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        Server.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    });
    // A proof that nobody waits for must not keep the process alive.
    runtime.shutdown_background();
    served
}

#[derive(Clone)]
struct Server;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RulesRequest {
    /// A file's path, absolute or from the repository's root. The file need not exist yet.
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckRequest {
    /// Check only these files and folders.
    #[serde(default)]
    paths: Vec<String>,
    /// Also check what was committed since the merge base with this revision.
    since: Option<String>,
}

type Answer = Result<String, String>;

#[tool_router]
impl Server {
    /// The repository's rules for one file, with reasons and examples. Ask before you write it.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn rules_for_path(&self, Parameters(request): Parameters<RulesRequest>) -> Answer {
        in_repository(move |repo| rules_for(repo, &request.path)).await
    }

    /// Checks the uncommitted changes against the repository's rules, and shows new violations.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn check(&self, Parameters(request): Parameters<CheckRequest>) -> Answer {
        in_repository(move |repo| check(repo, &request)).await
    }

    /// Proves a rule on a correction that the user made or asked for, once the code is corrected.
    /// It writes no rule: it returns the command with which the user can approve.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn propose_correction(&self, Parameters(request): Parameters<proposal::Asked>) -> Answer {
        in_repository(move |repo| proposal::prove(repo, request)).await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("reflex", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "Reflex holds this repository's conventions as rules. Read a file's rules before \
                 you write it, and check before you finish. When the user corrects a convention, \
                 fix the code and propose the correction. Only the user approves a rule.",
            )
    }
}

async fn in_repository(work: impl FnOnce(&Repo) -> Result<String> + Send + 'static) -> Answer {
    let run = || work(&Repo::discover(&std::env::current_dir()?)?);
    let finished = tokio::task::spawn_blocking(run).await.map_err(|error| error.to_string())?;
    finished.map_err(|error| format!("{error:#}"))
}

fn from_root(repo: &Repo, path: &str) -> Result<String> {
    path_in(repo, &repo.root().join(Path::new(path)))
}

fn rules_for(repo: &Repo, path: &str) -> Result<String> {
    let path = from_root(repo, path)?;
    let RuleSet { checker, .. } = Scan::everything(repo, None).own_rules()?;
    let mut text = String::new();
    for rule in checker.rules_for(&path) {
        text += &if text.len() < MAX_DETAIL_BYTES { describe(rule) } else { headline(rule) };
        text.push('\n');
    }
    Ok(if text.is_empty() { format!("No rule covers {path}.") } else { text })
}

fn headline(rule: &Rule) -> String {
    let force = match rule.level {
        _ if rule.checks.is_empty() => "guidance",
        Level::Block => "blocks",
        Level::Warn => "warns",
    };
    format!("{} ({force}): {}", rule.id, rule.statement)
}

fn describe(rule: &Rule) -> String {
    let example = |examples: &[Example]| first_text(examples).unwrap_or_default().to_owned();
    let fields = [
        ("Why", rule.rationale.clone()),
        ("Scope", describe_scope(rule)),
        ("Bad", example(&rule.examples.bad)),
        ("Good", example(&rule.examples.good)),
    ];
    let mut text = headline(rule) + "\n";
    for (label, value) in fields.iter().filter(|(_, value)| !value.trim().is_empty()) {
        text += &format!("  {label:<6} {}\n", value.trim_end().replace('\n', "\n         "));
    }
    text
}

fn check(repo: &Repo, request: &CheckRequest) -> Result<String> {
    let mut scan = match &request.since {
        Some(revision) => Scan::since(repo, revision)?,
        None => Scan::uncommitted(repo)?,
    };
    for path in &request.paths {
        let path = from_root(repo, path)?;
        anyhow::ensure!(
            repo.root().join(&path).symlink_metadata().is_ok(),
            "{path} does not exist"
        );
        scan.paths.push(path);
    }
    let RuleSet { checker, broken_in_base } = scan.own_and_base_rules()?;
    let mut report = scan.run(&checker)?;
    let not_run = run_due_commands(&scan, &mut report).err();
    let uncounted = catches::record(&scan, &checker, &report).err();

    let verdict = if report.passed() { "The check passed." } else { "The check did not pass." };
    let mut parts = vec![verdict.to_owned()];
    parts.extend(feedback::explain(&scan, &checker, &report.violations));
    parts.extend(report.suppressed.iter().map(feedback::suppression));
    parts.extend(
        report.unread.iter().map(|file| format!("Not checked: {}: {}", file.path, file.reason)),
    );
    parts.extend(not_run.map(|error| format!("A rule's command was not run: {error:#}")));
    parts.extend(broken_in_base.iter().map(|error| format!("Not enforced: {error}")));
    parts.extend(uncounted.map(|error| format!("`reflex stats` will not count this: {error}")));
    Ok(parts.join("\n\n"))
}
