//! The test and check commands of a repository: configured, or else detected.

mod checks;
mod detect;
mod npm;

use std::path::Path;
use std::time::Duration;

use reflex_git::{Entry, Repo};
use reflex_sandbox::{REPORTS_DIR, Registry, Task};
use reflex_schema::CheckKind;

pub use self::checks::{Check, touched_checks};
use super::Result;
use crate::config::{Config, TestCommand};
use crate::environment::projects::label;

/// The variable that narrows a detected suite to the tests that have its text in their name.
pub const FILTER: &str = "REFLEX_TEST_FILTER";

#[derive(Debug)]
pub struct Suite {
    /// The command as a person would name it.
    pub label: String,
    /// The folder to run in, from the top of the repository.
    pub dir: String,
    /// A shell script that leaves reports in [`REPORTS_DIR`], each named for its format.
    pub script: String,
    pub env: Vec<(String, String)>,
    /// Only tests write reports and have services beside them. The others pass by exiting with 0.
    pub kind: CheckKind,
    /// The command of the repository's own that `script` runs, if there is one.
    pub own_command: Option<String>,
    /// Whether runs share a build cache, and so take turns.
    pub compiles: bool,
    /// The extensions of the files that it tests. With none, it tests all of `dir`.
    pub extensions: &'static [&'static str],
    /// The import path of `dir`, by which Go names its tests.
    pub go_module: Option<String>,
    /// Where its dependencies come from. With none, it gets every set-up of its folder.
    pub registry: Option<Registry>,
    /// Paths outside `dir` whose changes can break it.
    pub watch: Vec<String>,
}

pub fn find(repo: &Repo, files: &[Entry], config: &Config) -> Result<Vec<Suite>> {
    if config.tests.is_empty() {
        return detect::suites(repo, files);
    }
    Ok(config.tests.iter().map(configured).collect())
}

/// The suites of `base`, and those that are detected only in `changed`, that the change touches.
pub fn touched_suites(
    repo: &Repo,
    [base, changed]: [&[Entry]; 2],
    config: &Config,
    paths: &[&str],
) -> Result<Vec<Suite>> {
    let (suites, later) = rayon::join(|| find(repo, base, config), || find(repo, changed, config));
    let (mut suites, mut later) = (suites?, later?);
    later.retain(|new| suites.iter().all(|suite| suite.label != new.label));
    suites.extend(later);
    Ok(only_touched(suites, |suite, all| is_touched(suite, all, paths)))
}

fn only_touched(suites: Vec<Suite>, is_wanted: impl Fn(&Suite, &[Suite]) -> bool) -> Vec<Suite> {
    let wanted: Vec<_> = suites.iter().map(|suite| is_wanted(suite, &suites)).collect();
    suites.into_iter().zip(wanted).filter_map(|(suite, wanted)| wanted.then_some(suite)).collect()
}

/// Whether a change to these paths calls for `suite`. A file that lies in no suite's folder may
/// matter to any of them.
pub fn is_touched(suite: &Suite, all: &[Suite], changed: &[&str]) -> bool {
    let changed: Vec<_> =
        changed.iter().map(Path::new).filter(|path| !path.starts_with(".reflex")).collect();
    let is_in = |suite: &Suite, path: &Path| path.starts_with(&suite.dir);
    let matters = |path: &&Path| {
        is_in(suite, path)
            || suite.watch.iter().any(|watched| path.starts_with(watched))
            || !all.iter().any(|other| is_in(other, path))
    };
    changed.is_empty() || changed.iter().any(matters)
}

impl Suite {
    fn new(command: &str, dir: &str, script: String) -> Self {
        Self {
            label: label(command, dir),
            dir: dir.to_owned(),
            script,
            env: vec![("CI".into(), "true".into()), ("NO_COLOR".into(), "1".into())],
            kind: CheckKind::Tests,
            own_command: None,
            compiles: false,
            extensions: &[],
            go_module: None,
            registry: None,
            watch: Vec::new(),
        }
    }

    fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn task(&self, time_limit: Duration) -> Task {
        let (dir, env) = (self.dir.clone().into(), self.env.clone());
        Task { dir, env, time_limit, ..Task::shell(&self.script) }
    }

    /// Whether the file at `path` is code of the kind that this suite tests.
    pub fn covers(&self, path: &str) -> bool {
        let extension = path.rsplit('.').next().unwrap_or_default();
        Path::new(path).starts_with(&self.dir)
            && (self.extensions.is_empty() || self.extensions.contains(&extension))
    }
}

/// Shell words: `flag` and the filter, or nothing if there is no filter.
fn filter_after(flag: &str) -> String {
    format!(r#"${{{FILTER}:+{flag}"${FILTER}"}}"#)
}

fn configured(test: &TestCommand) -> Suite {
    // A committed report is removed first, or it could stand in for a run that wrote none.
    let script = format!(
        r#"rm -f -- "$REFLEX_REPORT" "$REFLEX_REPORT"/*.xml 2>/dev/null
        /bin/sh -c "$REFLEX_COMMAND"
        status=$?
        for report in "$REFLEX_REPORT" "$REFLEX_REPORT"/*.xml; do
          if [ -f "$report" ]; then cp -- "$report" "{REPORTS_DIR}/${{report##*/}}.junit"; fi
        done
        exit $status"#
    );
    let mut suite = Suite::new(test.command.trim(), test.path.as_str(), script)
        .with_env("REFLEX_COMMAND", &test.command)
        .with_env("REFLEX_REPORT", test.report.as_str());
    suite.own_command = Some(test.command.clone());
    suite.env.extend(test.env.clone());
    suite.watch.extend(test.watch.iter().map(|path| path.as_str().to_owned()));
    suite
}
