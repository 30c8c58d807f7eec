//! Skipping.
