//! A module for each service.

mod adf;
pub mod amplitude;
mod atlassian;
pub mod confluence;
pub mod datadog;
pub mod figma;
pub mod folder;
pub mod jira;
pub mod mcp;
mod time;
