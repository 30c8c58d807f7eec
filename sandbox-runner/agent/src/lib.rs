//! Model providers and the tool loop. Start at [`Agent`].
//!
//! Every call blocks, so none may be made from an async task.

mod agent;
mod budget;
mod conversation;
mod error;
mod harness;
mod image;
mod model;
mod protocol;
mod relay;
mod repetition;
mod settings;
mod shape;
mod supervisor;
mod text;
mod tool;
mod transport;

pub use agent::{Agent, Work};
pub use budget::{Budget, Limit, Price, Spent, Usage};
pub use conversation::{Conversation, Entry, Reply, ToolCall, Turn};
pub use error::{Error, Failure, Result};
pub use harness::Harness;
pub use image::image;
pub use model::Model;
pub use reflex_schema::{Image, Message};
pub use relay::{News, Relay};
pub use settings::Settings;
pub use supervisor::{Activity, Halt, Supervisor, Unsupervised};
pub use text::one_line;
pub use tool::{Tool, ToolOutput, ToolSpec, tool};
pub use transport::http_client;
