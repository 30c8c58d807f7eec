//! A Build's application, run for those who watch.
//!
//! It has a sandbox of its own that follows the agent's files, so neither a watcher nor the
//! application can touch the patch or take a port. Nothing starts until somebody looks.

use std::thread;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use parking_lot::{Condvar, Mutex};
use reflex_git::Oid;
use reflex_schema::EventBody;

use super::{Preview, Stage};
use crate::Host;
use crate::application::{self, Application};
use crate::bench::Start;

const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Understudy {
    preview: Option<Preview>,
    /// Each repository's latest files. Nothing, once the Build's turn is over.
    trees: Mutex<Option<Vec<Oid>>>,
    moved: Condvar,
}

impl Understudy {
    /// Does `work`, and meanwhile shows the application to whoever asks for it.
    pub fn beside<T>(host: &dyn Host, starts: &[Start], work: impl FnOnce(&Self) -> T) -> T {
        struct Dismissal<'a>(&'a Understudy);

        impl Drop for Dismissal<'_> {
            fn drop(&mut self) {
                self.0.trees.lock().take();
                self.0.moved.notify_all();
            }
        }

        let trees = Mutex::new(Some(starts.iter().map(|start| start.tree.clone()).collect()));
        let understudy = &Self { preview: host.preview(), trees, moved: Condvar::new() };
        thread::scope(|scope| {
            if let Some(preview) = &understudy.preview {
                scope.spawn(move || understudy.stand_by(preview, starts));
            }
            // Also if `work` panics, or the scope would never end.
            let _dismissal = Dismissal(understudy);
            work(understudy)
        })
    }

    pub fn is_watched(&self) -> bool {
        self.preview.as_ref().and_then(Preview::unwatched_for).is_some()
    }

    pub fn follow(&self, latest: Vec<Oid>) {
        if let Some(trees) = &mut *self.trees.lock() {
            *trees = latest;
        }
        self.moved.notify_all();
    }

    fn stand_by(&self, preview: &Preview, starts: &[Start]) {
        let (mut known, mut has_failed) = (Vec::new(), false);
        while let Some(mut trees) = self.after(&known) {
            if self.is_watched() && !(has_failed && trees == known) {
                preview.starting();
                let fault = self.perform(preview, starts, &mut trees).err();
                has_failed = fault.is_some();
                if let Some(fault) = fault.filter(|_| !self.is_cancelled()) {
                    preview.failed(&format!("{fault:#}"));
                }
            }
            known = trees;
        }
    }

    /// Runs the application until it fails, needs a new sandbox or is no longer wanted.
    fn perform(&self, preview: &Preview, starts: &[Start], trees: &mut Vec<Oid>) -> Result<()> {
        let first = trees.clone();
        let starts = starts.iter().zip(&first).map(|(start, tree)| Start { tree, ..*start });
        let starts: Vec<_> = starts.collect();
        let (number, application) = find(&starts)?;
        let mut stage = Stage::open(&starts, number, self)?;
        let running = stage.start(&application, self)?;
        preview.show(stage.session(), running.port, None);
        while let Some(latest) = self.after(trees) {
            ensure!(
                running.is_running(),
                "The application stopped, and is started again when the files change. Its log \
                 ends:\n{}",
                running.log()
            );
            if !stage.follow(&latest) {
                return Ok(());
            }
            *trees = latest;
        }
        Ok(())
    }

    /// The latest files, as soon as they are not the `known` ones, or else after a moment.
    fn after(&self, known: &[Oid]) -> Option<Vec<Oid>> {
        let is_known = |trees: &mut Option<Vec<Oid>>| trees.as_deref() == Some(known);
        let mut trees = self.trees.lock();
        self.moved.wait_while_for(&mut trees, is_known, POLL);
        trees.clone()
    }
}

/// The first application, and its repository's number. It may be one that the agent has just made.
fn find(starts: &[Start]) -> Result<(usize, Application)> {
    for (number, Start { workspace, tree, .. }) in starts.iter().enumerate() {
        if let Some(found) = Application::find(&workspace.repo, tree, &workspace.config()?)? {
            return Ok((number, found));
        }
    }
    bail!(application::NOT_FOUND)
}

/// Its sandbox is no part of the Build's record.
impl Host for Understudy {
    fn emit(&self, _: EventBody) {}

    fn is_cancelled(&self) -> bool {
        self.trees.lock().is_none()
    }
}
