//! Coverage: a Build whose change is the end-to-end tests that a repository lacks.

use anyhow::Result;
use reflex_schema::{Ending, SessionKind};
use serde_json::Value;

use crate::Host;
use crate::build::{self, Purpose, Request};

const PURPOSE: Purpose = Purpose {
    kind: SessionKind::Coverage,
    brief: include_str!("prompts/coverage.md"),
    plan_heading: Some("Test plan"),
    check: Some(|verify| verify.repeat_new_tests()),
};

pub fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    build::run_for(PURPOSE, host, request, checkpoint)
}
