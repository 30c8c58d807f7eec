//! Takes people's orders, runs their turns side by side, and moves the workspace one step at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_agent::Work;
use reflex_git::Oid;
use reflex_rules::markdown::code_span;
use reflex_sandbox::Secrets;
use reflex_schema::{
    EndedTurn, Ending, EventBody, FileDiff, FollowUp, Message, Phase, SessionKind, StudioNews,
    StudioOrder, TurnOutcome,
};

use super::history::{self, Step, Undo};
use super::live::Cue;
use super::state::State;
use super::thread::MAX_THREADS;
use super::turn::Turn;
use super::{Site, files};
use crate::changes::{self, Diffs};
use crate::preview::Preview;

const CONFLICT: &str = include_str!("prompts/conflict.md");
const POLL: Duration = Duration::from_millis(20);
const MAX_AT_WORK: usize = 3;
const MAX_TRIES: u32 = 3;
const MAX_OPENED: usize = 12;
const SHOWN_PATHS: usize = 50;
const RETOLD_TURNS: usize = 8;
/// The session's own request, and the thread that plain messages go to.
const FIRST: u32 = 0;

pub(super) struct Desk<'a> {
    site: &'a Site<'a>,
    state: State,
    head: Oid,
    diffs: Diffs,
    cues: Sender<Cue>,
    /// By turn, and so in the order in which they were given.
    waiting: BTreeMap<u32, StudioOrder>,
    at_work: BTreeMap<u32, AtWork>,
    results: (Sender<Outcome>, Receiver<Outcome>),
    last_asked: Instant,
    wants_sleep: bool,
}

type Outcome = (u32, Result<Turn>);

struct AtWork {
    thread: u32,
    request: Message,
    /// The workspace when this try began.
    onto: Oid,
    tries: u32,
    is_stopped: Arc<AtomicBool>,
}

impl<'a> Desk<'a> {
    pub fn new(site: &'a Site<'a>, state: State, head: Oid, cues: Sender<Cue>) -> Self {
        Self {
            site,
            state,
            head,
            diffs: Diffs::default(),
            cues,
            waiting: BTreeMap::new(),
            at_work: BTreeMap::new(),
            results: mpsc::channel(),
            last_asked: Instant::now(),
            wants_sleep: false,
        }
    }

    pub fn run(mut self, scope: &'a Scope<'a, '_>, preview: Option<&Preview>) -> Result<Ending> {
        let (host, request) = (self.site.floor.host, self.site.request);
        if !request.message.is_empty() {
            self.hear(FollowUp { seq: FIRST, message: request.message.clone(), order: None });
        }
        host.follow_ups().into_iter().for_each(|said| self.hear(said));
        self.wake()?;
        loop {
            let news = host.follow_ups();
            let first_new = news.first().map_or(u32::MAX, |said| said.seq);
            news.into_iter().for_each(|said| self.hear(said));
            if host.is_cancelled() {
                return self.give_up(first_new);
            }
            self.start_turns(scope)?;
            if let Ok((turn, result)) = self.results.1.recv_timeout(POLL)
                // A turn that a drain has cut off is taken again by the next runner.
                && (result.is_ok() || !host.is_cancelled())
            {
                self.receive(scope, turn, result)?;
            }

            let is_quiet = self.waiting.is_empty() && self.at_work.is_empty();
            let unwatched_for = preview.and_then(Preview::unwatched_for);
            let reason =
                request.berth.reason_to_sleep(is_quiet.then_some(self.last_asked), unwatched_for);
            if let Some(reason) = reason.or((is_quiet && self.wants_sleep).then_some("Asleep")) {
                self.state.is_asleep = true;
                self.save()?;
                return Ok(Ending::Completed { summary: reason.to_owned(), published: None });
            }
        }
    }

    /// Makes up for whatever the last runner did not get to tell.
    fn wake(&mut self) -> Result<()> {
        self.diffs = changes::diffs(&self.site.workspace.repo, &self.site.base, &self.head)?;
        if !std::mem::take(&mut self.state.is_asleep) {
            self.describe_files()?;
            self.save()?;
            self.show_diff(&[]);
            let ended = self.state.ended.iter().cloned().map(StudioNews::Ended);
            ended.chain([StudioNews::Files]).for_each(|news| self.site.floor.tell(news));
        }
        Ok(())
    }

    fn hear(&mut self, FollowUp { seq, message, order }: FollowUp) {
        if !self.state.done.contains(&seq) {
            (self.last_asked, self.wants_sleep) = (Instant::now(), false);
            let said = StudioOrder::Say { thread: Some(FIRST), message, element: None };
            self.waiting.insert(seq, order.unwrap_or(said));
        }
    }

    /// Each thread's orders are carried out in turn. The rest wait for nothing.
    fn start_turns(&mut self, scope: &'a Scope<'a, '_>) -> Result<()> {
        let mut busy: BTreeSet<_> = self.at_work.values().map(|turn| turn.thread).collect();
        let mut next = 0;
        while let Some((&turn, order)) = self.waiting.range(next..).next() {
            next = turn + 1;
            let (thread, needs_room) = match order {
                StudioOrder::Say { thread, .. } => (Some(thread.unwrap_or(turn)), true),
                StudioOrder::Undo { turn, .. } => (self.state.history.thread_of(*turn), false),
                _ => (None, false),
            };
            let is_next = thread.is_none_or(|thread| busy.insert(thread));
            if is_next && !(needs_room && self.at_work.len() >= MAX_AT_WORK) {
                let order = self.waiting.remove(&turn).expect("it was just seen");
                self.carry_out(scope, turn, order)?;
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, scope: &'a Scope<'a, '_>, turn: u32, order: StudioOrder) -> Result<()> {
        match order {
            _ if self.state.stopping.contains(&turn) => {
                return self.end(turn, TurnOutcome::Stopped, "Stopped.".into());
            }
            StudioOrder::Say { thread, message, element } => {
                let (thread, threads) = (thread.unwrap_or(turn), &mut self.state.threads);
                if threads.len() >= MAX_THREADS && !threads.contains_key(&thread) {
                    let text = format!("There are {MAX_THREADS} threads. Write in one of them.");
                    return self.end(turn, TurnOutcome::Failed, text);
                }
                let mut lent = threads.entry(thread).or_default().lend();
                let conversation = std::mem::take(&mut lent.conversation);
                let work = Turn {
                    thread: lent,
                    work: Work { conversation, ..Work::default() },
                    request: Some((message.clone(), element)),
                    tree: self.head.clone(),
                    reference: self.state.reference.clone(),
                    answer: String::new(),
                };
                self.put_to_work(scope, turn, (thread, message, 1), work);
                return Ok(());
            }
            StudioOrder::Undo { turn: target, everything } => {
                return self.undo(turn, target, everything);
            }
            StudioOrder::Stop { turn: target } => {
                if let Some(at_work) = self.at_work.get(&target) {
                    at_work.is_stopped.store(true, Ordering::Relaxed);
                    self.state.stopping.insert(target);
                } else if self.waiting.remove(&target).is_some() {
                    self.end(target, TurnOutcome::Stopped, "Stopped before it began.".into())?;
                }
            }
            StudioOrder::Open { path } => return self.open(turn, path),
            StudioOrder::Restart {} => drop(self.cues.send(Cue::Restart)),
            // Not if more has been asked since.
            StudioOrder::Sleep {} => self.wants_sleep = self.waiting.range(turn..).next().is_none(),
        }
        self.state.done.insert(turn);
        // Falling asleep saves it.
        if self.wants_sleep && self.at_work.is_empty() { Ok(()) } else { self.save() }
    }

    /// Has the checkpoint hold the text of one more file, for the Code tab.
    fn open(&mut self, turn: u32, path: String) -> Result<()> {
        self.state.opened.retain(|earlier| *earlier != path);
        self.state.opened.push_front(path);
        self.state.opened.truncate(MAX_OPENED);
        self.describe_files()?;
        self.state.done.insert(turn);
        self.save()?;
        self.site.floor.tell(StudioNews::Files);
        Ok(())
    }

    fn put_to_work(
        &mut self,
        scope: &'a Scope<'a, '_>,
        turn: u32,
        (thread, request, tries): (u32, Message, u32),
        work: Turn,
    ) {
        let (site, results) = (self.site, self.results.0.clone());
        let voice = site.floor.voice(Some(turn));
        let (onto, is_stopped) = (self.head.clone(), voice.is_stopped.clone());
        self.at_work.insert(turn, AtWork { thread, request, onto, tries, is_stopped });
        site.floor.speak(turn, None);
        scope.spawn(move || {
            let result = panic::catch_unwind(AssertUnwindSafe(|| work.take(site, &voice)));
            let bug = |_| Err(anyhow!("Reflex hit a bug. The runner's log has the details"));
            let _ = results.send((turn, result.unwrap_or_else(bug)));
        });
    }

    fn receive(&mut self, scope: &'a Scope<'a, '_>, turn: u32, result: Result<Turn>) -> Result<()> {
        let AtWork { thread, request, onto, tries, is_stopped } =
            self.at_work.remove(&turn).expect("only a turn at work has a result");
        let merged = result.and_then(|mut work| {
            ensure!(!is_stopped.load(Ordering::Relaxed), reflex_agent::Error::Cancelled);
            let conflicts;
            (work.tree, conflicts) =
                self.site.workspace.repo.merge_trees(&onto, &self.head, &work.tree)?;
            ensure!(
                conflicts.is_empty() || tries < MAX_TRIES,
                "other threads kept changing the same lines. Ask again when they are done"
            );
            Ok((work, conflicts))
        });
        let moved = match merged {
            Ok((mut work, conflicts)) if !conflicts.is_empty() => {
                let message = format!(
                    "Another thread changed the same lines of {}, so this one goes on from theirs",
                    listed(&conflicts)
                );
                let progress = EventBody::PhaseProgress { phase: Phase::Implement, message };
                self.site.floor.speak(turn, Some(progress));
                work.work.conversation.say(format!("{CONFLICT}{conflicts:?}"));
                self.put_to_work(scope, turn, (thread, request, tries + 1), work);
                return Ok(());
            }
            merged => merged.and_then(|(work, _)| {
                let applied = &self.state.history.applied | &BTreeSet::from([turn]);
                let step = Step { tree: work.tree.clone(), thread: Some(thread), applied };
                Ok((self.go_to(turn, &step, Some(thread))?, work))
            }),
        };
        let kept = self.state.threads.entry(thread).or_default();
        match moved {
            Ok((paths, Turn { thread: mut lent, work, answer, .. })) => {
                lent.conversation = work.conversation;
                kept.take_back(lent, &request, &answer)?;
                self.end_with(turn, TurnOutcome::Done, answer, paths)
            }
            Err(error) => {
                kept.cut_off(&request)?;
                let (outcome, why) = match is_stopped.load(Ordering::Relaxed) {
                    true => (TurnOutcome::Stopped, "Stopped".to_owned()),
                    false => (TurnOutcome::Failed, format!("It failed: {error:#}")),
                };
                self.end(turn, outcome, format!("{why}. None of its edits were kept."))
            }
        }
    }

    fn undo(&mut self, turn: u32, target: u32, everything: bool) -> Result<()> {
        let undo =
            self.state.history.undo(&self.site.workspace.repo, &self.head, target, everything);
        let moved = match undo {
            Ok(Undo::To(step)) => self.go_to(turn, &step, None),
            Ok(Undo::Conflict(paths)) => {
                let text = format!(
                    "Nothing was undone: the same lines of {} have been changed since.",
                    listed(&paths)
                );
                return self.end(turn, TurnOutcome::Conflict, text);
            }
            Err(error) => Err(error),
        };
        match moved {
            Ok(paths) if paths.is_empty() => {
                self.end(turn, TurnOutcome::Done, "The files were like that already.".into())
            }
            Ok(paths) => self.end_with(turn, TurnOutcome::Done, String::new(), paths),
            Err(error) => {
                self.end(turn, TurnOutcome::Failed, format!("Nothing was undone: {error:#}."))
            }
        }
    }

    /// Moves the workspace, wholly or not at all, and gives the paths that changed. Every thread but
    /// `author` hears of them.
    fn go_to(&mut self, turn: u32, step: &Step, author: Option<u32>) -> Result<Vec<String>> {
        let Site { workspace, base, .. } = self.site;
        let changes = workspace.repo.changes(&self.head, &step.tree)?;
        let paths: Vec<_> = changes.iter().map(|change| change.path().to_owned()).collect();
        if !paths.is_empty() {
            let patch = history::patch(&workspace.repo, base, &step.tree)?;
            self.state.history.record(&workspace.repo, &self.head, turn, step)?;
            self.state.keep(patch);
            self.head = step.tree.clone();
            let others = self.state.threads.iter_mut().filter(|(id, _)| Some(**id) != author);
            others.for_each(|(_, thread)| thread.hear_of(&paths));
        }
        Ok(paths)
    }

    fn end(&mut self, turn: u32, outcome: TurnOutcome, text: String) -> Result<()> {
        let text = Secrets::from_environment().redact(&text);
        self.end_with(turn, outcome, text, Vec::new())
    }

    /// Nobody is told of a turn's end before it is saved.
    fn end_with(
        &mut self,
        turn: u32,
        outcome: TurnOutcome,
        text: String,
        mut paths: Vec<String>,
    ) -> Result<()> {
        let mut shown = None;
        if !paths.is_empty() {
            let diffs = changes::diffs(&self.site.workspace.repo, &self.site.base, &self.head)?;
            shown = Some(std::mem::replace(&mut self.diffs, diffs).shown);
            self.describe_files()?;
        }
        paths.truncate(SHOWN_PATHS);
        let applied = self.state.history.applied.iter().copied().collect();
        let ended = EndedTurn { turn, outcome, text, paths, applied };
        self.state.ended.push_back(ended.clone());
        self.state.ended.drain(..self.state.ended.len().saturating_sub(RETOLD_TURNS));
        self.state.done.insert(turn);
        self.state.stopping.remove(&turn);
        self.last_asked = Instant::now();
        self.save()?;

        self.site.floor.tell(StudioNews::Ended(ended));
        if let Some(shown) = shown {
            let _ = self.cues.send(Cue::Files(self.head.clone()));
            self.show_diff(&shown);
            self.site.floor.tell(StudioNews::Files);
        }
        Ok(())
    }

    /// A person's cancel ends every turn before `first_new`, which may have been asked for since.
    /// After any other cancel, the next runner takes them all again.
    fn give_up(&mut self, first_new: u32) -> Result<Ending> {
        if self.site.floor.host.is_cancelled_by_a_person() {
            let open = self.at_work.keys().chain(self.waiting.keys()).copied();
            for turn in Vec::from_iter(open.filter(|&turn| turn < first_new)) {
                self.at_work.remove(&turn);
                self.waiting.remove(&turn);
                self.end(turn, TurnOutcome::Stopped, "Stopped with the session.".into())?;
            }
        }
        Err(reflex_agent::Error::Cancelled.into())
    }

    /// The server keeps the orders that are not done, so the checkpoint need not.
    fn save(&mut self) -> Result<()> {
        let open = self.waiting.keys().chain(self.at_work.keys()).copied();
        let first_open = open.filter(|&turn| turn != FIRST).min();
        let checkpoint = serde_json::to_value(&self.state)?;
        self.site.floor.host.checkpoint_before(checkpoint, first_open)?;
        self.state.done.retain(|&turn| turn == FIRST || first_open.is_some_and(|it| turn > it));
        Ok(())
    }

    fn describe_files(&mut self) -> Result<()> {
        let (repo, state) = (&self.site.workspace.repo, &mut self.state);
        let is_studio = self.site.request.kind == SessionKind::Studio;
        let changed = self.diffs.changes.iter().map(|change| change.path());
        let wanted = state.opened.iter().map(String::as_str).chain(changed);
        state.files = files::of(repo, &self.head, is_studio.then(|| wanted.collect()))?;
        state.shown.extend(self.diffs.shown.iter().map(|file| file.path.clone()));
        if !is_studio {
            state.archive = Some(BASE64.encode(repo.zip(&self.head)?));
        }
        Ok(())
    }

    /// `shown` is what the log is known to have.
    fn show_diff(&self, shown: &[FileDiff]) {
        let (now, secrets) = (&self.diffs.shown, Secrets::from_environment());
        let redacted =
            |file: &FileDiff| FileDiff { patch: secrets.redact(&file.patch), ..file.clone() };
        let files: Vec<_> = now.iter().filter(|file| !shown.contains(file)).map(redacted).collect();
        let gone = self.state.shown.iter().filter(|path| now.iter().all(|it| it.path != **path));
        let (repository, reverted) = (self.site.request.target.name.clone(), gone.cloned());
        let changed = EventBody::DiffChanged { repository, files, reverted: reverted.collect() };
        self.site.floor.host.emit(changed);
    }
}

fn listed(paths: &[String]) -> String {
    Vec::from_iter(paths.iter().take(5).map(|path| code_span(path))).join(", ")
}
