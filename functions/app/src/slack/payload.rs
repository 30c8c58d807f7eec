//! The parts of Slack's objects that Reflex reads.

use reflex_schema::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// As an event has it, and as a thread's history does.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    /// Its id within the channel, and its time in seconds.
    pub ts: String,
    pub thread_ts: Option<String>,
    pub subtype: Option<String>,
    pub user: Option<String>,
    pub bot_id: Option<String>,
    pub text: String,
    pub edited: Option<Edit>,
    pub files: Vec<File>,
    pub attachments: Value,
    pub blocks: Value,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    pub ts: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub name: Option<String>,
    pub mimetype: String,
    pub size: usize,
    pub url_private: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Channel {
    pub id: String,
    pub name: String,
    is_member: bool,
    is_im: bool,
    is_ext_shared: bool,
    is_pending_ext_shared: bool,
}

impl Message {
    /// Who wrote it, if it is a person's own words, as they first wrote them.
    pub fn author(&self) -> Option<&str> {
        let is_said =
            matches!(self.subtype.as_deref(), None | Some("file_share" | "thread_broadcast"));
        self.user.as_deref().filter(|_| is_said && self.bot_id.is_none() && self.edited.is_none())
    }

    /// The `ts` of the thread that it is in, or would open.
    pub fn root(&self) -> &str {
        self.thread_ts.as_deref().unwrap_or(&self.ts)
    }

    pub fn is_reply(&self) -> bool {
        self.root() != self.ts
    }
}

impl Channel {
    pub fn has_reflex(&self) -> bool {
        self.is_member || self.is_im
    }

    /// Whether people of another organization read it, or are about to.
    pub fn is_external(&self) -> bool {
        self.is_ext_shared || self.is_pending_ext_shared
    }
}

/// The time of a `ts`.
pub fn time(ts: &str) -> Timestamp {
    (ts.parse::<f64>().unwrap_or_default() * 1000.0) as Timestamp
}
