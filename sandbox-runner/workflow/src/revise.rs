//! The Revise session: a person rewords, narrows or retires a rule. Its checks stay as they were
//! proved, and its eval must still hold.

use anyhow::{Context, Result, ensure};
use reflex_rules::memory::{Memory, Plan};
use reflex_rules::{describe_scope, replay};
use reflex_schema::{
    Ending, Eval, Evidence, FORMAT_VERSION, Lesson, Phase, Proposal, Rule, RuleChange, SessionKind,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::host::read_checkpoint;
use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Workspace, Written};

/// The session's checkpoint.
#[derive(Serialize, Deserialize)]
struct Revision {
    was: Rule,
    lesson: Lesson,
}

pub fn run(
    host: &dyn Host,
    workspace: &Workspace,
    (rule, change): (&str, &RuleChange),
    checkpoint: Option<&Value>,
) -> Result<Ending> {
    let timeline = Timeline { host, kind: SessionKind::Revise };
    let memory = workspace.memory()?;
    let revision = match read_checkpoint::<Revision>(checkpoint)? {
        Some(revision) => revision,
        None => match timeline.run(Phase::Revise, || revise(&memory, rule, change))? {
            Ok(revision) => {
                host.checkpoint(serde_json::to_value(&revision)?)?;
                revision
            }
            Err(ending) => {
                timeline.skip_after(Phase::Revise, "There is nothing to write");
                return Ok(ending);
            }
        },
    };
    ensure!(
        memory.rule(rule).ok() == Some(&revision.was),
        "rule {rule} has changed since this was proposed. Make the change again"
    );

    let lessons = vec![revision.lesson];
    let files = plan(&memory, &lessons[0])?.diffs();
    let proposal = Proposal::Lessons { lessons: lessons.clone(), files };
    let Some(decision) = host.ask(&proposal)? else { return Ok(Ending::Waiting { proposal }) };
    let lesson = decision.kept(&lessons).pop().context("the change was not approved")?;
    timeline.run(Phase::Remember, || write(host, &memory, &lesson))
}

/// The revision, or else how the session ends.
fn revise(
    memory: &Memory,
    id: &str,
    change: &RuleChange,
) -> Result<(Finding, Result<Revision, Ending>)> {
    let was = memory.rule(id)?.clone();
    ensure!(was.retired.is_none(), "rule {id} is retired. To bring it back, edit its file");
    let rule = changed(was.clone(), change.clone());
    if rule == was {
        let summary = format!("Rule {id} already says this");
        return Ok((
            Finding::not_run(&summary),
            Err(Ending::Completed { summary, published: None }),
        ));
    }
    let none = || Eval { version: FORMAT_VERSION, rule: id.into(), cases: Vec::new(), test: None };
    let eval = memory.eval(id)?.unwrap_or_else(none);

    let results = replay(&rule, &eval.cases)?;
    let earlier = replay(&was, &eval.cases)?;
    let lost = results.iter().zip(&earlier).find(|(now, then)| then.held && !now.held);
    let lost = lost.map(|(result, _)| result.case.example.path.clone());
    let held = results.iter().filter(|result| result.held).count();
    let evidence = vec![
        Evidence::Statement {
            lesson: id.into(),
            statement: rule.statement.clone(),
            rationale: rule.rationale.clone(),
            scope: describe_scope(&rule),
        },
        Evidence::Cases { lesson: id.into(), results },
    ];
    if let Some(path) = lost {
        let summary = format!(
            "With this scope the rule fails its eval, on {path}. Leave that path as it was, or retire the rule"
        );
        return Ok((Finding::failed(&summary, evidence), Err(Ending::Refused { summary })));
    }
    let finding = match &rule.retired {
        Some(reason) => Finding::passed(format!("To be retired: {reason}"), Vec::new()),
        None => {
            Finding::passed(format!("The edited rule holds on {}", count(held, "case")), evidence)
        }
    };
    Ok((finding, Ok(Revision { was, lesson: Lesson { rule, eval } })))
}

fn changed(rule: Rule, change: RuleChange) -> Rule {
    match change {
        RuleChange::Retire { reason } => Rule { retired: Some(reason), ..rule },
        RuleChange::Edit { statement, rationale, level, scope } => Rule {
            statement: statement.unwrap_or(rule.statement),
            rationale: rationale.unwrap_or(rule.rationale),
            level: level.unwrap_or(rule.level),
            scope: scope.unwrap_or(rule.scope),
            ..rule
        },
    }
}

fn plan(memory: &Memory, Lesson { rule, eval }: &Lesson) -> Result<Plan> {
    Ok(match &rule.retired {
        Some(reason) => memory.plan_retirement(&rule.id, reason)?,
        // With no cases, the eval's file is left as it is.
        None => {
            let eval = Eval { cases: Vec::new(), ..eval.clone() };
            memory.plan(&[Lesson { rule: rule.clone(), eval }])?
        }
    })
}

fn write(host: &dyn Host, memory: &Memory, lesson: &Lesson) -> Result<(Finding, Ending)> {
    let (plan, Rule { id, statement, retired, .. }) = (plan(memory, lesson)?, &lesson.rule);
    let (message, summary) = match retired {
        Some(reason) => (format!("Retire rule {id}\n\n{reason}\n"), format!("Retired {id}")),
        None => (format!("Edit rule {id}\n\n{statement}\n"), format!("Edited {id}")),
    };
    let published = match host.write(&plan, &message)? {
        Written::Branch(published) => Some(published),
        Written::WorkingTree | Written::Commit(_) => None,
    };
    let evidence = Evidence::Memory {
        paths: plan.edits().iter().map(|edit| edit.path.clone()).collect(),
        branch: published.as_ref().map(|it| it.branch.clone()),
        commit: published.as_ref().map(|it| it.commit.clone()),
    };
    Ok((Finding::passed(&summary, vec![evidence]), Ending::Completed { summary, published }))
}
