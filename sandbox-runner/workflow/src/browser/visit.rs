//! An application and a browser on it, each started when it is first needed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reflex_sandbox::Session;
use reflex_schema::Phase;
use serde::{Deserialize, Serialize};

use super::chromium;
use super::page::Page;
use super::recorder::Seen;
use super::step::Step;
use super::symptom::Symptom;
use crate::Host;
use crate::application::{self, Application, Running};
use crate::bench::{Bench, Start};

const CATCH_UP: Duration = Duration::from_millis(5);
const MAX_STEPS: usize = 500;
const MAX_SYMPTOMS: usize = 200;
const MAX_UNREACHABLE: usize = 30;

pub(crate) struct Visit {
    pub application: Application,
    program: String,
    root: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: Option<Running>,
    page: Option<Page>,
    trail: Trail,
}

/// What has been done and seen. Steps and symptoms are numbered from 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Trail {
    pub steps: Vec<Step>,
    /// How many steps had been taken each time that a new browser started.
    pub starts: Vec<usize>,
    /// Each with the step after which it first showed.
    pub symptoms: Vec<(usize, Symptom)>,
    pub unreachable: BTreeSet<String>,
    pub screenshots: usize,
}

impl Visit {
    /// A visit to the first application on the bench, or else why there can be none.
    pub fn on(bench: &Bench) -> Result<Result<Self, &'static str>> {
        for place in bench.places() {
            let found = Application::find(&place.workspace.repo, &place.base, &place.config)?;
            if let Some(application) = found {
                let program = chromium::find(&bench.session, bench.browser())?;
                let (root, state) = (place.root.clone(), Mutex::default());
                let visit = program.map(|program| Self { application, program, root, state });
                return Ok(visit.ok_or(chromium::NOT_FOUND));
            }
        }
        Ok(Err(application::NOT_FOUND))
    }

    /// A new bench, and a visit to its application.
    pub fn open<'a>(
        starts: &[Start<'a>],
        host: &dyn Host,
        phase: Phase,
    ) -> Result<(Bench<'a>, Self)> {
        let bench = Bench::open(starts, None, host, phase)?;
        let visit = Self::on(&bench)?.map_err(anyhow::Error::msg)?;
        Ok((bench, visit))
    }

    /// Goes on from the `trail` of an earlier visit, in a new browser.
    pub fn after(self, trail: Trail) -> Self {
        Self { state: Mutex::new(State { trail, ..State::default() }), ..self }
    }

    pub fn trail(&self) -> Trail {
        self.state().trail.clone()
    }

    /// Starts whichever of the two is not running, and returns the application's port.
    pub fn start(&self, session: &Session) -> Result<u16> {
        let State { running, page, trail } = &mut *self.state();
        running.take_if(|running| !running.is_running());
        page.take_if(|page| running.is_none() || page.is_lost());
        // It starts while the application does.
        let browser =
            page.is_none().then(|| chromium::start(session, &self.program)).transpose()?;
        let port = match running {
            Some(running) => running.port,
            None => running.insert(self.application.start(session, &self.root)?).port,
        };
        if let Some(browser) = browser {
            *page = Some(Page::new(session, browser, port)?);
            trail.starts.push(trail.steps.len());
        }
        Ok(port)
    }

    pub fn stop(&self) {
        let State { running, page, .. } = &mut *self.state();
        *page = None;
        running.take().into_iter().for_each(Running::stop);
    }

    /// Returns the step's number, and what came of it.
    pub fn take(&self, session: &Session, step: &Step) -> Result<(usize, Seen)> {
        ensure!(
            self.state().trail.steps.len() < MAX_STEPS,
            "A session takes at most {MAX_STEPS} steps"
        );
        if matches!(step, Step::Open { .. } | Step::Resize { .. }) {
            self.start(session)?;
        }
        // What has happened meanwhile followed from the step before.
        let mut seen = self.with_page(|page| page.wait(CATCH_UP)).and_then(|()| self.look())?.1;
        if let Err(fault) = self.with_page(|page| page.perform(step)) {
            // It is told with the next step.
            self.state()
                .page
                .iter_mut()
                .for_each(|page| page.seen().append(std::mem::take(&mut seen)));
            return Err(fault);
        }
        self.state().trail.steps.push(step.clone());
        let (number, later) = self.look()?;
        seen.append(later);
        Ok((number, seen))
    }

    /// The number of the last step, and what has happened since this was last asked.
    pub fn look(&self) -> Result<(usize, Seen)> {
        let seen = self.with_page(|page| Ok(std::mem::take(page.seen())))?;
        let Trail { steps, symptoms, unreachable, .. } = &mut self.state().trail;
        for symptom in &seen.symptoms {
            if symptoms.len() < MAX_SYMPTOMS && symptoms.iter().all(|(_, it)| it.key != symptom.key)
            {
                symptoms.push((steps.len(), symptom.clone()));
            }
        }
        let room = MAX_UNREACHABLE.saturating_sub(unreachable.len());
        unreachable.extend(seen.unreachable.iter().take(room).cloned());
        Ok((steps.len(), seen))
    }

    pub fn with_page<T>(&self, act: impl FnOnce(&mut Page) -> Result<T>) -> Result<T> {
        let mut state = self.state();
        let page = state.page.as_mut().filter(|page| !page.is_lost());
        act(page.context("No page is open. Open one with browser_open")?)
    }

    /// The end of what the application has printed.
    pub fn log(&self) -> String {
        self.state().running.as_ref().map(Running::log).unwrap_or_default()
    }

    /// Returns how many have been taken, with this one.
    pub(super) fn count_screenshot(&self) -> usize {
        let trail = &mut self.state().trail;
        trail.screenshots += 1;
        trail.screenshots
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
