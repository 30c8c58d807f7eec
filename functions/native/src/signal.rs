//! The wake-up signal, within one process.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use async_trait::async_trait;
use reflex_app::ports::{Mark, Signal};
use tokio::sync::watch;

/// Topics share a fixed set of channels, so memory does not grow with sessions. Sharing costs a
/// spurious wake-up now and then.
pub struct Channels {
    channels: [watch::Sender<Mark>; 256],
    hasher: RandomState,
}

impl Channels {
    pub fn new() -> Self {
        let channels = std::array::from_fn(|_| watch::Sender::new(0));
        Self { channels, hasher: RandomState::new() }
    }

    fn channel(&self, topic: &str) -> &watch::Sender<Mark> {
        &self.channels[self.hasher.hash_one(topic) as usize % self.channels.len()]
    }
}

#[async_trait]
impl Signal for Channels {
    async fn notify(&self, topic: &str) {
        self.channel(topic).send_modify(|mark| *mark += 1);
    }

    async fn wait(&self, topic: &str, seen: Option<Mark>, timeout: Duration) -> Mark {
        let mut marks = self.channel(topic).subscribe();
        drop(tokio::time::timeout(timeout, marks.wait_for(|&mark| Some(mark) != seen)).await);
        *marks.borrow()
    }
}
