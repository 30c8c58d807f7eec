//! Session kinds, the proof and the job loop.

pub mod baseline;
pub mod config;
