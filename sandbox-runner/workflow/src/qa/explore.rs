//! Boot and Explore: a model uses the application, and says what it suspects.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reflex_agent::{Budget, Model, Spent, Work};
use reflex_schema::{Message, Phase};

use super::site::Site;
use super::suspect::Account;
use super::{Request, State};
use crate::Host;
use crate::bench::reporter::{Keeper, Reporter};
use crate::browser::{self, Visit};
use crate::context::Context;
use crate::investigate::Investigator;
use crate::timeline::{Finding, count};

const ROLE: &str = include_str!("prompts/explore.md");
const RESTARTED: &str = "The session has moved to a new sandbox. The application has started \
    anew, and no page is open. The steps and symptoms so far keep their numbers.";
const WRAP_UP: &str = "The budget is nearly spent. Stop exploring, and give your answer now.";
const SAVE_EVERY: Duration = Duration::from_secs(3);

struct Saver<'a> {
    host: &'a dyn Host,
    context: &'a Context,
    visit: &'a Visit,
    commit: Option<String>,
    saved_at: Cell<Option<Instant>>,
    budget: Budget,
    /// There is always more to explore, so the model is told when to stop.
    is_running_out: Cell<bool>,
    must_wrap_up: Cell<bool>,
}

pub(super) fn run(
    site: &Site,
    context: &Context,
    model: &Model,
    request: &Request,
    state: &mut State,
) -> Result<Account> {
    let (timeline, host) = (site.timeline, site.timeline.host);
    let (bench, visit) = timeline.run(Phase::Boot, || {
        let (bench, visit) = site.open(Phase::Boot)?;
        let (visit, session) = (visit.after(state.trail.clone()), &bench.session);
        let label = visit.application.label();
        timeline.progress(Phase::Boot, &format!("Starting {label}"));
        let port = site.until_cancelled(&bench, || visit.start(session))??;
        let summary = format!("{label} serves port {port} in {}", bench.isolation());
        Ok((Finding::passed(summary, Vec::new()), (bench, visit)))
    })?;

    timeline.run(Phase::Explore, || {
        let mut work = std::mem::take(&mut state.agent);
        if work == Work::default() {
            let text = bench.secrets().redact(&request.message.text);
            let briefing = context.briefing(host, Phase::Explore, &text)?;
            work.conversation.say(Message { text, images: request.message.images.clone() });
            briefing.into_iter().for_each(|briefing| work.conversation.say(briefing));
        } else if work.conversation.last_answer().is_none() {
            work.conversation.say(RESTARTED);
        }
        let (commit, saved_at) = (state.commit.clone(), Cell::default());
        let (budget, is_running_out, must_wrap_up) =
            (request.models.budget(), Cell::default(), Cell::default());
        let saver = Saver {
            host,
            context,
            visit: &visit,
            commit,
            saved_at,
            budget,
            is_running_out,
            must_wrap_up,
        };
        let reporter = Reporter::new(host, Phase::Explore, model.name(), &work, &saver);
        let reach = || Ok((&visit, &bench.session));
        let tools = browser::tools(&visit.application, &reach, &reporter);
        let more_tools = &tools.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let explorer = Investigator {
            bench: &bench,
            context,
            reporter: &reporter,
            model,
            role: ROLE,
            more_tools,
        };
        let answer = explorer.ask::<Account>(&mut work);
        let account = match answer {
            Ok(account) => account.redacted(bench.secrets()),
            Err(error) => return saver.state(&work).save(host).and(Err(error.into())),
        };

        ensure!(
            !visit.trail().steps.is_empty(),
            "nothing was tested: the model took no step in the browser"
        );

        // The conversation has done its work, and its pictures are most of a checkpoint.
        *state = State { account: Some(account.clone()), ..saver.state(&Work::default()) };
        state.save(host)?;
        let (steps, bugs) =
            (count(state.trail.steps.len(), "step"), count(account.bugs.len(), "bug"));
        Ok((
            Finding::passed(format!("{steps}, {bugs} suspected; {}", work.spent), Vec::new()),
            account,
        ))
    })
}

impl Saver<'_> {
    fn state(&self, work: &Work) -> State {
        let (commit, ledger, trail) =
            (self.commit.clone(), self.context.ledger(), self.visit.trail());
        State { commit, agent: work.clone(), ledger, trail, ..State::default() }
    }
}

impl Keeper for Saver<'_> {
    fn follow_ups(&self) -> Vec<Message> {
        Vec::from_iter(self.must_wrap_up.take().then(|| WRAP_UP.into()))
    }

    fn after_call(&self, _: &str, _: &str, _: bool) {
        self.must_wrap_up.set(self.is_running_out.get());
    }

    fn after_turn(&self, work: &Work) -> Result<()> {
        // It is heard of after the next turn.
        let soon = Spent { turns: work.spent.turns + 1, ..work.spent };
        self.is_running_out.set(self.budget.is_running_out(&soon));
        if self.saved_at.get().is_some_and(|at| at.elapsed() < SAVE_EVERY) {
            return Ok(());
        }
        self.saved_at.set(Some(Instant::now()));
        self.state(work).save(self.host)
    }
}
