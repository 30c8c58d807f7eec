//! Stage 7: one run of the repository's own tests, for all of a correction's lessons.

use std::path::Path;

use anyhow::Result;
use reflex_rules::memory::{EVALS_DIR, Memory};
use reflex_schema::{Evidence, TestComparison};

use super::Request;
use super::trial::{Standing, Trial, Trials};
use crate::Workspace;
use crate::baseline::{Baseline, Verdict};
use crate::config::Config;
use crate::timeline::{Finding, count};

pub(super) fn run(
    workspace: &Workspace,
    config: &Config,
    memory: &Memory,
    request: &Request,
    trials: &mut Trials,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Finding> {
    let verdict = if request.skip_baseline {
        Verdict::NotRun(request.skip_reason.to_owned())
    } else {
        let new = trials.alive.iter().filter(|trial| !matches!(trial.standing, Standing::Known(_)));
        let mut evals = memory.plan(&new.map(Trial::lesson).collect::<Vec<_>>())?.edits().to_vec();
        evals.retain(|edit| Path::new(&edit.path).starts_with(EVALS_DIR));
        Baseline {
            repo: &workspace.repo,
            checkout: workspace.checkout.as_deref(),
            config,
            cache_dir: &workspace.repo.private_dir().join("tests"),
            before: &request.pair.before.tree,
            after: &request.pair.after.tree,
        }
        .compare(&evals, &workspace.sandbox_settings()?, progress)?
    };
    Ok(match verdict {
        Verdict::NotRun(reason) => {
            // The runner's output, after the first line, is not for a file in the repository.
            trials.baseline = format!("Not run. {}", reason.lines().next().unwrap_or_default());
            Finding::not_run(reason)
        }
        Verdict::Kept(tests) => {
            trials.baseline = kept(&tests);
            Finding::passed(&trials.baseline, vec![Evidence::Tests(tests)])
        }
        Verdict::Broken(tests) => {
            trials.alive.clear();
            Finding::failed(broken(&tests), vec![Evidence::Tests(tests)])
        }
    })
}

fn kept(tests: &TestComparison) -> String {
    let mut parts = vec![format!("{} passed before and after", count(tests.kept as usize, "test"))];
    for (number, what) in [
        (tests.changed.len(), "changed by the correction"),
        (tests.flaky.len(), "passed only on a retry"),
        (tests.before.failed as usize, "failed before"),
    ] {
        if number > 0 {
            parts.push(format!("{number} {what}"));
        }
    }
    parts.join("; ")
}

fn broken(tests: &TestComparison) -> String {
    let first = tests.broken.first().map_or("a test", |test| &test.name);
    match tests.broken.len() {
        0 | 1 => format!("The correction breaks {first}"),
        all => format!("The correction breaks {first} and {}", count(all - 1, "other test")),
    }
}
