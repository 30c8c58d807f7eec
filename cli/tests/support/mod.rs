//! A scratch repository, and the real `reflex` binary run inside it.

#![allow(dead_code, reason = "each test binary uses a part of this module")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub struct Project {
    scratch: TempDir,
    root: PathBuf,
}

impl Project {
    /// An empty repository on branch `main`.
    pub fn new() -> Self {
        let project = Self::without_git();
        project.git(&["init", "--quiet", "--initial-branch", "main"]);
        project
    }

    pub fn without_git() -> Self {
        let scratch = TempDir::with_prefix("reflex-test-").unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { scratch, root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A path beside the project, outside its repository.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        match fs::read_to_string(self.path(path)) {
            Ok(text) => text,
            Err(error) => panic!("{path}: {error}"),
        }
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Runs git, which must succeed, and returns its output without the final line break.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        run(self.command("git").args(args), "").exits(0).stdout.trim_end().to_owned()
    }

    pub fn reflex(&self, args: &[&str]) -> Run {
        self.reflex_with_input(args, "")
    }

    pub fn reflex_with_input(&self, args: &[&str], input: &str) -> Run {
        run(self.reflex_command().args(args), input)
    }

    pub fn reflex_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_reflex"))
    }

    /// `program` in the project, untouched by the git settings and caches of whoever runs the tests.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Developer"),
            ("GIT_AUTHOR_EMAIL", "developer@example.com"),
            ("GIT_COMMITTER_NAME", "Developer"),
            ("GIT_COMMITTER_EMAIL", "developer@example.com"),
            ("NO_COLOR", "1"),
        ]);
        command.env("GIT_CEILING_DIRECTORIES", self.scratch.path());
        command.env_remove("CLAUDE_PROJECT_DIR");
        command.env("REFLEX_MODEL", "none");
        command.env("XDG_CACHE_HOME", self.outside("cache"));
        command
    }
}

pub fn run(command: &mut Command, input: &str) -> Run {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may end without reading its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    Run {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.output());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output().contains(text), "expected {text:?} in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.output().contains(text), "did not expect {text:?} in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error} in:\n{}", self.output()),
        }
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}
