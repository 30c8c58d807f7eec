//! Sessions that start by the clock.

mod run;
mod settings;
pub mod templates;
mod timetable;

pub use run::{ask_for_due, began_with_records, run};
pub use settings::{create, list, remove, run_now, update};
