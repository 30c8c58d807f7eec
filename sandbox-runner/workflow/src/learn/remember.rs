//! Stage 8: ask a human, then write what they kept.

use anyhow::{Result, bail};
use reflex_rules::memory::Memory;
use reflex_schema::{Evidence, Lesson, Phase, Proposal, one_line};

use super::{Conclusion, Proven, eval};
use crate::timeline::{Finding, Timeline, count};
use crate::{Workspace, Written};

pub(super) fn run(
    timeline: &Timeline,
    workspace: &Workspace,
    proven: Proven,
) -> Result<Conclusion> {
    if proven.lessons.is_empty() {
        timeline.skip_after(Phase::BaselineKept, "Already in force, so there is nothing to write");
        return Ok(Conclusion::Known(proven.known));
    }
    let memory = workspace.memory()?;
    let files = memory.plan(&fit(proven.lessons.clone(), &proven, &memory)?)?.diffs();
    let proposal = Proposal::Lessons { lessons: proven.lessons.clone(), files };
    let Some(decision) = timeline.host.ask(&proposal)? else {
        return Ok(Conclusion::Waiting(proposal));
    };
    let kept = decision.kept(&proven.lessons);
    if kept.is_empty() {
        timeline.skip_after(Phase::BaselineKept, "Not approved");
        return Ok(Conclusion::Rejected { known: proven.known });
    }
    timeline.run(Phase::Remember, || write(timeline, workspace, kept, &proven))
}

fn write(
    timeline: &Timeline,
    workspace: &Workspace,
    kept: Vec<Lesson>,
    proven: &Proven,
) -> Result<(Finding, Conclusion)> {
    // The memory may have moved on while the human was thinking.
    let memory = workspace.memory()?;
    let twins = kept.iter().filter_map(|lesson| memory.same_as(&lesson.rule));
    let twins: Vec<_> = twins.map(|rule| rule.id.clone()).collect();
    let lessons = fit(kept, proven, &memory)?;
    if lessons.is_empty() {
        let finding = Finding::not_run("Another change has brought these rules into force");
        return Ok((finding, Conclusion::Known(twins)));
    }
    for lesson in &lessons {
        if let Some(fault) = eval::schema_fault(lesson)? {
            bail!("the wording of {} cannot be stored ({fault})", lesson.rule.id);
        }
    }
    let plan = memory.plan(&lessons)?;
    let written = timeline.host.write(&plan, &commit_message(&lessons))?;

    let (place, branch, commit) = match &written {
        Written::WorkingTree => ("the working tree".to_owned(), None, None),
        Written::Commit(commit) => (format!("commit {commit:.8}"), None, Some(commit.clone())),
        Written::Branch(pushed) => {
            (pushed.branch.clone(), Some(pushed.branch.clone()), Some(pushed.commit.clone()))
        }
    };
    let paths = plan.edits().iter().map(|edit| edit.path.clone()).collect();
    let summary = format!("{} written to {place}", count(lessons.len(), "rule"));
    let rules = lessons.into_iter().map(|lesson| lesson.rule).collect();
    let finding = Finding::passed(summary, vec![Evidence::Memory { paths, branch, commit }]);
    Ok((finding, Conclusion::Learned { rules, written }))
}

/// The lessons that the memory still lacks. None may overwrite a rule that the proof never saw.
fn fit(lessons: Vec<Lesson>, proven: &Proven, memory: &Memory) -> Result<Vec<Lesson>> {
    let mut fitted = Vec::new();
    for lesson in lessons {
        let id = &lesson.rule.id;
        let holder = memory.rules().iter().find(|rule| &rule.id == id);
        let revised = proven.revised.iter().find(|rule| &rule.id == id);
        if holder != revised {
            if memory.same_as(&lesson.rule).is_some_and(|twin| twin.retired.is_none()) {
                continue;
            }
            bail!("rule {id} was written or changed during this proof. Prove the correction again");
        }
        fitted.push(lesson);
    }
    Ok(fitted)
}

fn commit_message(lessons: &[Lesson]) -> String {
    let subject = match lessons {
        [lesson] => format!("Learn rule {}", lesson.rule.id),
        _ => format!("Learn {} rules", lessons.len()),
    };
    let line = |lesson: &Lesson| format!("- {}\n", one_line(&lesson.rule.statement));
    format!("{subject}\n\n{}", lessons.iter().map(line).collect::<String>())
}
