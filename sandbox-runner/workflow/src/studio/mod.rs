//! Studio and Prototype: a running application that people change in several threads.
//!
//! The workspace is a git tree, which only [`desk`] moves. Each turn works on a copy in a sandbox of
//! its own, and is merged in when it ends. [`live`] runs the application on one more copy, from
//! which nothing reaches the workspace.

mod berths;
mod caches;
mod desk;
mod files;
mod history;
mod live;
mod starter;
mod state;
mod thread;
mod turn;
mod voice;

use std::sync::mpsc;

use anyhow::Result;
use parking_lot::Mutex;
use reflex_agent::Settings;
use reflex_git::Oid;
use reflex_schema::{Ending, Message, SessionKind};
use serde_json::Value;

pub(crate) use self::berths::Berth;
pub use self::berths::Berths;
use self::desk::Desk;
use self::live::Live;
use self::state::State;
use self::voice::Floor;
use crate::bench::Start;
use crate::host::read_checkpoint;
use crate::{Host, Target, Workspace};

pub(crate) struct Request<'a> {
    pub session_id: &'a str,
    pub kind: SessionKind,
    pub message: &'a Message,
    pub target: &'a Target,
    pub models: &'a Settings,
    pub berth: &'a Berth<'a>,
}

/// What the desk, the turns and the application share while the session is awake.
struct Site<'a> {
    request: &'a Request<'a>,
    floor: Floor<'a>,
    /// Its authority is `base`.
    workspace: Workspace,
    base: Oid,
    /// Why the application is not running, if it is not.
    fault: Mutex<Option<String>>,
}

impl Site<'_> {
    fn start<'a>(&'a self, tree: &'a Oid) -> Start<'a> {
        let name = &self.request.target.name;
        Start { name, workspace: &self.workspace, base: &self.base, tree }
    }
}

/// Wakes the session, and returns when it sleeps.
pub(crate) fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    let preview = host.preview();
    let mut state: State = read_checkpoint(checkpoint.as_ref())?.unwrap_or_default();
    let (base, head) = state.check_out(request)?;
    let mut workspace = request.target.workspace.as_of(&base);
    // A prototype may be shared with anyone, so nothing of the repository's is mounted in it.
    workspace.checkout.take_if(|_| request.kind == SessionKind::Prototype);
    let site = Site { request, floor: Floor::new(host), workspace, base, fault: Mutex::default() };

    let (cues, cued) = mpsc::channel();
    std::thread::scope(|scope| {
        let _open = site.floor.open();
        let (site, preview, tree) = (&site, preview.as_ref(), head.clone());
        scope.spawn(move || Live { site, preview, cued, tree }.run());
        Desk::new(site, state, head, cues).run(scope, preview)
    })
}
