//! A turn that parses a visitor's code. This program runs it inside the sandbox, where a fault in
//! a parser can reach nothing, and the runner relays what it reports.

use std::io::BufReader;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use reflex_git::{Oid, TreeEdit};
use reflex_rules::memory::is_memory_path;
use reflex_sandbox::{Access, Connection, Place, Sandbox, Settings, Task, Workspace};
use reflex_schema::Ending;

use super::PASTED;
use super::guest::{BUNDLE, Order, Report, receive, send};
use crate::Host;
use crate::runner::host::ServerHost;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_REPORTS: usize = 500;

pub(in crate::runner) fn teach(host: &ServerHost, base: &Oid, serves_team: bool) -> Result<Ending> {
    let (job, repo) = (host.job, &host.mirrors[0].repo);
    let sandbox = Sandbox::new(Settings::load_for(serves_team)?)?;
    let mut toolchains = sandbox.toolchains(&Place::default(), &[] as &[&str])?;
    let program = toolchains.lend(&env::current_exe()?);
    let files = Workspace::new()?.with_tree(repo, &repo.empty_tree()?, &toolchains)?;
    let offline = Access { only_hosts: Some(Vec::new()), ..Access::default() };
    let session = sandbox.start(files, &offline)?;
    let bundle = repo.git("bundle").args(["create", "--quiet", "-", "--branches", "--tags"]);
    session.write(BUNDLE, &bundle.bytes()?)?;

    // Whichever comes first: the program's connection, or its end.
    let (connected, first) = mpsc::channel();
    let ended = connected.clone();
    let port = session.serve(move |connection| drop(connected.send(Some(connection))))?;
    let command = [program.into_os_string(), "confined-turn".into(), port.to_string().into()];
    let task = Task { time_limit: TIME_LIMIT, ..Task::new(command) };
    let order = Order {
        task: job.task.clone(),
        checkpoint: job.checkpoint.clone(),
        decision: job.decision.clone(),
        head: host.mirrors[0].head.clone(),
        base: base.clone(),
    };
    thread::scope(|scope| {
        let run = scope.spawn(|| {
            let outcome = session.run(&task);
            session.stop();
            drop(ended.send(None));
            outcome
        });
        let ending = first.recv()?.map(|connection| relay(host, connection, &order));
        let ending = ending.transpose().map(Option::flatten);
        if !matches!(ending, Ok(None)) {
            session.stop();
        }
        let outcome = run.join().expect("a session does not panic");
        match ending? {
            Some(ending) => Ok(ending),
            None => {
                let outcome = outcome?;
                tracing::warn!(session = job.session_id, "a confined turn: {}", outcome.output);
                bail!("the sandbox that read this code {}. Try a smaller example", outcome.ending())
            }
        }
    })
}

/// `None` if the program went away without an ending. Nothing that it says is trusted further than
/// this visitor's own session and memory.
fn relay(host: &ServerHost, connection: Connection, order: &Order) -> Result<Option<Ending>> {
    let mut line = BufReader::new(connection);
    send(line.get_mut(), order)?;
    for _ in 0..MAX_REPORTS {
        let Some(report) = receive(&mut line)? else { return Ok(None) };
        ensure!(!host.is_cancelled(), "the session was cancelled");
        match report {
            Report::Event(event) => host.emit(event),
            Report::Checkpoint(state) => host.checkpoint(state)?,
            Report::Write { edits, message } => {
                order.decision.as_ref().context("nothing has been approved")?;
                let edits: Vec<_> = edits.into_iter().map(TreeEdit::from).collect();
                ensure!(edits.iter().all(|edit| is_memory_path(&edit.path)), "that is no memory");
                send(line.get_mut(), &host.write_branch(PASTED, &edits, &message)?)?;
            }
            Report::Ended(ending) => return Ok(Some(ending)),
            Report::Failed(cause) => bail!(cause),
        }
    }
    bail!("this code gave more than {MAX_REPORTS} events. Try a smaller example")
}
