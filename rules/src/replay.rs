use reflex_schema::{CaseResult, EvalCase, Expectation, Rule};

use crate::{Checker, Result};

/// Runs `rule` on each case, even if it is retired. Command checks are not run.
pub fn replay(rule: &Rule, cases: &[EvalCase]) -> Result<Vec<CaseResult>> {
    let checker = Checker::new(&[Rule { retired: None, ..rule.clone() }])?;
    let judge = |case: &EvalCase| {
        let fired = !checker.check_example(&case.example).is_empty();
        CaseResult { case: case.clone(), held: fired == (case.expect == Expectation::Violation) }
    };
    Ok(cases.iter().map(judge).collect())
}
