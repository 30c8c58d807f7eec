//! The wake-up signal: a Durable Object for each topic, holding one number in memory.

use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::select;
use reflex_app::ports::{Mark, Signal};
use serde::Deserialize;
use tokio::sync::watch;
use worker::send::{SendFuture, SendWrapper};
use worker::{
    Date, Delay, DurableObject, Env, ObjectNamespace, Request, Response, Result, State,
    console_warn, durable_object,
};

/// How often a reader looks for itself while the object cannot be reached.
const POLL: Duration = Duration::from_secs(1);

pub struct Topics(pub SendWrapper<ObjectNamespace>);

impl Topics {
    async fn call(&self, topic: &str, path: &str) -> Result<Mark> {
        let object = self.0.id_from_name(topic)?.get_stub()?;
        object.fetch_with_str(&format!("https://topic.invalid{path}")).await?.json().await
    }
}

#[async_trait]
impl Signal for Topics {
    async fn notify(&self, topic: &str) {
        if let Err(error) = SendFuture::new(self.call(topic, "/notify")).await {
            console_warn!("could not notify {topic}: {error}");
        }
    }

    async fn wait(&self, topic: &str, seen: Option<Mark>, timeout: Duration) -> Mark {
        // An object's mark starts at the time, so it is never 0.
        let seen = seen.unwrap_or(0);
        let path = format!("/wait?seen={seen}&millis={}", timeout.as_millis());
        SendFuture::new(async {
            match self.call(topic, &path).await {
                Ok(mark) => mark,
                Err(error) => {
                    console_warn!("could not wait on {topic}: {error}");
                    Delay::from(timeout.min(POLL)).await;
                    seen
                }
            }
        })
        .await
    }
}

#[durable_object(fetch)]
pub struct Topic {
    mark: watch::Sender<Mark>,
}

#[derive(Deserialize)]
struct Wait {
    seen: Mark,
    millis: u64,
}

impl DurableObject for Topic {
    /// An object that was evicted comes back with a new mark, so its readers look again.
    fn new(_: State, _: Env) -> Self {
        Self { mark: watch::Sender::new(Date::now().as_millis() * 1000) }
    }

    async fn fetch(&self, request: Request) -> Result<Response> {
        if request.path() == "/notify" {
            self.mark.send_modify(|mark| *mark += 1);
        } else {
            let Wait { seen, millis } = request.query()?;
            let mut marks = self.mark.subscribe();
            let moved = pin!(marks.wait_for(|&mark| mark != seen));
            select(moved, Delay::from(Duration::from_millis(millis))).await;
        }
        Response::from_json(&*self.mark.borrow())
    }
}
