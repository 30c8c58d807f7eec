//! Tells that a file or folder has not changed, without reading it.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, Stat};
use serde::{Deserialize, Serialize};

/// The coarsest file systems count time in such steps.
const COARSE_TICK: Duration = Duration::from_secs(2);
/// A time with a fraction comes from a clock that ticks at least this often.
const FINE_TICK: Duration = Duration::from_millis(20);

/// Changes whenever a file does, since no program can set a file's change time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    bytes: u64,
    modified: Duration,
    /// Since 1970.
    pub changed: Duration,
}

impl From<&Stat> for Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    fn from(about: &Stat) -> Self {
        Self {
            inode: about.st_ino as u64,
            bytes: about.st_size as u64,
            modified: Duration::new(about.st_mtime as u64, about.st_mtime_nsec as u32),
            changed: Duration::new(about.st_ctime.max(0) as u64, about.st_ctime_nsec as u32),
        }
    }
}

impl Stamp {
    /// Nothing if the path is absent.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        rustix::fs::stat(path.as_ref()).ok().as_ref().map(Self::from)
    }

    /// Whether another change, made at `now` or later, is sure to give another stamp.
    pub fn has_settled_by(&self, now: SystemTime) -> bool {
        let tick = if self.is_coarse() { COARSE_TICK } else { FINE_TICK };
        SystemTime::UNIX_EPOCH + self.changed + tick < now
    }

    /// As `has_settled_by`, with the time told by the file system's own clock.
    pub fn is_older_than(&self, other: Self) -> bool {
        self.changed + if self.is_coarse() { COARSE_TICK } else { Duration::ZERO } < other.changed
    }

    fn is_coarse(&self) -> bool {
        self.changed.subsec_nanos() == 0
    }
}

/// Stamps many paths below one folder, and spares the kernel the way to that folder each time.
pub struct Stamper<'a> {
    folder: &'a Path,
    handle: File,
}

impl<'a> Stamper<'a> {
    pub fn below(folder: &'a Path) -> Option<Self> {
        Some(Self { folder, handle: File::open(folder).ok()? })
    }

    /// As [`Stamp::of`]. A relative path starts at the folder.
    pub fn of(&self, path: &Path) -> Option<Stamp> {
        self.look(path, AtFlags::empty())
    }

    /// A link's own stamp, and not its target's.
    pub fn of_entry(&self, path: &Path) -> Option<Stamp> {
        self.look(path, AtFlags::SYMLINK_NOFOLLOW)
    }

    fn look(&self, path: &Path, flags: AtFlags) -> Option<Stamp> {
        let whole = path.as_os_str().as_bytes();
        let path = match whole.strip_prefix(self.folder.as_os_str().as_bytes()) {
            Some([b'/', rest @ ..]) if !matches!(rest, [] | [b'/', ..]) => rest,
            _ => whole,
        };
        rustix::fs::statat(&self.handle, path, flags).ok().as_ref().map(Stamp::from)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_stamper_agrees_with_a_plain_look_within_its_folder_and_beside_it() {
        let scratch = tempfile::tempdir().unwrap();
        let [folder, sibling] = ["shop", "shop-2"].map(|name| scratch.path().join(name));
        for made in [&folder, &sibling] {
            fs::create_dir(made).unwrap();
            fs::write(made.join("cart"), "").unwrap();
        }
        let stamper = Stamper::below(&folder).unwrap();
        for path in [folder.clone(), folder.join(""), folder.join("cart"), sibling.join("cart")] {
            assert_eq!(stamper.of(&path), Some(Stamp::of(&path).unwrap()), "{}", path.display());
        }
        assert_eq!(stamper.of(Path::new("cart")), Stamp::of(folder.join("cart")));
        assert_eq!(stamper.of(Path::new("absent")), None);

        std::os::unix::fs::symlink("cart", folder.join("link")).unwrap();
        assert_eq!(stamper.of(Path::new("link")), stamper.of(Path::new("cart")));
        assert_ne!(stamper.of_entry(Path::new("link")), stamper.of(Path::new("cart")));
    }
}
