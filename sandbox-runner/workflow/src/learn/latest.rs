//! Finding the correction that a person means when they name none.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use reflex_git::{Oid, Repo, TreeChange};
use reflex_rules::learn::{Candidate, learn, states_convention};
use reflex_rules::memory::{Memory, RULES_DIR};
use reflex_schema::FileChange;

use super::pair::tree_or_empty;
use super::{Declined, Pair, Request, Side, Subject};
use crate::turns::journal::{self, State, Turn};
use crate::turns::wiring::can_teach;
use crate::{Workspace, count};

/// A step that changes more of the agent's files is a piece of work, not a correction.
const MAX_FILES: usize = 200;

impl Request {
    /// What a person means when they name some of the versions, or none. Only what they
    /// did not name or write gives way to `declined`.
    pub fn choose(
        workspace: &Workspace,
        [base, before, after]: [Option<&str>; 3],
        subject: Subject,
        declined: Declined,
    ) -> Result<Self> {
        let repo = &workspace.repo;
        if before.or(after).is_some() {
            return Ok(Self { subject, ..Self::new(Pair::choose(repo, base, before, after)?) });
        }
        let declined =
            if matches!(subject, Subject::Correction) { declined } else { Declined::default() };
        let mut request = Self::latest(workspace, subject, &declined)?;
        if let Some(base) = base {
            request.pair.base = repo.tree(base)?;
        }
        Ok(Self { declined, ..request })
    }

    /// The latest correction of an agent's recorded turns. Failing that, the last snapshot of
    /// this branch, or HEAD, against the working tree.
    fn latest(workspace: &Workspace, subject: Subject, declined: &Declined) -> Result<Self> {
        let repo = &workspace.repo;
        let now = State::of(&repo.capture()?);
        let snapshot = repo.snapshots(1)?.pop().filter(|last| last.branch == now.branch);
        let mut turns = journal::read(repo);
        // A branch that was made since still holds the work of the one it left.
        let mut is_in_history = HashMap::new();
        turns.retain(|turn| {
            latest_state(turn).is_some_and(|at| {
                at.branch == now.branch
                    || *is_in_history.entry(at.head.clone()).or_insert_with(|| {
                        let heads = at.head.as_ref().zip(now.head.as_ref());
                        let shared =
                            heads.and_then(|(then, now)| repo.merge_base(then, now).ok()?);
                        shared == at.head
                    })
            })
        });
        let mut states = turns.iter().flat_map(|turn| turn.start.iter().chain(&turn.end));
        // One that no hook took is the person's own word on which version is the agent's.
        let taken_by_hook =
            snapshot.as_ref().is_none_or(|last| states.any(|at| at.tree == last.tree));
        if taken_by_hook && !turns.is_empty() {
            let steps = steps(repo, &turns, &now)?;
            let memory = matches!(subject, Subject::Correction).then(|| workspace.memory());
            if let Some(step) = choose(repo, &steps, memory.transpose()?.as_ref(), declined)? {
                return step.request(repo, &now, subject);
            }
        }
        let after = Side::uncommitted("the working tree", now.tree);
        let pair = match snapshot {
            Some(last) => Pair {
                base: tree_or_empty(repo, last.head.as_ref().map(Oid::as_str))?,
                before: Side::uncommitted(format!("the snapshot of {}", last.age), last.tree),
                after,
            },
            None if now.head.is_none() => bail!(
                "this repository has no commit or snapshot to compare with. Run `reflex snapshot` \
                 on the agent's version, correct it, then run `reflex learn`"
            ),
            None => Pair::committed(repo, "HEAD", after)?,
        };
        Ok(Self { subject, ..Self::new(pair) })
    }
}

fn latest_state(turn: &Turn) -> Option<&State> {
    turn.end.as_ref().or(turn.start.as_ref())
}

/// One of an agent's turns, or what the person did between two.
struct Step<'a> {
    before: &'a State,
    after: &'a State,
    /// `None` for the person's own edit.
    turn: Option<&'a Turn>,
    /// The changes that may correct the agent.
    changes: Vec<TreeChange>,
    /// Whether any of them is to a file that an earlier turn wrote.
    touches_earlier_work: bool,
    /// The commit on which the agent did that work.
    base: Option<&'a Oid>,
    changes_rules: bool,
}

/// Every step that changed something, oldest first.
fn steps<'a>(repo: &Repo, turns: &'a [Turn], now: &'a State) -> Result<Vec<Step<'a>>> {
    let mut spans = Vec::new();
    for (position, turn) in turns.iter().enumerate() {
        let earlier_end = position.checked_sub(1).and_then(|earlier| turns[earlier].end.as_ref());
        let start = turn.start.as_ref().or(earlier_end).or(turn.origin.as_ref());
        let next = turns.get(position + 1).map_or(Some(now), |next| next.start.as_ref());
        spans.extend(start.zip(turn.end.as_ref().or(next)).map(|span| (span, Some(turn))));
        spans.extend(turn.end.as_ref().zip(next).map(|span| (span, None)));
    }
    let mut written_on: HashMap<String, Option<&Oid>> = HashMap::new();
    let mut steps = Vec::new();
    for ((before, after), turn) in spans.into_iter().filter(|((a, b), _)| a.tree != b.tree) {
        let mut changes = match repo.changes(&before.tree, &after.tree) {
            Ok(changes) => changes,
            // Someone deleted the snapshots, and git has dropped their trees.
            Err(reflex_git::Error::Failed { .. }) => continue,
            Err(error) => return Err(error.into()),
        };
        let changes_rules = changes.iter().any(|change| change.path().starts_with(RULES_DIR));
        changes.retain(|change| can_teach(change.path()));
        let written = |change: &TreeChange| written_on.get(&change.before.as_ref()?.path).copied();
        let base = changes.iter().find_map(written);
        if turn.is_some() {
            for change in &changes {
                written_on.insert(change.path().to_owned(), before.head.as_ref());
            }
        } else if before.head != after.head || !std::ptr::eq(after, now) {
            // The rest is other work of theirs, or came with a pull.
            changes.retain(|change| written(change).is_some());
        }
        let (touches_earlier_work, base) = (base.is_some(), base.unwrap_or(before.head.as_ref()));
        steps.push(Step {
            before,
            after,
            turn,
            changes,
            touches_earlier_work,
            base,
            changes_rules,
        });
    }
    Ok(steps)
}

/// The newest clear correction that teaches something new; else one that may be a correction.
/// With no `memory` the rule is given, and what the learner makes of a step does not count.
fn choose<'s, 'a>(
    repo: &Repo,
    steps: &'s [Step<'a>],
    memory: Option<&Memory>,
    declined: &Declined,
) -> Result<Option<&'s Step<'a>>> {
    let (mut possible, mut known, mut barren, mut any) = (None, None, None, None);
    let (mut learned_since, mut turned_down) = (false, None);
    for step in steps.iter().rev() {
        learned_since |= step.changes_rules;
        if step.changes.is_empty() || step.changes.len() > MAX_FILES {
            continue;
        }
        if declined.has_correction(&step.before.tree, &step.after.tree) {
            turned_down.get_or_insert(step);
            continue;
        }
        let (files, _) = crate::changes::read(repo, &step.changes)?;
        let stated = step.words().is_some_and(states_convention);
        let is_clear = step.turn.is_none() || (stated && step.touches_earlier_work);
        if !is_clear && !(mostly_rewrites(&files) && (stated || step.touches_earlier_work)) {
            any = any.or(step.touches_earlier_work.then_some(step));
            continue;
        }
        let Some(memory) = memory else { return Ok(Some(step)) };
        let mut lessons = learn(&files, step.words()).candidates;
        let is_known = |lesson: &Candidate| memory.same_as(&lesson.rule).is_some();
        let found = lessons.len();
        lessons.retain(|lesson| is_known(lesson) || !declined.has_rule(&lesson.rule));
        if lessons.is_empty() && found > 0 {
            turned_down.get_or_insert(step);
        } else if lessons.is_empty() {
            barren.get_or_insert(step);
        } else if lessons.iter().all(is_known) {
            known.get_or_insert(step);
        } else if is_clear {
            return Ok(Some(step));
        } else if !learned_since {
            possible.get_or_insert(step);
        }
    }
    Ok(possible.or(known).or(barren).or(turned_down).or(any))
}

/// Whether it replaces lines, and brings in little else.
fn mostly_rewrites(files: &[FileChange]) -> bool {
    fn lines(text: &Option<String>) -> HashSet<&str> {
        text.iter().flat_map(|text| text.lines()).map(str::trim).collect()
    }
    let (mut removed, mut added) = (0, 0);
    for file in files {
        let (before, after) = (lines(&file.before), lines(&file.after));
        removed += before.difference(&after).count();
        added += after.difference(&before).count();
    }
    removed > 0 && added <= 2 * removed + 4
}

impl Step<'_> {
    fn words(&self) -> Option<&str> {
        self.turn?.words.as_deref()
    }

    fn request(&self, repo: &Repo, now: &State, subject: Subject) -> Result<Request> {
        let accepted = match (self.turn, self.words()) {
            (_, Some(words)) => format!("its answer to “{words}”"),
            (Some(_), None) => "its next turn".to_owned(),
            (None, _) if self.after.tree == now.tree => "the working tree".to_owned(),
            (None, _) => "your edit of it".to_owned(),
        };
        let label = format!("the agent's version of {}", ago(now.at - self.before.at));
        let pair = Pair {
            base: tree_or_empty(repo, self.base.map(Oid::as_str))?,
            before: Side::uncommitted(label, self.before.tree.clone()),
            after: Side::uncommitted(accepted, self.after.tree.clone()),
        };
        Ok(Request { words: self.words().map(str::to_owned), subject, ..Request::new(pair) })
    }
}

fn ago(seconds: i64) -> String {
    let mut units = [(86_400, "day"), (3600, "hour"), (60, "minute")].into_iter();
    match units.find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => count((seconds / length) as usize, unit) + " ago",
        None => "a moment ago".to_owned(),
    }
}
