//! Stage 7 and Verify on small real projects, with the real sandbox and the real test runners.

mod cargo;
mod config;
mod configured;
mod go;
mod live;
mod node;
mod pytest;
mod support;
mod verify;
