//! Reading, comparing and making trees. The user's index and working tree never change.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Git, Oid, Repo, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl EntryKind {
    fn from_mode(mode: &str) -> Self {
        match mode {
            "100755" => Self::Executable,
            "120000" => Self::Symlink,
            "160000" => Self::Submodule,
            _ => Self::File,
        }
    }

    fn mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
    pub oid: Oid,
}

/// A path that differs between two trees. The sides of a renamed file have different paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeChange {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl TreeChange {
    /// The path after the change, or that of a deleted file.
    pub fn path(&self) -> &str {
        self.after.as_ref().or(self.before.as_ref()).map_or("", |entry| &entry.path)
    }

    /// The entry before the change and the one after it, of those that exist.
    pub fn sides(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.before.iter().chain(&self.after)
    }
}

/// New content for a path, or its removal. A symlink's content is its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEdit {
    pub path: String,
    pub content: Option<(EntryKind, Vec<u8>)>,
}

impl Repo {
    pub fn empty_tree(&self) -> Result<Oid> {
        Oid::parse(&self.git("hash-object").args(["-t", "tree", "--stdin"]).text()?)
    }

    /// Every entry of `tree` at or below `paths`; with no paths, all of them.
    pub fn entries(&self, tree: &Oid, paths: &[&str]) -> Result<Vec<Entry>> {
        let rows = self.git("ls-tree").args(["-r", "-z", tree.as_str(), "--"]).args(paths);
        let entry = |row: &String| {
            let (about, path) = row.split_once('\t')?;
            let mut about = about.split(' ');
            let kind = EntryKind::from_mode(about.next()?);
            Some(Entry { path: path.to_owned(), kind, oid: Oid::parse(about.nth(1)?).ok()? })
        };
        rows.fields()?.iter().map(|row| entry(row).ok_or(Error::Unreadable("ls-tree"))).collect()
    }

    /// What differs between two trees, with renames found.
    pub fn changes(&self, before: &Oid, after: &Oid) -> Result<Vec<TreeChange>> {
        let diff = self.git("diff-tree").args(["-r", "-z", "-M", before.as_str(), after.as_str()]);
        parse_raw_diff(diff.fields()?).ok_or(Error::Unreadable("diff-tree"))
    }

    /// Hands each blob's position in `blobs` and its content to `visit`, one at a time.
    /// A blob larger than `max_bytes` is passed over without being held in memory.
    pub fn read_blobs<'a>(
        &self,
        blobs: impl IntoIterator<Item = &'a Oid>,
        max_bytes: u64,
        mut visit: impl FnMut(usize, Vec<u8>),
    ) -> Result<()> {
        let request: Vec<_> = blobs.into_iter().map(|oid| format!("{oid}\n")).collect();
        if request.is_empty() {
            return Ok(());
        }
        self.git("cat-file").args(["--batch", "--buffer"]).input(request.concat()).stream(|out| {
            for position in 0..request.len() {
                let mut header = String::new();
                out.read_line(&mut header)?;
                let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
                let size: u64 = size.ok_or(Error::Unreadable("cat-file"))?;
                if size > max_bytes {
                    std::io::copy(&mut std::io::Read::take(&mut *out, size), &mut std::io::sink())?;
                } else {
                    let mut content = vec![0; size as usize];
                    out.read_exact(&mut content)?;
                    visit(position, content);
                }
                out.read_exact(&mut [0])?;
            }
            Ok(())
        })
    }

    /// The content of the regular file at `path`, if `tree` has one there.
    pub fn read_file(&self, tree: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let entries = self.entries(tree, &[path])?;
        let file = entries.iter().find(|entry| entry.path == path && entry.kind.is_file());
        file.map(|file| self.git("cat-file").args(["blob", file.oid.as_str()]).bytes()).transpose()
    }

    /// Writes `tree`'s files into the existing folder `dir`.
    pub fn export(&self, tree: &Oid, dir: &Path) -> Result<()> {
        self.export_without(tree, dir, &[])
    }

    /// The names of the filters that git's settings define, such as `lfs`.
    pub fn filters(&self) -> Result<Vec<String>> {
        let keys = self.git("config").args(["--name-only", "--get-regexp", r"^filter\."]);
        let keys = keys.text_if_found()?.unwrap_or_default();
        let name = |key: &str| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.to_owned());
        Ok(keys.lines().filter_map(name).collect())
    }

    /// As [`Self::export`], and runs none of these `filters`.
    pub fn export_without(&self, tree: &Oid, dir: &Path, filters: &[String]) -> Result<()> {
        let index = ScratchIndex::of_tree(self, tree)?;
        let checkout = self.git_without("checkout-index", filters);
        let checkout = checkout.env("GIT_INDEX_FILE", &index.file).args(["--all", "--force"]);
        checkout.env("GIT_DIR", self.git_dir()).env("GIT_WORK_TREE", dir).bytes()?;
        Ok(())
    }

    /// `tree`'s files as a zip file. No filter is run.
    pub fn zip(&self, tree: &Oid) -> Result<Vec<u8>> {
        self.git_without("archive", &self.filters()?).args(["--format=zip", tree.as_str()]).bytes()
    }

    fn git_without(&self, name: &str, filters: &[String]) -> Git {
        let off =
            |name| ["smudge=", "process=", "required=false"].map(|s| format!("filter.{name}.{s}"));
        let settings: Vec<_> = filters.iter().flat_map(off).collect();
        self.git_with_settings(name, &Vec::from_iter(settings.iter().map(String::as_str)))
    }

    /// Stores the tree that results from applying `edits` to `tree`.
    pub fn edit_tree(&self, tree: &Oid, edits: &[TreeEdit]) -> Result<Oid> {
        let index = ScratchIndex::of_tree(self, tree)?;
        let mut contents = String::new();
        for (number, edit) in edits.iter().enumerate() {
            // Git would pass over such a path with no more than a warning.
            let reserved = |part: &str| ["", ".", "..", ".git"].contains(&&*part.to_lowercase());
            if edit.path.split('/').any(reserved) || edit.path.contains('\0') {
                return Err(Error::InvalidPath(edit.path.clone()));
            }
            if let Some((_, content)) = &edit.content {
                let file = index.dir.path().join(number.to_string());
                fs::write(&file, content)?;
                contents += &format!("{}\n", file.display());
            }
        }
        let store = self.git("hash-object").args(["-w", "--no-filters", "--stdin-paths"]);
        let stored = store.input(contents).text()?;
        let mut blobs = stored.lines();
        let mut rows = String::new();
        for edit in edits {
            let object = match &edit.content {
                Some((kind, _)) => {
                    Some((*kind, blobs.next().ok_or(Error::Unreadable("hash-object"))?))
                }
                None => None,
            };
            rows += &index_row(tree, &edit.path, object);
        }
        index.write_tree_with(rows)
    }

    /// `tree`, with each of `paths` as `other` has it or lacks it.
    pub fn take_from(&self, tree: &Oid, other: &Oid, paths: &[String]) -> Result<Oid> {
        let entries = self.entries(other, &[])?;
        let theirs: HashMap<_, _> =
            entries.iter().map(|it| (&it.path, (it.kind, it.oid.as_str()))).collect();
        let rows = paths.iter().map(|path| index_row(tree, path, theirs.get(path).copied()));
        ScratchIndex::of_tree(self, tree)?.write_tree_with(rows.collect())
    }
}

/// What tells `git update-index` to put `object` at `path` in `tree`, or to remove the path.
fn index_row(tree: &Oid, path: &str, object: Option<(EntryKind, &str)>) -> String {
    match object {
        Some((kind, id)) => format!("{} {id}\t{path}\0", kind.mode()),
        None => format!("0 {}\t{path}\0", "0".repeat(tree.as_str().len())),
    }
}

/// Reads the fields of a diff in git's raw format. A working file's id is all zeros.
pub fn parse_raw_diff(fields: Vec<String>) -> Option<Vec<TreeChange>> {
    let mut fields = fields.into_iter();
    let mut changes = Vec::new();
    while let Some(about) = fields.next() {
        changes.push(parse_change(&about, &mut fields)?);
    }
    Some(changes)
}

/// Reads `:<mode> <mode> <oid> <oid> <status>` and the one or two paths that follow it.
fn parse_change(about: &str, paths: &mut impl Iterator<Item = String>) -> Option<TreeChange> {
    let [old_mode, new_mode, old_oid, new_oid, status] =
        about.strip_prefix(':')?.split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let old_path = paths.next()?;
    let new_path = if status.starts_with('R') { paths.next()? } else { old_path.clone() };
    let side = |mode: &str, oid: &str, path: String| {
        let oid = Oid::parse(oid).ok().filter(|_| mode != "000000")?;
        Some(Entry { path, kind: EntryKind::from_mode(mode), oid })
    };
    Some(TreeChange {
        before: side(old_mode, old_oid, old_path),
        after: side(new_mode, new_oid, new_path),
    })
}

/// An index of Reflex's own, gone when dropped.
pub(crate) struct ScratchIndex<'a> {
    repo: &'a Repo,
    dir: TempDir,
    file: PathBuf,
}

impl<'a> ScratchIndex<'a> {
    fn new(repo: &'a Repo) -> Result<Self> {
        // In a runner's clone, it is cleared away with git's own `tmp_` files after a crash.
        let dir = match repo.root == repo.git_dir {
            true => TempDir::with_prefix_in("tmp_index_", &repo.git_dir),
            false => TempDir::with_prefix("reflex-index-"),
        }?;
        Ok(Self { repo, file: dir.path().join("index"), dir })
    }

    pub fn of_tree(repo: &'a Repo, tree: &Oid) -> Result<Self> {
        let index = Self::new(repo)?;
        index.git("read-tree").arg(tree.as_str()).bytes()?;
        Ok(index)
    }

    /// One that starts as a copy of the user's, which spares git from hashing unchanged files.
    pub fn copy_of_real(repo: &'a Repo) -> Result<Self> {
        let index = Self::new(repo)?;
        let real = repo.git_dir().join("index");
        if real.exists() {
            // Git tells which entries to distrust from the index's own time, so that is copied too.
            let modified = fs::metadata(&real)?.modified()?;
            fs::write(&index.file, fs::read(&real)?)?;
            fs::File::options().write(true).open(&index.file)?.set_modified(modified)?;
        }
        Ok(index)
    }

    pub fn git(&self, name: &str) -> Git {
        // A split index would leave its shared half in the git folder.
        let git = self.repo.git_with_settings(name, &["core.splitIndex=false"]);
        git.env("GIT_INDEX_FILE", &self.file)
    }

    fn write_tree_with(&self, rows: String) -> Result<Oid> {
        self.git("update-index").args(["-z", "--index-info"]).input(rows).bytes()?;
        self.write_tree()
    }

    pub fn write_tree(&self) -> Result<Oid> {
        Oid::parse(&self.git("write-tree").text()?)
    }
}
