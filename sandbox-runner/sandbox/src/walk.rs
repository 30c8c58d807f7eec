//! Reading folders that a task can write, perhaps at this very moment.
//!
//! Everything is opened from its parent's handle, so no link is ever followed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};

const MAX_DEPTH: usize = 128;
/// NONBLOCK, because opening a named pipe would wait for a writer.
const READ: OFlags =
    OFlags::RDONLY.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

pub struct Folder {
    handle: OwnedFd,
    /// From where the walk began.
    pub path: PathBuf,
}

pub struct Entry {
    pub name: OsString,
    pub kind: FileType,
    pub about: Stat,
}

impl Folder {
    /// `top` itself must be out of the task's reach.
    pub fn open(top: &Path) -> io::Result<Self> {
        Ok(Self {
            handle: fs::open(top, READ | OFlags::DIRECTORY, Mode::empty())?,
            path: "".into(),
        })
    }

    /// Entries that vanish while the folder is read are left out.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::Dir::read_from(&self.handle)? {
            let name = OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned();
            if name == "." || name == ".." {
                continue;
            }
            match fs::statat(&self.handle, &name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(about) => entries.push(Entry {
                    name,
                    kind: FileType::from_raw_mode(about.st_mode),
                    about,
                }),
                Err(rustix::io::Errno::NOENT) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(entries)
    }

    pub fn folder(&self, name: &OsStr) -> io::Result<Self> {
        if self.path.iter().count() >= MAX_DEPTH {
            return Err(io::Error::other(format!("it is more than {MAX_DEPTH} folders deep")));
        }
        let handle = fs::openat(&self.handle, name, READ | OFlags::DIRECTORY, Mode::empty())?;
        Ok(Self { handle, path: self.path.join(name) })
    }

    pub fn file(&self, name: &OsStr) -> io::Result<File> {
        let file = File::from(fs::openat(&self.handle, name, READ, Mode::empty())?);
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other("it is not a file"))
        }
    }

    pub fn link_target(&self, name: &OsStr) -> io::Result<PathBuf> {
        Ok(OsStr::from_bytes(fs::readlinkat(&self.handle, name, Vec::new())?.as_bytes()).into())
    }

    /// Visits everything below this folder that can be read, and returns the first failure.
    pub fn walk(&self, visit: &mut impl FnMut(&Self, &Entry) -> io::Result<()>) -> io::Result<()> {
        let mut result = Ok(());
        for entry in self.entries()? {
            if entry.kind == FileType::Directory {
                result = result.and(self.folder(&entry.name).and_then(|inner| inner.walk(visit)));
            }
            result = result.and(visit(self, &entry));
        }
        result
    }

    pub fn remove(&self, entry: &Entry) -> io::Result<()> {
        let is_folder = entry.kind == FileType::Directory;
        let flags = if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(fs::unlinkat(&self.handle, &entry.name, flags)?)
    }

    /// Gives this folder and all that is in it to `user`.
    pub fn hand_over(&self, user: u32) -> io::Result<()> {
        let (owner, group) = (Some(fs::Uid::from_raw(user)), Some(fs::Gid::from_raw(user)));
        fs::fchown(&self.handle, owner, group)?;
        self.walk(&mut |folder, entry| match entry.about.st_uid == user {
            true => Ok(()),
            false => Ok(fs::chownat(
                &folder.handle,
                &entry.name,
                owner,
                group,
                AtFlags::SYMLINK_NOFOLLOW,
            )?),
        })
    }
}
