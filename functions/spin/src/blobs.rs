//! Large values, in Spin's key-value store.

use anyhow::Result;
use async_trait::async_trait;
use reflex_app::ports::Blobs;
use spin_sdk::key_value::Store;

pub struct KeyValue;

#[async_trait]
impl Blobs for KeyValue {
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        Ok(Store::open_default().await?.set(key, value).await?)
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(Store::open_default().await?.get(key).await?)
    }

    async fn delete(&self, key: &str) -> Result<()> {
        Ok(Store::open_default().await?.delete(key).await?)
    }
}
