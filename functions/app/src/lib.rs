//! The edge application, the same on every host.
