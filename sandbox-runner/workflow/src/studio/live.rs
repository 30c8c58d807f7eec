//! The application that people look at, kept up with the workspace's files.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use reflex_git::Oid;
use reflex_schema::{SessionKind, StudioNews};

use super::Site;
use crate::Host;
use crate::application::{self, Application, Running};
use crate::preview::{Preview, Stage};

const DESIGN_MODE: &str = include_str!("design.js");
const LOOK_EVERY: Duration = Duration::from_millis(500);
const PIECE_BYTES: usize = 8 << 10;
/// Past this much since it started, the log gets a piece only now and then.
const LIVE_LOG_BYTES: usize = 256 << 10;
const SLOW_LOG_EVERY: Duration = Duration::from_secs(60);
const OVERLAP_BYTES: usize = 1024;

pub(super) enum Cue {
    Files(Oid),
    Restart,
}

pub(super) struct Live<'a> {
    pub site: &'a Site<'a>,
    pub preview: Option<&'a Preview>,
    pub cued: Receiver<Cue>,
    pub tree: Oid,
}

impl Live<'_> {
    /// Returns once nothing can cue it any more.
    pub fn run(mut self) {
        let host = self.site.floor.voice(None);
        while !host.is_cancelled() {
            self.preview.inspect(|preview| preview.starting());
            self.site.floor.tell(StudioNews::Starting);
            match self.serve(&host) {
                Ok(true) => continue,
                Err(error) if !host.is_cancelled() => self.report(format!("{error:#}")),
                Ok(false) | Err(_) => return,
            }
            // Any change may be what mends it.
            match self.cued.recv() {
                Ok(Cue::Files(tree)) => self.tree = tree,
                Ok(Cue::Restart) => {}
                Err(_) => return,
            }
        }
    }

    fn report(&self, mut fault: String) {
        if self.site.request.kind == SessionKind::Studio {
            fault += "\n\nOnce [app] is mended on the default branch, press Sleep and then Wake.";
        }
        self.preview.inspect(|preview| preview.failed(&fault));
        *self.site.fault.lock() = Some(fault.clone());
        self.site.floor.tell(StudioNews::Down { fault });
    }

    /// Runs the application, and says whether it is to start again.
    fn serve(&mut self, host: &dyn Host) -> Result<bool> {
        for cue in self.cued.try_iter() {
            if let Cue::Files(tree) = cue {
                self.tree = tree;
            }
        }
        let (site, tree) = (self.site, self.tree.clone());
        let starts = [site.start(&tree)];
        // Today's, so that a Studio with changes still gets a mended [app].
        let is_studio = site.request.kind == SessionKind::Studio;
        let authority = if is_studio { &site.request.target.workspace } else { &site.workspace };
        let config = authority.config()?;
        let application = Application::find(&site.workspace.repo, &tree, &config)?;
        let application = application.context(application::NOT_FOUND)?;
        let mut stage = Stage::open(&starts, 0, host)?;
        // A service has started already, and its cache must not be replaced under it.
        let folder = application.folder().map(|folder| stage.root().join(folder));
        let (caches, id) = (site.request.berth.caches(), site.request.session_id);
        if let Some(folder) = &folder {
            caches.restore(id, stage.session(), folder);
        }
        let running = stage.start(&application, host)?;
        if let Some(preview) = self.preview {
            preview.show(stage.session(), running.port, Some(DESIGN_MODE));
        }
        *site.fault.lock() = None;
        site.floor.tell(StudioNews::Showing);

        let mut log = Log::default();
        loop {
            let is_running = running.is_running();
            log.news(&running).into_iter().for_each(|news| site.floor.tell(news));
            if !is_running {
                bail!("{} has ended. Its log ends:\n{}", application.label(), running.log());
            }
            match self.cued.recv_timeout(LOOK_EVERY) {
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    // A job that was cancelled or handed back will not wake here.
                    if let Some(folder) = folder.filter(|_| !site.floor.host.is_cancelled()) {
                        caches.keep(id, stage.session(), &folder);
                    }
                    return Ok(false);
                }
                Ok(Cue::Restart) => return Ok(true),
                Ok(Cue::Files(tree)) => {
                    self.tree = tree;
                    if !stage.follow(std::slice::from_ref(&self.tree)) {
                        return Ok(true);
                    }
                    site.floor.tell(StudioNews::Showing);
                }
            }
        }
    }
}

/// Passes on what an application prints, of which the sandbox keeps only the end.
#[derive(Default)]
struct Log {
    seen: String,
    told_bytes: usize,
    told_at: Option<Instant>,
}

impl Log {
    fn news(&mut self, running: &Running) -> Option<StudioNews> {
        let is_early = self.told_at.is_some_and(|at| at.elapsed() < SLOW_LOG_EVERY);
        if self.told_bytes > LIVE_LOG_BYTES && is_early {
            return None;
        }
        let seen = std::mem::replace(&mut self.seen, running.whole_log());
        let new = after(&seen, &self.seen);
        let start = new.ceil_char_boundary(new.len().saturating_sub(PIECE_BYTES));
        let text = match start {
            0 => new.to_owned(),
            _ => format!("\n[Some of the log is left out]\n{}", &new[start..]),
        };
        (!text.is_empty()).then(|| {
            // A flood of small pieces counts too.
            self.told_bytes += text.len().max(256);
            self.told_at = Some(Instant::now());
            StudioNews::Log { text }
        })
    }
}

/// What `now` has after `seen`, whose start it may have dropped.
fn after<'a>(seen: &str, now: &'a str) -> &'a str {
    let end = &seen[seen.ceil_char_boundary(seen.len().saturating_sub(OVERLAP_BYTES))..];
    now.strip_prefix(seen).or_else(|| Some(now.rsplit_once(end)?.1)).unwrap_or(now)
}
