//! Agents that work side by side, on one budget.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use reflex_agent::{Agent, Budget, Model, Spent, Work};
use reflex_schema::Phase;

use crate::Host;
use crate::bench::Bench;
use crate::bench::reporter::{Keeper, Reporter};
use crate::bench::tools::{self, Rights};

/// The part of what is left of the budget that reviewers leave to verifiers.
const VERIFIERS_SHARE: f64 = 0.25;
const MAX_COMMANDS: usize = 10;

pub(super) struct Crew<'a> {
    pub host: &'a dyn Host,
    budget: Budget,
    before: Spent,
    spent: Mutex<Spent>,
    started: Instant,
}

/// What one agent works with.
pub(super) struct Post<'a> {
    pub phase: Phase,
    pub model: &'a Model,
    pub instructions: &'a str,
    pub bench: &'a Bench<'a>,
    pub rights: Rights,
    pub is_verifier: bool,
}

struct Account<'a> {
    crew: &'a Crew<'a>,
    /// The share of the budget at which this agent stops.
    ceiling: f64,
    counted: Cell<Spent>,
    ran: Mutex<Vec<String>>,
}

impl<'a> Crew<'a> {
    /// `before` is what the session has spent so far.
    pub fn new(host: &'a dyn Host, budget: Budget, before: Spent) -> Self {
        Self { host, budget, before, spent: Mutex::new(before), started: Instant::now() }
    }

    /// The session's whole cost. Time that agents spent side by side counts once.
    pub fn spent(&self) -> Spent {
        let spent = *self.spent.lock();
        Spent { time: self.before.time + self.started.elapsed(), ..spent }
    }

    /// Has an agent `act` on `task`. With its result come the commands that it ran.
    pub fn work<T>(
        &self,
        post: &Post,
        task: &str,
        act: impl FnOnce(&Agent, &mut Work) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let spent = Spent { time: self.spent().time, ..Spent::default() };
        let mut work = Work { spent, ..Work::on(post.bench.secrets().redact(task)) };
        let left = 1.0 - self.budget.share_used_by(&self.before);
        let ceiling = if post.is_verifier { 1.0 } else { 1.0 - left.max(0.0) * VERIFIERS_SHARE };
        let account =
            Account { crew: self, ceiling, counted: Cell::default(), ran: Mutex::default() };
        account.check()?;

        let reporter = Reporter::new(self.host, post.phase, post.model.name(), &work, &account);
        let tools = tools::of(post.bench, &reporter, post.rights);
        let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
        let agent = Agent::new(post.model, post.instructions);
        let value = act(&Agent { tools: &tools, supervisor: &reporter, ..agent }, &mut work)?;
        let ran = account.ran.lock().clone();
        Ok((value, ran))
    }

    /// Does each job, `at_once` at a time. One that fails or panics does not stop the others.
    pub fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        at_once: usize,
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<Result<T>>> {
        let queue = Mutex::new(jobs.iter().enumerate());
        let next = || queue.lock().next();
        let attempt = |(number, job)| {
            let done = panic::catch_unwind(AssertUnwindSafe(|| work(job)));
            (number, done.unwrap_or_else(|_| Err(anyhow!("Reflex hit a bug"))))
        };
        let worker = || {
            let jobs = std::iter::from_fn(next).take_while(|_| !self.host.is_cancelled());
            jobs.map(attempt).collect::<Vec<_>>()
        };
        // Not rayon: these wait on the network, and their tools use its pool.
        let mut done: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> =
                (0..at_once.min(jobs.len())).map(|_| scope.spawn(worker)).collect();
            threads.into_iter().flat_map(|it| it.join().expect("panics are caught")).collect()
        });
        self.host.may_go_on()?;
        done.sort_by_key(|(number, _)| *number);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }
}

impl Account<'_> {
    fn check(&self) -> Result<()> {
        ensure!(
            self.crew.budget.share_used_by(&self.crew.spent()) < self.ceiling,
            "the session's budget is used up. Raise `tokens` or `usd` under [budget] in the model \
             settings"
        );
        Ok(())
    }
}

impl Keeper for Account<'_> {
    fn after_call(&self, tool: &str, subject: &str, _failed: bool) {
        let mut ran = self.ran.lock();
        match tool {
            _ if ran.len() == MAX_COMMANDS => {}
            "shell" => ran.push(subject.to_owned()),
            "run_tests" => ran.push(format!("{tool} {subject}").trim_end().to_owned()),
            _ => {}
        }
    }

    fn after_turn(&self, work: &Work) -> Result<()> {
        let turn = work.spent.since(&self.counted.replace(work.spent));
        *self.crew.spent.lock() += turn;
        // An answer that has been paid for is used.
        if work.conversation.last_answer().is_some() { Ok(()) } else { self.check() }
    }
}
