//! The test commands of a repository: configured, or else detected.

mod detect;
mod npm;

use std::path::Path;

use reflex_git::{Entry, Repo};
use reflex_sandbox::{REPORTS_DIR, Registry};

use super::Result;
use crate::config::{Config, TestCommand};
use crate::environment::projects::label;

#[derive(Debug)]
pub struct Suite {
    /// The command as a person would name it.
    pub label: String,
    /// The folder to run in, from the top of the repository.
    pub dir: String,
    /// A shell script that leaves reports in [`REPORTS_DIR`], each named for its format.
    pub script: String,
    pub env: Vec<(String, String)>,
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

    /// Whether the file at `path` is code of the kind that this suite tests.
    pub fn covers(&self, path: &str) -> bool {
        let extension = path.rsplit('.').next().unwrap_or_default();
        Path::new(path).starts_with(&self.dir)
            && (self.extensions.is_empty() || self.extensions.contains(&extension))
    }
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
    suite.env.extend(test.env.clone());
    suite.watch.extend(test.watch.iter().map(|path| path.as_str().to_owned()));
    suite
}
