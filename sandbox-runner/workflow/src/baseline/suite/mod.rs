//! The test commands of a repository: configured, or else detected.

mod detect;
mod npm;

use std::path::Path;

use reflex_git::{Entry, Repo};
use reflex_sandbox::REPORTS_DIR;

use super::Result;
use crate::config::{Config, TestCommand};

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
}

pub fn find(repo: &Repo, files: &[Entry], config: &Config) -> Result<Vec<Suite>> {
    if config.tests.is_empty() {
        return detect::suites(repo, files);
    }
    Ok(config.tests.iter().map(configured).collect())
}

impl Suite {
    fn new(command: &str, dir: &str, script: String) -> Self {
        Self {
            label: if dir.is_empty() { command.into() } else { format!("{command} in {dir}") },
            dir: dir.to_owned(),
            script,
            env: vec![("CI".into(), "true".into()), ("NO_COLOR".into(), "1".into())],
            compiles: false,
            extensions: &[],
            go_module: None,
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
    suite
}
