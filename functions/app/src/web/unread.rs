//! The part of a request's body that its handler left. A client that is answered while it still
//! sends sees a broken connection, not the error, so the rest is read first.

use std::sync::{Arc, Mutex};

use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::Request;
use futures_util::stream::{self, Fuse};
use futures_util::{Stream, StreamExt};

/// Past this, the client is cut off after all.
const MAX_DISCARDED_BYTES: usize = 32 << 20;

pub struct Unread(Arc<Mutex<Fuse<BodyDataStream>>>);

impl Unread {
    /// The request keeps its body, and shares its place in it with the result.
    pub fn of(request: &mut Request) -> Self {
        let chunks = std::mem::take(request.body_mut()).into_data_stream().fuse();
        let unread = Self(Arc::new(Mutex::new(chunks)));
        *request.body_mut() = Body::from_stream(unread.chunks());
        unread
    }

    pub async fn discard(self) {
        let (mut chunks, mut size) = (self.chunks(), 0);
        while size <= MAX_DISCARDED_BYTES
            && let Some(Ok(chunk)) = chunks.next().await
        {
            size += chunk.len();
        }
    }

    fn chunks(&self) -> impl Stream<Item = Result<Bytes, axum::Error>> + use<> {
        let shared = self.0.clone();
        stream::poll_fn(move |context| {
            shared.lock().expect("a panic ends the whole request").poll_next_unpin(context)
        })
    }
}
