//! What running Reflex for a team takes: logs, monitoring, retention and a host's limits.

pub mod logging;
pub mod meter;
pub mod monitoring;
mod prometheus;
pub mod retention;
pub mod tallies;
