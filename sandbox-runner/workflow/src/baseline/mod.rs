//! Whether a change keeps the repository's own tests passing.
