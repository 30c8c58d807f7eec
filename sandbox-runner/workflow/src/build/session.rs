//! What a Build's phases share: the bench, the state, and the change as it stands.

use std::cell::{Cell, RefCell, RefMut};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_agent::{Agent, Message, Model, Work};
use reflex_git::Oid;
use reflex_schema::{EventBody, FileDiff, Phase, SavedWork};

use super::branch::Line;
use super::state::{Stage, State, Tries};
use super::{Purpose, Request};
use crate::bench::reporter::{self, Keeper, Reporter};
use crate::bench::tools::{self, Rights};
use crate::bench::{Bench, guidance};
use crate::browser::{self, Visit};
use crate::changes::{self, Diffs};
use crate::context::Context;
use crate::preview::Understudy;
use crate::timeline::Timeline;

/// How often an agent's diff is shown and its work saved.
const SAVE_EVERY: Duration = Duration::from_secs(3);
const MAX_PATCH_BYTES: u64 = 12 << 20;
const MAX_TRAIL: usize = 500;
const HANDED_OVER: &str = include_str!("prompts/handed-over.md");
const ASSESSED: &str = include_str!("prompts/assessed.md");

pub(super) struct Session<'a> {
    pub timeline: &'a Timeline<'a>,
    pub purpose: Purpose,
    pub request: &'a Request<'a>,
    pub bench: &'a Bench<'a>,
    pub context: &'a Context,
    lines: &'a [Line],
    guidance: String,
    /// Absent unless there is an application and a Chromium.
    visit: Option<Visit>,
    understudy: Option<&'a Understudy>,
    state: RefCell<State>,
    changes: RefCell<Vec<Change>>,
    /// Whether the files may differ from `changes`.
    is_stale: Cell<bool>,
    saved_at: Cell<Instant>,
}

/// One repository's files against its base.
#[derive(Clone)]
pub(super) struct Change {
    pub tree: Oid,
    pub diffs: Diffs,
    /// Changed files that a branch must not carry, each with the reason.
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// Its form in a checkpoint, unless it is too large for one.
    saved: Option<SavedWork>,
}

impl<'a> Session<'a> {
    pub fn new(
        timeline: &'a Timeline,
        purpose: Purpose,
        request: &'a Request,
        lines: &'a [Line],
        bench: &'a Bench,
        context: &'a Context,
        state: State,
    ) -> Result<Self> {
        let changes = lines.iter().map(|line| Change::of(line, line.tree.clone()));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        for (line, change) in lines.iter().zip(&changes) {
            let files = change.diffs.shown.clone();
            let gone = |path: &&String| !files.iter().any(|file| file.path == **path);
            let shown = state.shown.get(&line.repository).into_iter().flatten();
            let reverted = shown.filter(gone).cloned().collect();
            show(timeline, bench, line, files, reverted);
        }
        Ok(Self {
            timeline,
            purpose,
            request,
            bench,
            context,
            lines,
            guidance: purpose.brief.to_owned() + &guidance::of(bench)?,
            visit: Visit::on(bench)?.ok(),
            understudy: None,
            state: RefCell::new(state),
            changes: RefCell::new(changes),
            is_stale: Cell::new(false),
            saved_at: Cell::new(Instant::now()),
        })
    }

    pub fn followed_by(self, understudy: &'a Understudy) -> Self {
        Self { understudy: Some(understudy), ..self }
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    /// Gives the agent what the person has said since the last turn.
    pub fn take_up(&self, work: &mut Work) {
        if self.state().requests.is_empty() {
            self.context.renew();
            let first = self.hear(Phase::Plan, std::slice::from_ref(self.request.message));
            first.into_iter().for_each(|message| work.conversation.say(message));
        }
        if std::mem::take(&mut self.state().is_handed_over) {
            // With an answer in the conversation, the agent is called only if something fails.
            work.conversation.say(HANDED_OVER);
            work.conversation.record_words(&self.request.message.text);
            self.state().stage = Stage::Working;
            self.timeline.skip(Phase::Plan, "The work was done in a Studio");
        }
        // Not among `requests`, which are published: a Triage's follow-up may quote a source.
        let asked = std::mem::take(&mut self.state().asked);
        asked.into_iter().skip(1).for_each(|follow_up| work.conversation.say(follow_up));
        if let Some(assessment) = self.state().assessment.take() {
            work.conversation.say(format!("{ASSESSED}\n{assessment}"));
        }
        let news = self.timeline.host.messages();
        if !news.is_empty() {
            self.context.renew();
        }
        let news = self.hear(Phase::Plan, &news);
        let mut state = self.state();
        if !news.is_empty() {
            state.spent_earlier += std::mem::take(&mut work.spent);
            (state.stage, state.tries) = (Stage::Planning, Tries::default());
        }
        news.into_iter().for_each(|message| work.conversation.say(message));
    }

    /// Has `model` work on the bench in the `role` of one phase.
    pub fn with_agent<T>(
        &self,
        (phase, role): (Phase, &str),
        model: &Model,
        work: &mut Work,
        act: impl FnOnce(&Agent, &Reporter, &mut Work) -> T,
    ) -> T {
        let rights = if phase == Phase::Implement { Rights::Write } else { Rights::Read };
        let reporter = Reporter::new(self.timeline.host, phase, model.name(), work, self);
        // An application may write files as it runs.
        let visit = self.visit.as_ref().filter(|_| rights == Rights::Write);
        let reach = visit.map(|visit| (visit, move || Ok((visit, &self.bench.session))));
        let mut tools = tools::of(self.bench, &reporter, rights);
        if let Some((visit, reach)) = &reach {
            tools.extend(browser::tools(&visit.application, reach, &reporter));
        }
        tools.extend(self.context.tools(&reporter));
        if rights == Rights::Write && self.timeline.host.keeps_skills() {
            let keep = |proposed| self.state().skill = Some(proposed);
            tools.push(crate::skills::proposal::tool(self.bench, &reporter, keep));
        }
        let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
        let instructions = format!("{role}\n{}{}", self.guidance, self.context.instructions());
        act(
            &Agent { tools: &tools, supervisor: &reporter, ..Agent::new(model, &instructions) },
            &reporter,
            work,
        )
    }

    pub fn say(&self, phase: Phase, text: &str) {
        reporter::say(self.timeline.host, phase, text);
    }

    pub fn changes(&self) -> Vec<(&'a Line, Change)> {
        self.lines.iter().zip(self.changes.borrow().clone()).collect()
    }

    /// The repositories whose files differ from their base, or from their branch.
    pub fn changed(&self) -> Vec<(&'a Line, Change)> {
        (self.changes().into_iter())
            .filter(|(line, change)| {
                let has_own_commits = line.tip.is_some() && change.tree != line.base_tree;
                has_own_commits || change.tree != line.parent_tree
            })
            .collect()
    }

    pub fn left_out(&self) -> Vec<(PathBuf, &'static str)> {
        self.changes.borrow().iter().flat_map(|change| change.left_out.clone()).collect()
    }

    /// Takes the agent's files out of the sandbox, and shows how the diff has moved.
    pub fn look(&self) -> Result<()> {
        let mut changes = self.changes.borrow_mut();
        for ((line, change), patch) in
            self.lines.iter().zip(&mut *changes).zip(self.bench.patches()?)
        {
            if patch.tree != change.tree {
                let before = std::mem::replace(change, Change::of(line, patch.tree)?).diffs.shown;
                let now = &change.diffs.shown;
                let files = now.iter().filter(|file| !before.contains(file)).cloned().collect();
                let paths = before.into_iter().map(|file| file.path);
                let reverted = paths.filter(|path| !now.iter().any(|file| file.path == *path));
                show(self.timeline, self.bench, line, files, reverted.collect());
            }
            change.left_out = patch.left_out;
        }
        if let Some(understudy) = self.understudy {
            understudy.follow(changes.iter().map(|change| change.tree.clone()).collect());
        }
        self.is_stale.set(false);
        Ok(())
    }

    pub fn note_pushed(&self, line: &Line, commit: &Oid) {
        let position = self.lines.iter().position(|other| std::ptr::eq(other, line));
        self.changes.borrow_mut()[position.expect("it is this session's")].saved =
            Some(SavedWork { pushed: true, commit: commit.to_string(), ..saved(line, &[]) });
    }

    pub fn save(&self, work: &Work) -> Result<()> {
        if self.is_stale.get() {
            self.look()?;
        }
        self.saved_at.set(Instant::now());
        let (changes, mut state) = (self.changes.borrow(), self.state());
        let Some(saved) = changes.iter().map(|change| change.saved.clone()).collect() else {
            let message = format!("Not saved: the change is over {} MiB", MAX_PATCH_BYTES >> 20);
            self.timeline.progress(Phase::Implement, &message);
            return Ok(());
        };
        (state.work, state.context) = (saved, self.context.ledger());
        let paths = |change: &Change| change.diffs.shown.iter().map(|it| it.path.clone()).collect();
        let names = self.lines.iter().map(|line| line.repository.clone());
        state.shown = names.zip(changes.iter().map(paths)).collect();
        self.timeline.host.checkpoint(state.checkpoint(work)?)
    }

    /// Whether the agent's words must stay out of commits and pull requests.
    pub fn is_confidential(&self) -> bool {
        self.timeline.host.is_shared() && self.context.is_confidential()
    }

    fn hear(&self, phase: Phase, messages: &[Message]) -> Vec<Message> {
        let heard = messages.iter().map(|message| {
            let text = self.bench.secrets().redact(&message.text);
            self.state().requests.push(text.clone());
            Message { text, images: message.images.clone() }
        });
        self.context.briefed(self.timeline.host, phase, heard.collect())
    }
}

impl Keeper for Session<'_> {
    fn follow_ups(&self) -> Vec<Message> {
        self.hear(Phase::Implement, &self.timeline.host.messages())
    }

    fn after_call(&self, tool: &str, subject: &str, failed: bool) {
        let mut state = self.state();
        self.is_stale.set(self.is_stale.get() || state.stage == Stage::Working);
        match tool {
            "read_file" if !failed && state.read.len() < MAX_TRAIL => {
                state.read.insert(subject.to_owned());
            }
            "shell" | "run_tests" if state.ran.len() < MAX_TRAIL => {
                let command = if tool == "shell" { subject } else { &format!("{tool} {subject}") };
                state.ran.push(command.trim().to_owned());
            }
            _ => {}
        }
    }

    fn after_turn(&self, work: &Work) -> Result<()> {
        if self.is_stale.get() && self.understudy.is_some_and(Understudy::is_watched) {
            self.look()?;
        }
        if self.saved_at.get().elapsed() < SAVE_EVERY { Ok(()) } else { self.save(work) }
    }
}

impl Change {
    fn of(line: &Line, tree: Oid) -> Result<Self> {
        let repo = &line.workspace.repo;
        let (diffs, patch) = rayon::join(
            || changes::diffs(repo, &line.base_tree, &tree),
            || repo.patch(&line.parent_tree, &tree, MAX_PATCH_BYTES),
        );
        let saved = patch?.map(|patch| saved(line, &patch));
        Ok(Self { tree, diffs: diffs?, left_out: Vec::new(), saved })
    }
}

fn saved(line: &Line, patch: &[u8]) -> SavedWork {
    SavedWork {
        repository: line.repository.clone(),
        branch: line.branch.clone(),
        pushed: line.tip.as_ref() == Some(&line.parent),
        commit: line.parent.to_string(),
        patch: BASE64.encode(patch),
    }
}

fn show(
    timeline: &Timeline,
    bench: &Bench,
    line: &Line,
    mut files: Vec<FileDiff>,
    reverted: Vec<String>,
) {
    if !(files.is_empty() && reverted.is_empty()) {
        files.iter_mut().for_each(|file| file.patch = bench.secrets().redact(&file.patch));
        let repository = line.repository.clone();
        timeline.host.emit(EventBody::DiffChanged { repository, files, reverted });
    }
}
