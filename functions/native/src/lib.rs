//! Hosts the edge application on tokio and SQLite.
