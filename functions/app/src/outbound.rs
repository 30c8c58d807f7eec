//! Requests to other services, within limits of time and size.

use std::pin::pin;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use http::{HeaderMap, HeaderValue, Request, Response, header};

use crate::{App, Error, Result};

const TIMEOUT_MS: i64 = 15_000;
const MAX_BYTES: usize = 8 << 20;
/// Of a body of which only the end is kept.
const MAX_SKIMMED_BYTES: usize = 64 << 20;
const USER_AGENT: &str = concat!("reflex/", env!("CARGO_PKG_VERSION"));

impl App {
    /// Any status is an answer. A redirect is not followed, so credentials go to one host only.
    pub(crate) async fn fetch(&self, request: Request<Bytes>) -> Result<Response<Vec<u8>>> {
        self.fetch_up_to(request, MAX_BYTES, MAX_BYTES).await
    }

    /// As [`Self::fetch`], but it keeps only the last `bytes` of the body.
    pub(crate) async fn fetch_end(
        &self,
        request: Request<Bytes>,
        bytes: usize,
    ) -> Result<Response<Vec<u8>>> {
        self.fetch_up_to(request, MAX_SKIMMED_BYTES, bytes).await
    }

    async fn fetch_up_to(
        &self,
        mut request: Request<Bytes>,
        limit: usize,
        keep: usize,
    ) -> Result<Response<Vec<u8>>> {
        request.headers_mut().insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        // The rest of a URL can be a credential.
        let host = request.uri().host().unwrap_or_default().to_owned();
        let failed = |why: String| Error::Upstream(format!("The request to {host} failed: {why}."));
        let exchange = async {
            let response = self.ports.http.send(request).await;
            let (head, body) = response.map_err(|why| failed(format!("{why:#}")))?.into_parts();
            let (mut chunks, mut kept, mut size) = (body.into_data_stream(), Vec::new(), 0);
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.map_err(|_| failed("its answer was cut off".into()))?;
                size += chunk.len();
                if size > limit {
                    return Err(failed(format!("its answer is over {} MiB", limit >> 20)));
                }
                kept.extend_from_slice(&chunk);
                if kept.len() > 2 * keep {
                    kept.drain(..kept.len() - keep);
                }
            }
            kept.drain(..kept.len().saturating_sub(keep));
            Ok(Response::from_parts(head, kept))
        };
        self.within(TIMEOUT_MS, exchange).await
    }

    pub(crate) async fn within<T>(
        &self,
        millis: i64,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = self.ports.system.sleep(Duration::from_millis(millis.unsigned_abs()));
        match select(pin!(work), limit).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => {
                Err(Error::Upstream(format!("No answer came within {} seconds.", millis / 1000)))
            }
        }
    }
}

/// A header that holds a whole number, such as `Retry-After`.
pub fn number(headers: &HeaderMap, name: &str) -> Option<i64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}
