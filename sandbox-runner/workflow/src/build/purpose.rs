//! What another kind of session adds, when it goes through Build's phases.

use anyhow::Result;
use reflex_schema::{CheckResult, SessionKind};

use crate::baseline::Verify;

#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub kind: SessionKind,
    /// For the planner and the implementer.
    pub brief: &'static str,
    /// The heading under which the description gives the plan, if it does.
    pub plan_heading: Option<&'static str>,
    /// One more check, which runs after Verify's own.
    pub check: Option<fn(&Verify) -> Result<CheckResult>>,
}

impl Purpose {
    pub const ANY_CHANGE: Self =
        Self { kind: SessionKind::Build, brief: "", plan_heading: None, check: None };
}
