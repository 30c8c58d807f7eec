//! JSON of any size, kept in its row when small and in the blob store when not.

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{App, Result};

/// Far below D1's 2 MB a row, so that a page of rows stays small too.
const INLINE_BYTES: usize = 32 << 10;

/// The column's text: JSON, or `blob:KEY`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Payload(String);

impl Payload {
    /// For a value that is known to be small.
    pub fn inline(value: &impl Serialize) -> Result<Self> {
        Ok(Self(serde_json::to_string(value)?))
    }

    fn blob_key(&self) -> Option<&str> {
        self.0.strip_prefix("blob:")
    }
}

impl App {
    /// Call it before writing the row, so that no row ever names a missing blob.
    pub(crate) async fn store(&self, workspace: &str, value: &impl Serialize) -> Result<Payload> {
        let payload = Payload::inline(value)?;
        if payload.0.len() <= INLINE_BYTES {
            return Ok(payload);
        }
        let key = format!("{workspace}/{}", self.new_id("payload"));
        self.ports.blobs.put(&key, payload.0.into_bytes()).await?;
        Ok(Payload(format!("blob:{key}")))
    }

    pub(crate) async fn load_json(&self, payload: &Payload) -> Result<Vec<u8>> {
        let Some(key) = payload.blob_key() else { return Ok(payload.0.clone().into_bytes()) };
        Ok(self.ports.blobs.get(key).await?.with_context(|| format!("blob {key} is missing"))?)
    }

    pub(crate) async fn load<T: DeserializeOwned>(&self, payload: &Payload) -> Result<T> {
        Ok(serde_json::from_slice(&self.load_json(payload).await?)?)
    }

    pub(crate) async fn load_optional<T: DeserializeOwned>(
        &self,
        payload: Option<&Payload>,
    ) -> Result<Option<T>> {
        match payload {
            Some(payload) => self.load(payload).await.map(Some),
            None => Ok(None),
        }
    }

    /// Frees a payload that no row names. A failure wastes only space.
    pub(crate) async fn discard(&self, payload: &Payload) {
        if let Some(key) = payload.blob_key()
            && let Err(error) = self.ports.blobs.delete(key).await
        {
            tracing::warn!("could not delete blob {key}: {error:#}");
        }
    }
}
