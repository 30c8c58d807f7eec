//! Telling which of a tree's files a task has changed, without reading them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use reflex_git::Stamp;
use rustix::fs::FileType;

use crate::walk::Folder;

#[derive(Default)]
pub struct Stamps(pub HashMap<PathBuf, Stamp>);

impl Stamps {
    pub fn take(files: &Path) -> io::Result<Self> {
        let mut stamps = HashMap::new();
        Folder::open(files)?.walk(&mut |folder, entry| {
            if entry.kind != FileType::Directory {
                stamps.insert(folder.path.join(&entry.name), Stamp::from(&entry.about));
            }
            Ok(())
        })?;
        Ok(Self(stamps))
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().flat_map(|path| path.ancestors().skip(1))
    }

    /// File times move in ticks, and a change within the newest stamp's tick would not show.
    pub fn wait_for_next_tick(&self, clock: &Path) -> io::Result<()> {
        let newest = self.0.values().map(|stamp| stamp.changed).max();
        for _ in 0..3000 {
            fs::write(clock, "tick")?;
            if Stamp::of(clock).map(|now| now.changed) > newest {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}
