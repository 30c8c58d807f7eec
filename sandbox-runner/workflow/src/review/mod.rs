//! Review. Models make claims about a change, the host holds each to the files, and only what
//! survives a verifier counts. This is the Review session; [`panel`] is the engine.

pub(crate) mod change;
mod crew;
mod criteria;
mod locate;
pub(crate) mod panel;
mod report;
mod reviewers;
mod rounds;
mod verifiers;

use std::cell::OnceCell;

use anyhow::{Context as _, Result, ensure};
use reflex_agent::{Settings, Spent};
use reflex_git::Oid;
use reflex_rules::Scan;
use reflex_schema::{EarlierFinding, Ending, Evidence, Outcome, Phase, Review, SessionKind};

use self::change::{Change, Subject};
use self::panel::{Brief, Panel};
use crate::bench::{Bench, Start};
use crate::context::{Context, Ledger};
use crate::ruling::{self, Ruling};
use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Workspace};

const MAX_COMMITS: &str = "--max-count=30";
const MAX_LOG_BYTES: usize = 16 << 10;

pub struct Request<'a> {
    pub name: &'a str,
    pub workspace: &'a Workspace,
    /// The tip of the branch that the change is meant for. Rules and instructions come from it.
    pub trunk: &'a Oid,
    pub commit: &'a Oid,
    /// The files to judge, if they are not the commit's.
    pub uncommitted: Option<&'a Oid>,
    /// What the change is for, in people's words.
    pub words: &'a str,
    pub earlier: &'a [EarlierFinding],
    pub models: &'a Settings,
}

/// Nothing is saved on the way: a runner that takes over starts again.
pub fn run(host: &dyn Host, request: &Request) -> Result<(Review, Ending)> {
    let timeline = Timeline { host, kind: SessionKind::Review };
    let Request { name, trunk, commit, .. } = *request;
    let repo = &request.workspace.repo;
    let fork = repo.merge_base(trunk, commit)?.with_context(|| {
        format!("{} shares no history with its base. Name another base", commit.short())
    })?;
    let (before, authority) = (repo.tree(fork.as_str())?, repo.tree(trunk.as_str())?);
    let tree = request.uncommitted.cloned().map_or_else(|| repo.tree(commit.as_str()), Ok)?;
    ensure!(
        fork != *commit || tree != before,
        "there is nothing to review: the base has all of {}. Name an earlier base, such as {0}~1",
        commit.short()
    );
    let workspace = request.workspace.as_of(&authority);
    let start = Start { name, workspace: &workspace, base: &authority, tree: &tree };
    let subjects = [Subject { start, before: &before }];
    let context = Context::open(host, SessionKind::Review, Ledger::default())?;

    let opened = OnceCell::new();
    let (intent, tickets) = timeline.run(Phase::Gather, || {
        let (change, bench) =
            (Change::read(&subjects)?, Bench::for_reading(&[start], host, Phase::Gather)?);
        let summary =
            format!("{} changed since {}", count(change.files.len(), "file"), fork.short());
        opened.get_or_init(|| (change, bench));
        let mut intent = intent(request, &fork)?;
        let tickets = context.briefing(host, Phase::Gather, &intent)?;
        let mut tickets = tickets.map(|message| message.text).unwrap_or_default();
        if !(host.is_shared() && context.is_confidential()) {
            intent = format!("{intent}\n\n{}", std::mem::take(&mut tickets));
        }
        Ok((Finding::passed(summary, Vec::new()), (intent, tickets)))
    })?;
    let (change, bench) = opened.get().expect("the phase has passed");

    let ruling = timeline.run(Phase::Rules, || {
        let rules = Scan::between(repo, &authority, &tree).base_rules()?;
        let scan = Scan::between(repo, &before, &tree);
        let ruling = ruling::judge(&workspace, &scan, rules, true, &|| host.is_cancelled())?;
        Ok((of_rules(&ruling), ruling))
    })?;
    let checks =
        ruling.check.iter().map(|it| format!("{}: {}\n{}\n", it.name, it.summary, it.output));
    let checks: String = checks.collect();

    let brief = Brief {
        kind: SessionKind::Review,
        models: request.models,
        change,
        commit: request.uncommitted.unwrap_or(commit).as_str(),
        intent: &intent,
        confidential: &tickets,
        checks: &checks,
        earlier: request.earlier,
        bench,
        spent: Spent::default(),
    };
    let panel = timeline.run(Phase::Review, || {
        let mut panel = Panel::new(host, brief)?;
        panel.take_ruling(&ruling);
        context.failures().iter().for_each(|gap| panel.note_gap(gap));
        panel.examine()?;
        Ok((report::of_claims(&panel.review), panel))
    })?;

    let review = timeline.run(Phase::Refute, || {
        let mut panel = panel;
        panel.refute(Phase::Refute)?;
        let (review, _) = panel.finish();
        let evidence =
            vec![Evidence::Review(review.clone()), Evidence::Report(report::of(&review))];
        Ok((Finding { outcome: outcome(&review), summary: review.headline(), evidence }, review))
    })?;
    let ending = match review.gaps.last() {
        // So that it can be tried again.
        Some(gap) if review.files_read == 0 && change.parts() > 0 => {
            Ending::Failed { summary: format!("{}. {gap}", review.headline()) }
        }
        _ => Ending::Completed { summary: review.headline(), published: None },
    };
    Ok((review, ending))
}

pub(crate) fn outcome(review: &Review) -> Outcome {
    match review.serious().next().is_some() || review.unmet().next().is_some() {
        true => Outcome::Failed,
        false if review.is_clean() => Outcome::Passed,
        false => Outcome::NotRun,
    }
}

fn intent(request: &Request, fork: &Oid) -> Result<String> {
    let log = request.workspace.repo.git("log").args([MAX_COMMITS, "--no-merges", "--format=%B"]);
    let log =
        log.args(["--no-show-signature", &format!("{fork}..{}", request.commit), "--"]).text()?;
    let log = log[..log.floor_char_boundary(MAX_LOG_BYTES)].trim();
    Ok(match (request.words.trim(), log) {
        ("", "") => "Nobody has said. Work it out from the diff.".to_owned(),
        (words, "") => words.to_owned(),
        (words, log) => format!("{words}\n\n## Its commit messages, newest first\n\n{log}"),
    })
}

fn of_rules(ruling: &Ruling) -> Finding {
    match &ruling.check {
        Some(check) => {
            Finding { outcome: check.outcome, summary: check.summary.clone(), evidence: Vec::new() }
        }
        None => Finding::not_run("The repository has no rules yet"),
    }
}
