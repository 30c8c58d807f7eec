//! One call of the git program.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use crate::{Error, Result};

/// Settings of the user's that would garble text, or refuse a file for its line ends.
const OVERRIDES: [&str; 3] =
    ["i18n.logOutputEncoding=UTF-8", "i18n.commitEncoding=UTF-8", "core.safecrlf=false"];

/// A git command that is being put together.
#[must_use]
pub struct Git {
    command: Command,
    name: String,
    input: Vec<u8>,
}

impl Git {
    /// `git <name>`, run in `dir`.
    pub fn new(dir: &Path, name: &str) -> Self {
        Self::with_settings(dir, name, &[])
    }

    /// As [`Git::new`], with each `key=value` in place of the user's.
    pub fn with_settings(dir: &Path, name: &str, settings: &[&str]) -> Self {
        let mut command = Command::new("git");
        command
            .current_dir(dir)
            .args(OVERRIDES.iter().chain(settings).flat_map(|&setting| ["-c", setting]))
            .args(["--no-optional-locks", name])
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0");
        // A git hook exports these, and they would redirect calls meant for another repository.
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(inherited);
        }
        Self { command, name: name.to_owned(), input: Vec::new() }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Signs what the command commits as Reflex, so that it works where git has no identity.
    pub fn as_reflex(self) -> Self {
        self.env("GIT_AUTHOR_NAME", "Reflex")
            .env("GIT_AUTHOR_EMAIL", "reflex@localhost")
            .env("GIT_COMMITTER_NAME", "Reflex")
            .env("GIT_COMMITTER_EMAIL", "reflex@localhost")
    }

    /// Standard output.
    pub fn bytes(self) -> Result<Vec<u8>> {
        self.stream(|stdout| {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }

    /// Standard output without its final line break.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    /// Standard output, or `None` where git fails without a word, as its `--quiet` look-ups do.
    pub fn text_if_found(self) -> Result<Option<String>> {
        match self.text() {
            Err(Error::Failed { stderr, .. }) if stderr.is_empty() => Ok(None),
            found => found.map(Some),
        }
    }

    /// The NUL-terminated fields that `-z` prints.
    pub fn fields(self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Hands standard output to `read` while git writes it.
    pub fn stream<T>(mut self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(Error::Spawn)?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped");
        };
        let mut complaint = Vec::new();
        let value = thread::scope(|scope| {
            if self.input.is_empty() {
                drop(stdin);
            } else {
                // A git that stops reading has failed, and its status says so.
                scope.spawn(move || stdin.write_all(&self.input));
            }
            scope.spawn(|| stderr.read_to_end(&mut complaint));
            read(&mut BufReader::with_capacity(1 << 16, stdout))
        });
        let status = child.wait()?;
        let stderr = String::from_utf8_lossy(&complaint).trim().to_owned();
        if status.success() || (value.is_err() && stderr.is_empty()) {
            return value;
        }
        let denied = stderr.lines().find(|line| {
            line.contains("insufficient permission")
                || line.contains("Read-only file system")
                || (line.contains(".lock") && line.contains("Permission denied"))
        });
        Err(match denied {
            Some(line) => Error::ReadOnly(line.to_owned()),
            None => Error::Failed { command: self.name, stderr },
        })
    }
}

/// The result of a thread on which git ran beside other work. Its panic goes on in the caller.
pub fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
