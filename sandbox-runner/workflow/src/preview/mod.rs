//! Showing a session's application to people, through the gateway.

mod stage;
mod understudy;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reflex_gateway::tunnel::{Dial, State, Tunnel};
use reflex_sandbox::Session;

pub(crate) use self::stage::Stage;
pub(crate) use self::understudy::Understudy;

const MAX_REPORT_BYTES: usize = 16 << 10;

/// People can open it for as long as this lives. At first they are told that it is starting.
pub struct Preview(Tunnel);

impl Preview {
    pub(crate) fn open(prepare: impl Fn() -> Result<Option<Dial>> + Send + Sync + 'static) -> Self {
        Self(Tunnel::open(prepare))
    }

    pub fn starting(&self) {
        self.0.offer(State::Starting, None);
    }

    /// Leads to `port` inside `session`, and nowhere else. `script` runs in each page that the
    /// workspace frames, with `reflex.send` and `reflex.listen` in scope.
    pub fn show(&self, session: &Session, port: u16, script: Option<&str>) {
        let inside = session.port(port);
        let state = State::Ready { port, script: script.map(str::to_owned) };
        self.0.offer(state, Some(Arc::new(move || inside.open())));
    }

    /// Members are shown `report`, so it must be redacted. Those with a share link are not.
    pub fn failed(&self, report: &str) {
        let report = report[..report.floor_char_boundary(MAX_REPORT_BYTES)].to_owned();
        self.0.offer(State::Failed { report }, None);
    }

    /// The time since a browser's last request, if there has been one.
    pub fn unwatched_for(&self) -> Option<Duration> {
        self.0.watched_at().map(|at| at.elapsed())
    }
}
