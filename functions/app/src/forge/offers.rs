//! The lessons that are on offer in a repository's rolling pull request, and those that were.

use std::fmt::{self, Write};

use reflex_schema::{
    Evidence, Example, LESSONS_PREFIX, Lesson, LessonBranch, Phase, PullHead, Rule, one_line,
};
use serde::Deserialize;

use super::lessons;
use super::markup::{place, quoted};
use crate::db::{decode, list, only, sql};
use crate::ports::Statement;
use crate::rules::{self, Approval};
use crate::sessions::log;
use crate::{App, Result, text};

/// How many of the latest rules that people have ruled on are kept from being offered again.
const MAX_SETTLED: u32 = 1000;
const MAX_EXAMPLE_CHARS: usize = 600;
const MAX_RATIONALE_CHARS: usize = 1000;

impl App {
    /// Each pull request has a branch of its own, so that nothing is built on one that has ended.
    /// The id's end keeps the name from those of an earlier server.
    pub(crate) async fn lesson_branch(
        &self,
        repository: &str,
        with_settled: bool,
    ) -> Result<LessonBranch> {
        #[derive(Deserialize)]
        struct Ended {
            count: u32,
        }
        #[derive(Deserialize)]
        struct Settled {
            rule: Rule,
        }

        let ended = "SELECT count(ended_at) AS count FROM lesson_pulls WHERE repository_id = ?1";
        let settled = sql!(
            r#"SELECT rule AS "rule:json" FROM offers WHERE repository_id = ?1 AND state = 'settled'
               ORDER BY number DESC LIMIT ?2"#,
            repository,
            if with_settled { MAX_SETTLED } else { 0 },
        );
        let [ended, settled] = self.each([sql!(ended, repository), settled]).await?;
        let tag = &repository[repository.len().saturating_sub(4)..];
        Ok(LessonBranch {
            name: format!("{LESSONS_PREFIX}{}-{tag}", only::<Ended>(ended)?.count + 1),
            settled: decode::<Settled>(settled)?.into_iter().map(|it| it.rule).collect(),
        })
    }
}

/// Records lessons that have been pushed to a lesson branch. It must come before they are indexed.
pub async fn offer(
    app: &App,
    approval: &Approval<'_>,
    lessons: &[Lesson],
    source: Option<&PullHead>,
) -> Result<Vec<Statement>> {
    let (Approval { workspace, repository, session, .. }, branch) =
        (approval, &approval.published.branch);
    if !branch.starts_with(LESSONS_PREFIX) {
        return Ok(Vec::new());
    }
    let reports = log::reports(app, session).await?;
    let elsewhere = reports.iter().rfind(|report| report.phase == Phase::HoldsElsewhere);
    let elsewhere = elsewhere.map_or(&[][..], |report| &report.evidence);
    let open = "INSERT OR IGNORE INTO lesson_pulls (workspace_id, repository_id, branch) VALUES (?1, ?2, ?3)";
    let mut statements = vec![sql!(open, workspace, repository, branch)];
    for Lesson { rule, .. } in lessons {
        let mut account = String::new();
        _ = render(&mut account, rule, elsewhere, source, app.session_link(session));
        let known_by = Rule::new(&*rule.id, &*rule.statement, rule.checks.clone());
        statements.push(rules::keep_in_force(repository, &rule.id));
        statements.push(sql!(
            "INSERT OR REPLACE INTO offers
                 (workspace_id, repository_id, branch, rule_id, session_id, rule, account)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            workspace,
            repository,
            branch,
            rule.id,
            session,
            list(&known_by),
            account,
        ));
    }
    statements.push(lessons::look(workspace, repository, app.now()));
    Ok(statements)
}

fn render(
    out: &mut String,
    rule: &Rule,
    elsewhere: &[Evidence],
    source: Option<&PullHead>,
    link: Option<String>,
) -> fmt::Result {
    let retiring = if rule.retired.is_some() { "Retire: " } else { "" };
    writeln!(out, "### {retiring}{}\n", one_line(&rule.statement))?;
    let why = rule.retired.as_ref().unwrap_or(&rule.rationale);
    writeln!(out, "{}", quoted(&text::shorten(why, MAX_RATIONALE_CHARS)))?;
    // A line that starts with a sign cannot end the fence.
    let signed = |sign, examples: &[Example]| -> String {
        let code = text::shorten(examples.first().map_or("", |it| &it.code), MAX_EXAMPLE_CHARS);
        code.split(['\n', '\r'])
            .filter(|it| !it.is_empty())
            .map(|line| format!("{sign} {line}\n"))
            .collect()
    };
    let change = signed('-', &rule.examples.bad) + &signed('+', &rule.examples.good);
    if !change.is_empty() {
        writeln!(out, "```diff\n{change}```\n")?;
    }
    if let Some(proof) = rule.proof.as_ref().filter(|_| rule.retired.is_none()) {
        let places = if proof.corrected == 1 { "place" } else { "places" };
        writeln!(
            out,
            "- Fires at {} corrected {places}, and not on the correction",
            proof.corrected
        )?;
        writeln!(out, "- Right on {} variants and look-alikes", proof.cases)?;
        for evidence in elsewhere {
            if let Evidence::Matches { lesson, matches, total: total @ 1.. } = evidence
                && *lesson == rule.id
            {
                let first = matches.iter().take(3).map(|it| place(&it.path, it.start_line));
                let first = first.collect::<Vec<_>>().join(", ");
                writeln!(
                    out,
                    "- Matches in existing code, which do not block: {total}, such as {first}"
                )?;
            }
        }
        writeln!(out, "- Tests: {}\n", text::shorten(&one_line(&proof.baseline), 300))?;
    }
    write!(out, "`{}` · ", rule.id)?;
    match source {
        Some(pull) => write!(out, "Learned from #{}", pull.number)?,
        None => write!(out, "Approved in Reflex")?,
    }
    link.map_or(Ok(()), |link| write!(out, " · [Evidence]({link})"))
}
