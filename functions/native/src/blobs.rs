//! Blobs as files.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use reflex_app::ports::Blobs;
use tokio::task::spawn_blocking;

pub struct Files {
    root: PathBuf,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }
}

#[async_trait]
impl Blobs for Files {
    /// No row names a blob until this returns, so a partly written file is never read. It is on
    /// disk by then, so a power cut cannot keep the row and lose the blob.
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        let path = self.root.join(key);
        spawn_blocking(move || {
            let folder = path.parent().expect("a blob is inside the root");
            fs::create_dir_all(folder)?;
            let mut file = File::create_new(&path)?;
            file.write_all(&value)?;
            file.sync_all()?;
            File::open(folder)?.sync_all()
        })
        .await?
        .with_context(|| format!("cannot write blob {key}"))
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let path = self.root.join(key);
        match spawn_blocking(|| fs::read(path)).await? {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read blob {key}")),
        }
    }

    async fn delete(&self, key: &str) -> Result<()> {
        let path = self.root.join(key);
        match spawn_blocking(|| fs::remove_file(path)).await? {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot delete blob {key}")),
        }
    }
}
