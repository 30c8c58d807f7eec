//! Rule files, checking, learning from a diff and repository memory.

pub mod learn;
