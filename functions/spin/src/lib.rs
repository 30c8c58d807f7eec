//! Hosts the edge application on Spin.
