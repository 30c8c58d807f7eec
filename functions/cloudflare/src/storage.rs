//! D1, R2 and static assets.

use anyhow::Result;
use async_trait::async_trait;
use axum::body::{Body, Bytes, to_bytes};
use reflex_app::ports::{Assets, Blobs, Param, Row, Sql, Statement};
use wasm_bindgen::JsValue;
use worker::send::{SendFuture, SendWrapper};
use worker::{Bucket, D1Database, Fetcher};

pub struct D1(pub D1Database);

#[async_trait]
impl Sql for D1 {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        SendFuture::new(async {
            let prepared = statements.into_iter().map(|Statement { sql, params }| {
                self.0.prepare(sql).bind(&params.iter().map(bind).collect::<Vec<_>>())
            });
            let results = self.0.batch(prepared.collect::<worker::Result<_>>()?).await?;
            results.iter().map(|result| Ok(result.results()?)).collect()
        })
        .await
    }
}

fn bind(param: &Param) -> JsValue {
    match param {
        Param::Null => JsValue::NULL,
        // D1 takes no BigInt, and the crate's own integer type is too narrow for a timestamp.
        Param::Integer(integer) => JsValue::from_f64(*integer as f64),
        Param::Text(text) => JsValue::from_str(text),
    }
}

pub struct R2(pub SendWrapper<Bucket>);

#[async_trait]
impl Blobs for R2 {
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        SendFuture::new(self.0.put(key, value).execute()).await?;
        Ok(())
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        SendFuture::new(async {
            let object = self.0.get(key).execute().await?;
            let Some(body) = object.as_ref().and_then(|object| object.body()) else {
                return Ok(None);
            };
            Ok(Some(body.bytes().await?))
        })
        .await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        Ok(SendFuture::new(self.0.delete(key)).await?)
    }
}

pub struct StaticAssets(pub SendWrapper<Fetcher>);

#[async_trait]
impl Assets for StaticAssets {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        // The binding looks only at the path.
        let url = format!("https://assets.invalid{path}");
        let response = SendFuture::new(self.0.fetch(url, None)).await?;
        if !response.status().is_success() {
            return Ok(None);
        }
        Ok(Some(to_bytes(Body::new(response.into_body()), usize::MAX).await?))
    }
}
