//! Runs a command in isolation.
