//! `reflex check`, `eval`, `rules` and `stats`.

mod add;
mod check;
pub mod diagnostics;
mod draft;
mod eval;
mod fix;
mod formats;
mod rules;
mod stats;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use reflex_git::Repo;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check what is new in the working tree against the repository's rules
    Check(check::Args),
    /// Replay each rule's regression eval
    Eval(eval::Args),
    /// List, show, add, retire, import and export rules
    Rules(rules::Args),
    /// Show what each rule has caught in this clone
    Stats(stats::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let repo = Repo::discover(&std::env::current_dir()?)?;
        let out = &mut BufWriter::with_capacity(1 << 16, IgnoreClosed(io::stdout().lock()));
        let code = match self {
            Self::Check(args) => args.run(&repo, out),
            Self::Eval(args) => args.run(&repo, out),
            Self::Rules(args) => args.run(&repo, out).map(|()| ExitCode::SUCCESS),
            Self::Stats(args) => args.run(&repo, out).map(|()| ExitCode::SUCCESS),
        }?;
        out.flush()?;
        Ok(code)
    }
}

/// Keeps the exit code true when the reader, such as `head`, stops early.
struct IgnoreClosed<W>(W);

impl<W: Write> Write for IgnoreClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| {
            if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
        })
    }
}

/// A path as the user typed it, from the repository's root. It need not exist.
pub fn path_in(repo: &Repo, typed: &Path) -> Result<String> {
    let mut path = PathBuf::new();
    for part in std::path::absolute(typed)?.components() {
        // Links on the way to the repository are followed; a link inside it is a file of its own.
        if !path.starts_with(repo.root()) {
            path = path.canonicalize().unwrap_or(path);
        }
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
    }
    if !path.starts_with(repo.root()) {
        path = path.canonicalize().unwrap_or(path);
    }
    let inside = path.strip_prefix(repo.root()).ok();
    let inside =
        inside.with_context(|| format!("{} is outside this repository", typed.display()))?;
    Ok(inside.to_string_lossy().into_owned())
}

/// Reads an argument of the form `FILE:LINE`.
pub fn file_and_line(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let place =
        text.rsplit_once(':').and_then(|(path, line)| Some((path.into(), line.parse().ok()?)));
    place.ok_or("give a file and a line, such as src/app.py:12")
}

/// The text of a file that the user named, or standard input for `-`.
fn read_input(path: &Path) -> Result<String> {
    let text = if path == Path::new("-") {
        io::read_to_string(io::stdin())
    } else {
        std::fs::read_to_string(path)
    };
    text.with_context(|| format!("cannot read {}", path.display()))
}
