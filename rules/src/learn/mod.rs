//! Learning rules from a correction, by comparing syntax trees.
