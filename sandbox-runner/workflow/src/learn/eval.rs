//! Stage 3: give each lesson its regression eval, and hold both to their schema.

use std::sync::LazyLock;

use anyhow::Result;
use jsonschema::Validator;
use reflex_rules::{Checker, checks_yaml, learn};
use reflex_schema::{Check, Evidence, Expectation, Lesson};

use super::trial::{Trial, Trials, Verdict};
use crate::timeline::{Finding, count};

static LESSON: LazyLock<Validator> = LazyLock::new(|| {
    let schema = schemars::schema_for!(Lesson);
    jsonschema::validator_for(schema.as_value()).expect("a generated schema is valid")
});

/// Compiles the schema, which a spare core can do during the earlier stages.
pub(super) fn prepare() {
    LazyLock::force(&LESSON);
}

pub(super) fn run(trials: &mut Trials) -> Result<Finding> {
    trials.sift(write, |trials| {
        let assertions: usize = trials.iter().map(|trial| trial.rule.checks.len()).sum();
        let cases: usize = trials.iter().map(|trial| trial.cases.len()).sum();
        format!("{} and {}", count(assertions, "assertion"), count(cases, "case"))
    })
}

fn write(trial: &mut Trial, evidence: &mut Vec<Evidence>) -> Result<Verdict> {
    if let Some(objection) = &trial.objection {
        return Ok(Verdict::Refused(objection.clone()));
    }
    if trial.rule.checks.is_empty() {
        return Ok(Verdict::Refused("It has no check, so there is nothing to prove".to_owned()));
    }
    if let Err(error) = Checker::new(std::slice::from_ref(&trial.rule)) {
        return Ok(Verdict::Refused(error.to_string()));
    }
    for case in learn::cases(&trial.rule) {
        if !trial.cases.iter().any(|kept| kept.example == case.example) {
            trial.cases.push(case);
        }
    }
    if let Some(fault) = schema_fault(&trial.lesson())? {
        return Ok(Verdict::Refused(fault));
    }
    let has = |expect| trial.cases.iter().any(|case| case.expect == expect);
    let only_commands =
        trial.rule.checks.iter().all(|check| matches!(check, Check::Command { .. }));
    if !(only_commands || has(Expectation::Violation) && has(Expectation::Clean)) {
        return Ok(Verdict::Refused("It needs a bad example and a good one".to_owned()));
    }
    evidence.push(Evidence::Assertions {
        lesson: trial.rule.id.clone(),
        yaml: checks_yaml(&trial.rule),
        examples: trial.rule.examples.clone(),
        test: trial.test.clone(),
    });
    Ok(Verdict::Holds)
}

pub(super) fn schema_fault(lesson: &Lesson) -> Result<Option<String>> {
    let lesson = serde_json::to_value(lesson)?;
    let fault = LESSON.validate(&lesson).err();
    Ok(fault.map(|fault| format!("{}: {}", fault.instance_path(), fault.masked())))
}
