//! The dependencies that Vite has compiled, kept on the runner while a Studio sleeps.
//!
//! The application writes them, so only a sandbox packs or unpacks them, and only the same Studio
//! gets them back. Vite itself checks that they are current. Any failure means a cold start.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use reflex_sandbox::{Session, Task};

const MAX_STUDIOS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const FOLDER: &str = "node_modules/.vite";
const ARCHIVE: &str = "/tmp/.reflex-cache.tar";

/// By session, the oldest first. The files have no name, and so go with the runner's process.
#[derive(Default)]
pub(super) struct Caches(Mutex<VecDeque<(String, File)>>);

impl Caches {
    /// `dir` is the application's folder in the `sandbox`.
    pub fn keep(&self, studio: &str, sandbox: &Session, dir: &Path) {
        let Ok(archive) = pack(sandbox, dir) else { return };
        let mut kept = self.0.lock();
        kept.retain(|(id, _)| id != studio);
        if kept.len() == MAX_STUDIOS {
            kept.pop_front();
        }
        kept.push_back((studio.to_owned(), archive));
    }

    /// A cache serves one start, so that restarting the application gets rid of a bad one.
    pub fn restore(&self, studio: &str, sandbox: &Session, dir: &Path) {
        if let Some(archive) = self.take(studio) {
            drop(unpack(archive, sandbox, dir));
        }
    }

    fn take(&self, studio: &str) -> Option<File> {
        let mut kept = self.0.lock();
        let position = kept.iter().position(|(id, _)| id == studio)?;
        kept.remove(position).map(|(_, archive)| archive)
    }
}

fn pack(sandbox: &Session, dir: &Path) -> Result<File> {
    let pack = task(dir, &format!("[ -d {FOLDER}/deps ] && tar -cf {ARCHIVE} -C {FOLDER} deps"));
    ensure!(sandbox.run(&pack)?.succeeded(), "there is no cache");
    let mut archive = tempfile::tempfile()?;
    archive.write_all(&sandbox.read(ARCHIVE)?)?;
    archive.rewind()?;
    Ok(archive)
}

fn unpack(mut archive: File, sandbox: &Session, dir: &Path) -> Result<()> {
    let mut input = Vec::new();
    archive.read_to_end(&mut input)?;
    // A start script may take any `node_modules` for a finished install.
    let script = format!("[ -d node_modules ] && mkdir -p {FOLDER} && tar -xf - -C {FOLDER}");
    let unpack = task(dir, &script);
    if !sandbox.run(&Task { input, ..unpack })?.succeeded() {
        // Vite would take a part for the whole.
        sandbox.run(&task(dir, &format!("rm -rf {FOLDER}/deps")))?;
    }
    Ok(())
}

fn task(dir: &Path, script: &str) -> Task {
    Task { dir: dir.to_owned(), time_limit: TIME_LIMIT, ..Task::shell(script) }
}
