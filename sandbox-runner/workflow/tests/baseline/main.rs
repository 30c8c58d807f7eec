//! Stage 7 on small real projects, with the real sandbox and the real test runners.

mod cargo;
mod config;
mod configured;
mod go;
mod node;
mod pytest;
mod support;
