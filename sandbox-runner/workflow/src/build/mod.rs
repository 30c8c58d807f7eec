//! The Build session: from a request to a verified branch.
#![allow(dead_code)]

pub(crate) mod bench;
pub(crate) mod reporter;
