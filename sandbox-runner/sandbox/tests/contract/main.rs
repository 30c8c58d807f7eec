//! What every back end must do. `REFLEX_SANDBOX` chooses the one under test.
//!
//! Each denial has a control that succeeds. The tests aim only at their own files and servers.

mod commands;
mod isolation;
mod limits;
mod network;
mod patches;
mod services;
mod set_up;
mod settings;
mod support;
