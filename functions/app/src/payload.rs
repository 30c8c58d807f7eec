//! JSON of any size, kept in its row when small and in the blob store when not.

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{App, DAY_MS, Result};

/// Far below D1's 2 MB a row, so that a page of rows stays small too.
const INLINE_BYTES: usize = 32 << 10;

/// Every payload column. Each has a partial index of the rows that name a blob.
const COLUMNS: [(&str, &str); 9] = [
    ("sessions", "task"),
    ("sessions", "checkpoint"),
    ("sessions", "proposal"),
    ("sessions", "report"),
    ("events", "body"),
    ("jobs", "decision"),
    ("rules", "lesson"),
    ("replaced_rules", "lesson"),
    ("rollouts", "lesson"),
];
/// Far longer than any request takes between writing a blob and writing its row.
const FIRST_CHECK_MS: i64 = 60 * 60 * 1000;
const RECHECK_MS: i64 = 7 * DAY_MS;
const CHECKS_PER_TICK: u32 = 200;

/// The column's text: JSON, or `blob:KEY`.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Payload(String);

impl Payload {
    /// For a value that is known to be small.
    pub fn inline(value: &impl Serialize) -> Result<Self> {
        Ok(Self(serde_json::to_string(value)?))
    }

    pub fn from_column(text: &str) -> Self {
        Self(text.into())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    fn blob_key(&self) -> Option<&str> {
        self.0.strip_prefix("blob:")
    }
}

impl App {
    /// Call it before writing the row, so that no row ever names a missing blob.
    pub(crate) async fn store(&self, workspace: &str, value: &impl Serialize) -> Result<Payload> {
        Ok(self.store_all(workspace, &[value]).await?.remove(0))
    }

    pub(crate) async fn store_all(
        &self,
        workspace: &str,
        values: &[impl Serialize],
    ) -> Result<Vec<Payload>> {
        let mut payloads = values.iter().map(Payload::inline).collect::<Result<Vec<_>>>()?;
        let mut blobs = Vec::new();
        for payload in payloads.iter_mut().filter(|payload| payload.size() > INLINE_BYTES) {
            let key = format!("{workspace}/{}", self.new_id("payload"));
            let json = std::mem::replace(&mut payload.0, format!("blob:{key}"));
            blobs.push((key, json));
        }
        if !blobs.is_empty() {
            let keys: Vec<_> = blobs.iter().map(|(key, _)| key).collect();
            let record = sql!(
                "INSERT INTO blobs SELECT 'blob:' || value, ?2 FROM json_each(?1)",
                list(&keys),
                self.now() + FIRST_CHECK_MS,
            );
            self.batch(vec![record]).await?;
        }
        for (key, json) in blobs {
            self.ports.blobs.put(&key, json.into_bytes()).await?;
        }
        Ok(payloads)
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

    /// Frees a payload that no row names, without waiting for [`Self::collect_blobs`].
    pub(crate) async fn discard(&self, payload: &Payload) {
        if let Some(key) = payload.blob_key()
            && let Err(error) = self.ports.blobs.delete(key).await
        {
            tracing::warn!("could not delete blob {key}: {error:#}");
        }
    }

    /// Deletes the blobs that a refused write, a crash or a replaced row has left behind.
    pub(crate) async fn collect_blobs(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Due {
            payload: Payload,
            named: bool,
        }

        let named = COLUMNS.map(|(table, column)| {
            format!(
                "EXISTS (SELECT 1 FROM {table} WHERE {column} GLOB 'blob:*' AND {column} = payload)"
            )
        });
        let query = format!(
            "SELECT payload, {} AS \"named:bool\" FROM blobs WHERE check_at <= ?1 LIMIT ?2",
            named.join(" OR ")
        );
        let (mut kept, mut deleted) = (Vec::new(), Vec::new());
        for Due { payload, named } in self.all(sql!(query, self.now(), CHECKS_PER_TICK)).await? {
            match payload.blob_key() {
                Some(key) if !named => {
                    self.ports.blobs.delete(key).await?;
                    deleted.push(payload);
                }
                _ => kept.push(payload),
            }
        }
        if kept.len() + deleted.len() > 0 {
            let among = "WHERE payload IN (SELECT value FROM json_each(?1))";
            let next = self.now() + RECHECK_MS;
            self.batch(vec![
                sql!(format!("UPDATE blobs SET check_at = ?2 {among}"), list(&kept), next),
                sql!(format!("DELETE FROM blobs {among}"), list(&deleted)),
            ])
            .await?;
        }
        Ok(())
    }
}

/// Has the blobs of a workspace checked at the next tick.
pub fn check_soon(workspace: &str) -> Statement {
    // `0` follows `/`, so this is a range of the primary key.
    sql!(
        "UPDATE blobs SET check_at = 0
         WHERE payload > 'blob:' || ?1 || '/' AND payload < 'blob:' || ?1 || '0'",
        workspace,
    )
}

#[cfg(test)]
mod tests {
    use super::COLUMNS;

    /// The blobs of a column that is missing there would be deleted.
    #[test]
    fn the_collector_knows_every_payload_column() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations"));
        let sql =
            folder.unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        let sql: String = sql.collect();
        assert_eq!(sql.matches("-- payload").count(), COLUMNS.len());
        for (table, column) in COLUMNS {
            assert!(sql.contains(&format!("ON {table} ({column}) WHERE {column} GLOB 'blob:*'")));
        }
    }
}
