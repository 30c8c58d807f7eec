//! The proof, run for a model: everything up to the approval.

use std::fs;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use reflex_git::Repo;
use reflex_rules::memory::Plan;
use reflex_rules::{parse_rule, rule_yaml};
use reflex_schema::{Decision, EventBody, Evidence, Outcome, PhaseReport, Proposal, Rule};
use reflex_workflow::learn::{self, Conclusion, Declined, Pair, Request, Side, Subject};
use reflex_workflow::{Host, Workspace, Written};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

const SHOWN_DETAILS: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Asked {
    /// Why the user wants it, in their words. It becomes the rule's rationale.
    why: Option<String>,
    /// The revision that has the mistake. Leave both revisions out for the latest correction.
    before: Option<String>,
    /// The corrected revision. The default is the working tree.
    after: Option<String>,
    /// A rule in YAML, to prove in place of what Reflex would infer. For example:
    /// {version: 1, id: no-print, statement: Log with structlog, checks: [{kind: forbidden_syntax,
    /// language: python, rule: {pattern: print($$$ARGS)}}]}. `rule` is in ast-grep's syntax.
    rule: Option<String>,
    /// Do not run the repository's tests.
    #[serde(default)]
    skip_baseline: bool,
}

pub fn prove(repo: &Repo, asked: Asked) -> Result<String> {
    let workspace = Workspace::local(repo.root())?;
    let rule = asked.rule.as_deref().map(parse_rule).transpose().context("`rule` is not a rule")?;
    let subject = rule.map_or(Subject::Correction, |rule| Subject::Rule(Box::new(rule)));
    let named = [None, asked.before.as_deref(), asked.after.as_deref()];
    let mut request = Request::choose(&workspace, named, subject, Declined::load(repo))?;
    request.words = asked.why.filter(|words| !words.trim().is_empty()).or(request.words);
    request.skip_baseline = asked.skip_baseline;

    let host = Unattended::default();
    let ending = match learn::run(&host, &workspace, &request)? {
        Conclusion::Waiting(Proposal::Lessons { lessons, .. }) => {
            let rules: Vec<_> =
                lessons.iter().map(|lesson| super::describe(&lesson.rule)).collect();
            format!(
                "{}\nThis is proved, and not in force until the user approves. Do not run this \
                 yourself; ask them to run it in their terminal:\n\n{}",
                rules.join("\n"),
                approving_command(repo, &request)?
            )
        }
        Conclusion::Known(ids) => format!("Already in force: {}.", ids.join(", ")),
        Conclusion::NothingToLearn => {
            "Nothing to learn. If this is a convention, write it as `rule` and call again."
                .to_owned()
        }
        Conclusion::Refused(why) => format!("The proof does not hold: {why}"),
        Conclusion::Learned { .. } | Conclusion::Rejected { .. } | Conclusion::Waiting(_) => {
            bail!("nobody was asked")
        }
    };
    let Pair { before, after, .. } = &request.pair;
    let stages = host.stages.into_inner();
    Ok(format!("Compared {} with {}.\n\n{stages}\n{ending}", before.label, after.label))
}

/// It names the versions by their ids, so it proves the same whatever is edited meanwhile.
fn approving_command(repo: &Repo, request: &Request) -> Result<String> {
    let id = |side: &Side| format!("{:.12}", side.commit.as_ref().unwrap_or(&side.tree).as_str());
    let Pair { base, before, after } = &request.pair;
    let mut command = format!(
        "reflex learn --base {:.12} --before {} --after {}",
        base.as_str(),
        id(before),
        id(after)
    );
    if let Subject::Rule(rule) = &request.subject {
        command += &format!(" --rule {}", shlex::try_quote(&save(repo, rule)?)?);
    }
    if let Some(words) = &request.words {
        // No quoting makes a control character safe to paste into a terminal.
        command += &format!(" --why={}", shlex::try_quote(&crate::terminal::plain(words))?);
    }
    command.extend(request.skip_baseline.then_some(" --skip-baseline"));
    Ok(command)
}

/// Keeps `rule` out of the working tree, under a name that a later draft does not reuse.
fn save(repo: &Repo, rule: &Rule) -> Result<String> {
    let (yaml, folder) = (rule_yaml(rule), repo.private_dir().join("proposals"));
    let file = folder.join(format!("{}-{}.yml", rule.id, hex::encode(&Sha256::digest(&yaml)[..4])));
    let saved = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, yaml));
    saved.with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file.to_string_lossy().into_owned())
}

/// A host with no person behind it.
#[derive(Default)]
struct Unattended {
    stages: Mutex<String>,
}

impl Host for Unattended {
    fn emit(&self, event: EventBody) {
        if let EventBody::PhaseFinished(report) = event {
            *self.stages.lock() += &stage(&report);
        }
    }

    fn checkpoint(&self, _: Value) -> Result<()> {
        Ok(())
    }

    fn ask(&self, _: &Proposal) -> Result<Option<Decision>> {
        Ok(None)
    }

    fn write(&self, _: &Plan, _: &str) -> Result<Written> {
        bail!("only a person can approve a rule")
    }
}

fn stage(report: &PhaseReport) -> String {
    let outcome = match report.outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::NotRun => "not run",
    };
    let details = report.evidence.iter().flat_map(|evidence| match evidence {
        Evidence::Refusal { lesson, reason } => vec![format!("  {lesson}: {reason}\n")],
        Evidence::Skipped { path, line, reason } => vec![format!("  {path}:{line}: {reason}\n")],
        Evidence::Tests(tests) => {
            tests.broken.iter().map(|test| format!("  broken: {}\n", test.name)).collect()
        }
        _ => Vec::new(),
    });
    let details: String = details.take(SHOWN_DETAILS).collect();
    format!("{}: {outcome}. {}\n{details}", report.phase.title(), report.summary)
}
