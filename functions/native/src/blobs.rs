//! Blobs as files.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use async_trait::async_trait;
use reflex_app::ports::Blobs;
use tokio::task::spawn_blocking;

use crate::{BLOBS, backup};

pub struct Files {
    data: PathBuf,
    root: PathBuf,
    /// Keeps a folder from being removed between its making and its first file.
    folders: Arc<Mutex<()>>,
}

impl Files {
    pub fn new(data: PathBuf) -> Self {
        Self { root: data.join(BLOBS), data, folders: Arc::default() }
    }
}

#[async_trait]
impl Blobs for Files {
    /// No row names a blob until this returns, so a partly written file is never read. It is on
    /// disk by then, so a power cut cannot keep the row and lose the blob.
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        let (path, folders) = (self.root.join(key), self.folders.clone());
        spawn_blocking(move || {
            let folder = path.parent().expect("a blob is inside the root");
            let mut file = {
                let _held = folders.lock();
                fs::create_dir_all(folder)?;
                File::create_new(&path)?
            };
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
        let (path, folders) = (self.root.join(key), self.folders.clone());
        let (data, name) = (self.data.clone(), key.to_owned());
        let remove = move || {
            backup::spare(&data, &name);
            fs::remove_file(&path)?;
            // A workspace's folder goes with its last blob, since the demo has one for each visitor.
            let _held = folders.lock();
            drop(fs::remove_dir(path.parent().expect("a blob is inside the root")));
            std::io::Result::Ok(())
        };
        match spawn_blocking(remove).await? {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot delete blob {key}")),
        }
    }
}
