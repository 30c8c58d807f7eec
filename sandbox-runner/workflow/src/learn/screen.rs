//! Which lessons of a pull request are worth a person's time, given that nobody asked for them.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use reflex_git::{Oid, Repo};
use reflex_rules::learn::states_convention;
use reflex_schema::Rule;
use regex::Regex;

use super::Request;
use super::history::{self, mistake, writers};
use super::trial::{Standing, Trial};

static ONE_OFF: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)\b((hot|bug)?fix(es|ed|ing)?|bugs?|crash\w*|typos?|revert\w*|wip|workaround|for now|temporar\w+)\b";
    Regex::new(words).expect("the expression is valid")
});

pub struct Screen {
    before: Option<Oid>,
    agent_commits: HashSet<Oid>,
    /// Whether it was called a fix, and nobody spoke of a convention.
    is_one_off: bool,
    settled: Vec<Rule>,
}

impl Request {
    /// What a pull request's `base`, `before` and `after` teach. `settled` is not offered again.
    pub(crate) fn of_pull(
        repo: &Repo,
        commits @ [base, before, after]: [&Oid; 3],
        words: Option<&str>,
        settled: &[Rule],
    ) -> Result<Self> {
        let (pair, agent_commits) = history::pull::pair(repo, commits)?;
        let subjects = |range: [String; 2]| {
            let log = repo.git("log").args(["--no-merges", "--no-show-signature", "--format=%s"]);
            log.args(range).args([&format!("^{base}"), "--"]).text()
        };
        // A rebase repeats the agent's own subjects.
        let old = subjects([before.to_string(), format!("^{after}")])?;
        let new = subjects([after.to_string(), format!("^{before}")])?;
        let new = new.lines().filter(|subject| !old.lines().any(|known| known == *subject));
        let said: Vec<_> = words.into_iter().chain(new).collect();
        let stated = said.iter().copied().find(|said| states_convention(said));
        let screen = Screen {
            before: pair.before.commit.clone(),
            agent_commits,
            is_one_off: stated.is_none() && said.iter().any(|said| ONE_OFF.is_match(said)),
            settled: settled.to_vec(),
        };
        let words = stated.or(words).map(str::to_owned);
        Ok(Self { words, screen: Some(screen), ..Self::new(pair) })
    }
}

impl Screen {
    pub(super) fn admits(&self, repo: &Repo, trial: &Trial) -> bool {
        let Trial { rule, sites, standing, .. } = trial;
        let is_settled = |held: &Rule| {
            held.checks == rule.checks
                || (matches!(standing, Standing::New) && mistake(held) == mistake(rule))
        };
        // Git cannot say who wrote a file that the correction adds or renames.
        let corrects_agent = || match self.before.as_ref().map(|it| writers(repo, it, sites)) {
            Some(Ok(writers)) if !writers.is_empty() => !writers.is_disjoint(&self.agent_commits),
            _ => true,
        };
        !matches!(standing, Standing::Known(_))
            && !rule.checks.is_empty()
            && (sites.len() >= 2 || !self.is_one_off)
            && !self.settled.iter().any(is_settled)
            && corrects_agent()
    }
}
