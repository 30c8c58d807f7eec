#![allow(dead_code, reason = "each test binary uses a part of this module")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use reflex_git::{Git, Oid, Repo};
use reflex_sandbox::Settings;
use reflex_schema::{TestChange, TestComparison};
use reflex_workflow::baseline::{Baseline, Verdict};
use reflex_workflow::config::Config;
use tempfile::TempDir;

/// A repository whose working tree is the corrected version.
pub struct Project {
    scratch: TempDir,
    pub repo: Repo,
    pub before: Oid,
    pub config: Config,
    pub settings: Settings,
    pub has_checkout: bool,
    pub progress: Mutex<Vec<String>>,
}

impl Project {
    /// A project whose earlier version has `files`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::with_prefix("reflex-test-").unwrap();
        Git::new(scratch.path(), "init").arg("my café").bytes().unwrap();
        let repo = Repo::discover(&scratch.path().join("my café")).unwrap();
        let before = repo.empty_tree().unwrap();
        let settings = Settings::parse("network.registries = []").unwrap();
        let (config, progress) = Default::default();
        let mut project =
            Self { scratch, repo, before, config, settings, has_checkout: true, progress };
        project.write(".gitignore", ".env\n.venv\nnode_modules\n");
        for (path, content) in files {
            project.write(path, content);
        }
        project.before = project.repo.working_tree().unwrap();
        project
    }

    pub fn configured(mut self, config: &str) -> Self {
        self.config = Config::parse(config).unwrap();
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.repo.root().join(path)
    }

    pub fn outside(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    pub fn write(&self, path: &str, content: &str) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let content = fs::read_to_string(self.path(path)).unwrap();
        assert!(content.contains(old), "no {old:?} in {path}");
        self.write(path, &content.replace(old, new))
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path(path)).unwrap();
        self
    }

    /// Takes the correction back.
    pub fn undo(&self) -> &Self {
        self.repo.git("add").arg("--all").bytes().unwrap();
        self.repo.git("read-tree").args(["--reset", "-u", self.before.as_str()]).bytes().unwrap();
        self
    }

    /// Runs a set-up command on the host, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(self.repo.root()).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn compare(&self) -> Verdict {
        self.compare_in(&self.repo, self.has_checkout.then(|| self.repo.root()))
    }

    pub fn compare_in(&self, repo: &Repo, checkout: Option<&Path>) -> Verdict {
        let baseline = Baseline {
            repo,
            checkout,
            config: &self.config,
            cache_dir: &self.outside("cache"),
            before: &self.before,
            after: &self.repo.working_tree().unwrap(),
        };
        baseline
            .compare(&[], &self.settings, &|step| {
                self.progress.lock().unwrap().push(step.to_owned())
            })
            .unwrap()
    }

    #[track_caller]
    pub fn kept(&self) -> TestComparison {
        match self.compare() {
            Verdict::Kept(comparison) => comparison,
            other => panic!("{other:#?}"),
        }
    }

    /// Asserts that exactly `names` broke, and that the first one's detail has `cause`.
    #[track_caller]
    pub fn breaks(&self, names: &[&str], cause: &str) -> TestComparison {
        let comparison = match self.compare() {
            Verdict::Broken(comparison) => comparison,
            other => panic!("{other:#?}"),
        };
        let broken: Vec<_> = comparison.broken.iter().map(|test| &test.name).collect();
        assert_eq!(broken, names, "{comparison:#?}");
        assert!(comparison.broken[0].detail.contains(cause), "{comparison:#?}");
        comparison
    }

    #[track_caller]
    pub fn is_not_run(&self, cause: &str) {
        match self.compare() {
            Verdict::NotRun(reason) => assert!(reason.contains(cause), "{reason}"),
            other => panic!("{other:#?}"),
        }
    }
}

/// The changed tests in words, sorted.
pub fn changes(comparison: &TestComparison) -> Vec<String> {
    let in_words = comparison.changed.iter().map(|test| match (test.change, &test.renamed_to) {
        (TestChange::Renamed, Some(new)) => format!("{} -> {new}", test.name),
        (change, _) => format!("{} {change:?}", test.name),
    });
    let mut changes: Vec<_> = in_words.collect();
    changes.sort();
    changes
}

/// Passed, failed and skipped before the change.
pub fn counts(comparison: &TestComparison) -> [u32; 3] {
    [comparison.before.passed, comparison.before.failed, comparison.before.skipped]
}
