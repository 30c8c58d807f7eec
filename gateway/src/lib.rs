//! Live previews of untrusted code.
//!
//! A runner dials out and keeps a [`tunnel`] open. The [`Gateway`] lets a browser through it with a
//! pass that the server has signed and still stands by. It keeps nothing but open connections.

mod serve;
pub mod tunnel;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use serve::Gateway;

/// No code here leaves a value half changed, so a panic elsewhere poisons nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
