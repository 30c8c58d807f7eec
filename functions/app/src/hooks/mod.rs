//! Signed webhooks, through which an alert or a script starts a session from a template.

mod receive;
pub mod settings;
mod signature;
mod template;

pub use receive::receive;

/// The names of a webhook's secrets start with this and a slash.
fn secrets_of(id: &str) -> String {
    format!("hooks/{id}")
}

/// The current secret's name, and that of the one before.
fn secret_names(id: &str) -> [String; 2] {
    ["current", "previous"].map(|age| format!("{}/{age}", secrets_of(id)))
}
