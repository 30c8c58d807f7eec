//! The half of a confined turn that runs inside the sandbox, and what the two halves say: lines of
//! JSON over one connection.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use reflex_git::{EntryKind, Oid, Repo, TreeEdit};
use reflex_rules::memory::Plan;
use reflex_schema::{Decision, Ending, EventBody, Proposal, Published, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::teach::Teaching;
use crate::{Authority, Host, Workspace, Written};

/// The visitor's repository, in the sandbox's working folder.
pub const BUNDLE: &str = "repository.bundle";
const MAX_LINE_BYTES: u64 = 4 << 20;
const NEVER_RUN: &str =
    "In the public demo, your code is parsed inside the sandbox and never executed, so no test ran";

/// The runner's first line. Its only later ones answer [`Report::Write`], with a [`Published`].
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    pub checkpoint: Option<Value>,
    pub decision: Option<Decision>,
    pub head: Oid,
    pub base: Oid,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Event(EventBody),
    Checkpoint(Value),
    Write { edits: Vec<Edit>, message: String },
    Ended(Ending),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Edit {
    path: String,
    is_link: bool,
    content: Option<Vec<u8>>,
}

impl From<&TreeEdit> for Edit {
    fn from(TreeEdit { path, content }: &TreeEdit) -> Self {
        let is_link = matches!(content, Some((EntryKind::Symlink, _)));
        Self { path: path.clone(), is_link, content: content.clone().map(|(_, bytes)| bytes) }
    }
}

impl From<Edit> for TreeEdit {
    fn from(Edit { path, is_link, content }: Edit) -> Self {
        let kind = if is_link { EntryKind::Symlink } else { EntryKind::File };
        Self { path, content: content.map(|bytes| (kind, bytes)) }
    }
}

pub fn send(to: &mut impl Write, line: &impl Serialize) -> Result<()> {
    Ok(to.write_all(format!("{}\n", serde_json::to_string(line)?).as_bytes())?)
}

/// `None` once the other side has gone.
pub fn receive<T: DeserializeOwned>(from: impl BufRead) -> Result<Option<T>> {
    let mut line = Vec::new();
    from.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    Ok((!line.is_empty()).then(|| serde_json::from_slice(&line)).transpose()?)
}

/// Does what the runner behind `port` orders.
pub fn take_confined_turn(port: u16) -> Result<()> {
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nodelay(true)?;
    let mut line = BufReader::new(socket);
    let order: Order = receive(&mut line)?.context("the runner gave no order")?;
    let host = Relay { line: Mutex::new(line), decision: order.decision.clone() };
    let ending = work(&host, &order);
    host.send(&ending.map_or_else(|error| Report::Failed(format!("{error:#}")), Report::Ended))?;
    // The runner ends the sandbox when this process exits, so it first has to have read it all.
    receive::<Value>(&mut *host.line.lock()).map(drop)
}

fn work(host: &Relay, order: &Order) -> Result<Ending> {
    let repo = Repo::bare("repository.git".as_ref())?;
    let bundle = std::path::absolute(BUNDLE)?;
    let fetch = repo.git("fetch").args(["--quiet", "--update-head-ok"]);
    fetch.arg(bundle).arg("+refs/*:refs/*").bytes()?;
    repo.git("update-ref").args(["--no-deref", "HEAD", order.head.as_str()]).bytes()?;
    let workspace = Workspace {
        authority: Authority::Tree(repo.tree(order.base.as_str())?),
        repo,
        checkout: None,
        serves_team: true,
        for_commands: Default::default(),
    };
    let (task, checkpoint) = (&order.task, order.checkpoint.as_ref());
    Teaching { task, checkpoint, model: None, never_run: Some(NEVER_RUN) }.run(host, &workspace)
}

struct Relay {
    line: Mutex<BufReader<TcpStream>>,
    decision: Option<Decision>,
}

impl Relay {
    fn send(&self, report: &Report) -> Result<()> {
        send(self.line.lock().get_mut(), report)
    }
}

impl Host for Relay {
    fn emit(&self, event: EventBody) {
        // If the runner has gone, the next write says so.
        drop(self.send(&Report::Event(event)));
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        self.send(&Report::Checkpoint(state))
    }

    fn ask(&self, _: &Proposal) -> Result<Option<Decision>> {
        Ok(self.decision.clone())
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        let edits = plan.edits().iter().map(Edit::from).collect();
        self.send(&Report::Write { edits, message: message.to_owned() })?;
        let published: Option<Published> = receive(&mut *self.line.lock())?;
        published.map(Written::Branch).context("the memory was not published")
    }
}
