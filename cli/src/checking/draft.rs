//! `reflex rules add --draft`.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use reflex_agent::Settings;
use reflex_git::Repo;
use reflex_rules::memory::{Memory, Plan};
use reflex_rules::{Checker, Scan};
use reflex_schema::Rule;
use reflex_workflow::count;
use reflex_workflow::learn::model;

use super::rules;
use crate::terminal::printable;

pub(super) fn plan(
    out: &mut dyn Write,
    repo: &Repo,
    memory: &Memory,
    guidance: &Rule,
) -> Result<(Plan, String)> {
    let chosen = model::chosen(&Settings::load()?)?.context(
        "`--draft` needs a model. Choose one with REFLEX_MODEL, such as REFLEX_MODEL=openai",
    )?;
    writeln!(out, "{chosen} will see the statement and the names of files")?;
    out.flush()?;
    let draft = model::draft(&chosen, repo, guidance, &|_| {})?;
    writeln!(out, "{}", printable(format!("{}\n{}", draft.spent, draft.remark).trim_end()))?;
    let lesson = match draft.lesson {
        Ok(lesson) => lesson,
        Err(reason) => {
            bail!(
                "{}\nNothing was written. Without `--draft` it is added as guidance.",
                printable(&reason)
            )
        }
    };
    let rule = &lesson.rule;
    let twin = memory.same_as(rule).map(|known| &known.id);
    ensure!(twin.is_none(), "`{}` already has this check", twin.map_or("", |id| id));

    writeln!(out)?;
    rules::show(out, rule)?;
    let existing = Scan::everything(repo, None).run(&Checker::new(std::slice::from_ref(rule))?)?;
    let done = format!(
        "\nAdded `{}` (unproven). It is right on {}, and matches {} in existing code.",
        rule.id,
        count(lesson.eval.cases.len(), "case"),
        count(existing.violations.len(), "place")
    );
    Ok((memory.plan(std::slice::from_ref(&lesson))?, done))
}
