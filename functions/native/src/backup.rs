//! Copying a data folder, also while its server runs. A backup is itself a data folder.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};

use crate::{BLOBS, DATABASE, sqlite};

const LOCK: &str = "backup.lock";
/// Holds the blobs that the server deletes while a backup may still need them.
const SPARED: &str = "spared";

pub struct Copied {
    pub sessions: u32,
    pub blobs: usize,
    /// Whether it holds credentials that only `REFLEX_SECRET_KEY` opens.
    pub has_secrets: bool,
}

/// Copies the state of one moment to the new folder `to`, which appears only once it is whole.
pub fn back_up(data: &Path, to: &Path) -> Result<Copied> {
    let source = open(data)?;
    ensure!(!to.exists(), "{} exists. Give a new folder for the backup", to.display());
    let lock = private_file(&data.join(LOCK))?;
    lock.lock()?;
    let spared = data.join(SPARED);
    clear(&spared)?;
    private_folder(&spared)?;

    let mut staging = to.components().as_path().as_os_str().to_owned();
    staging.push(".partial");
    let staging = PathBuf::from(staging);
    ensure!(
        !staging.exists(),
        "{} is left from a backup that was cut off. Delete it",
        staging.display()
    );
    let copied = copy(&source, data, &staging).and_then(|copied| {
        fs::rename(&staging, to)?;
        sync(&to.join(".."))?;
        Ok(copied)
    });
    clear(&staging)?;
    clear(&spared)?;
    copied.with_context(|| format!("cannot back up to {}", to.display()))
}

/// Fills a data folder that has no database yet. Nothing is ever replaced.
pub fn restore(backup: &Path, data: &Path) -> Result<Copied> {
    let source = open(backup)?;
    sqlite::pending_migrations(&source)
        .with_context(|| format!("cannot use {}", backup.display()))?;
    private_folder(data)?;
    let _lock = crate::lock(data)?;
    // A log that is left from another database would be played into this one.
    for name in [DATABASE, &format!("{DATABASE}-wal")] {
        ensure!(
            !data.join(name).exists(),
            "{} already has a database. Move that folder away, or choose another with --data",
            data.display()
        );
    }
    let staging = data.join("restoring");
    clear(&staging)?;
    let copied = copy(&source, backup, &staging).and_then(|copied| {
        // The database comes last, so that a restore that is cut off can be run again.
        for key in named_blobs(&open(&staging)?)? {
            let place = data.join(BLOBS).join(&key);
            let folder = place.parent().expect("a blob is inside the root");
            private_folder(folder)?;
            fs::rename(staging.join(BLOBS).join(&key), &place)?;
            sync(folder)?;
        }
        fs::rename(staging.join(DATABASE), data.join(DATABASE))?;
        sync(data)?;
        Ok(copied)
    });
    clear(&staging)?;
    copied.with_context(|| format!("cannot restore {}", backup.display()))
}

/// Call it before deleting a blob.
pub(crate) fn spare(data: &Path, key: &str) {
    // Without a backup under way there is no such folder, or none that is locked.
    let spared = data.join(SPARED);
    if spared.is_dir() && File::open(data.join(LOCK)).is_ok_and(|it| it.try_lock_shared().is_err())
    {
        drop(fs::hard_link(data.join(BLOBS).join(key), spared.join(key.replace('/', "-"))));
    }
}

fn open(folder: &Path) -> Result<Connection> {
    let path = folder.join(DATABASE);
    ensure!(path.is_file(), "{} has no {DATABASE}, so it holds no server's data", folder.display());
    Ok(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// Copies and checks the database, and then each blob that the copy names.
fn copy(source: &Connection, from: &Path, to: &Path) -> Result<Copied> {
    private_folder(&to.join(BLOBS))?;
    let database = std::path::absolute(to.join(DATABASE))?;
    let file = private_file(&database)?;
    source.execute("VACUUM INTO ?1", [database.to_str().context("its path is not UTF-8")?])?;
    file.sync_all()?;

    let copy = open(to)?;
    let verdict: String = copy.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", "the database is damaged: {verdict}");
    let keys = named_blobs(&copy)?;
    for key in &keys {
        let found = File::open(from.join(BLOBS).join(key))
            .or_else(|_| File::open(from.join(SPARED).join(key.replace('/', "-"))));
        let mut blob = found.with_context(|| format!("cannot read the blob {key}"))?;
        let place = to.join(BLOBS).join(key);
        let folder = place.parent().expect("a blob is inside the root");
        private_folder(folder)?;
        let mut file = private_file(&place)?;
        io::copy(&mut blob, &mut file)?;
        file.sync_all()?;
    }
    for folder in fs::read_dir(to.join(BLOBS))? {
        sync(&folder?.path())?;
    }
    sync(&to.join(BLOBS))?;
    sync(to)?;
    let count = |query: &str| copy.query_row(query, [], |row| row.get::<_, u32>(0));
    Ok(Copied {
        sessions: count("SELECT count(*) FROM sessions")?,
        blobs: keys.len(),
        has_secrets: count("SELECT count(*) FROM secrets")? > 0,
    })
}

/// Each payload column has an index of its blobs, so a database of any release lists its own.
fn named_blobs(database: &Connection) -> Result<Vec<String>> {
    let mut columns = database.prepare(
        "SELECT tbl_name, part.name FROM sqlite_schema, pragma_index_info(sqlite_schema.name) AS part
         WHERE type = 'index' AND sql LIKE '%GLOB ''blob:*'''",
    )?;
    let mut keys = Vec::new();
    for column in columns.query_map([], |row| <(String, String)>::try_from(row))? {
        let (table, column) = column?;
        let query = format!(
            r#"SELECT substr("{column}", 6) FROM "{table}" WHERE "{column}" GLOB 'blob:*'"#
        );
        for key in database.prepare(&query)?.query_map([], |row| row.get::<_, String>(0))? {
            keys.push(key?);
        }
    }
    keys.sort();
    keys.dedup();
    let is_key = |key: &str| {
        !key.starts_with('/') && key.chars().all(|c| c.is_ascii_alphanumeric() || "_/".contains(c))
    };
    if let Some(key) = keys.iter().find(|key| !is_key(key)) {
        bail!("the database is damaged: {key:?} is no blob's name");
    }
    Ok(keys)
}

fn private_folder(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    made.with_context(|| format!("cannot write to {}", path.display()))
}

fn private_file(path: &Path) -> Result<File> {
    let file = File::options().create(true).write(true).truncate(true).mode(0o600).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}

fn clear(folder: &Path) -> io::Result<()> {
    loop {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            // The server has spared another blob meanwhile.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {}
            removed => return removed,
        }
    }
}

fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
