//! Telling which of a tree's files a task has changed, without reading them.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use rustix::fs::FileType;

use crate::walk::{Entry, Folder};

/// The inode and the time of the last change, which no task can set, of each file.
#[derive(Default)]
pub struct Stamps(pub HashMap<PathBuf, Stamp>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    changed: (i64, i64),
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    pub fn of(entry: &Entry) -> Self {
        let about = &entry.about;
        Self {
            inode: about.st_ino as u64,
            changed: (about.st_ctime as i64, about.st_ctime_nsec as i64),
        }
    }
}

impl Stamps {
    pub fn take(files: &Path) -> io::Result<Self> {
        let mut stamps = HashMap::new();
        Folder::open(files)?.walk(&mut |folder, entry| {
            if entry.kind != FileType::Directory {
                stamps.insert(folder.path.join(&entry.name), Stamp::of(entry));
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
            let now = clock.metadata()?;
            if Some((now.ctime(), now.ctime_nsec())) > newest {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}
