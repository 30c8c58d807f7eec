//! Source files as the learner reads them: trees, the roles of their nodes, names and imports.

mod imports;
mod names;
mod print;
mod roles;
mod tree;

pub(super) use imports::Import;
pub(super) use names::{Binding, words_in};
pub(super) use print::{excerpts, print};
pub(super) use roles::JUMPS;
pub(super) use tree::{Code, Comment, Node};
