//! Who changes the files: Reflex's own loop, or the user's Codex CLI or Claude Code.
//!
//! Such a program runs headless in the bench, with no key. Each run starts new and is told the
//! conversation so far, so that any runner can carry on.

mod claude_code;
mod codex;
mod follower;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_agent::{Agent, Entry, Error, Halt, Harness, Model, Relay, Result, Work};
use reflex_sandbox::{Exit, Sandbox, Task, Toolchains};
use serde_json::Value;

use self::follower::{Follower, Step};
use super::reporter::Reporter;
use super::watch::watch;
use crate::bench::Bench;

const BRIEF: &str = include_str!("brief.md");
const TOOLS: &str = include_str!("tools.md");
const PLACEHOLDER_KEY: &str = "reflex-adds-the-key-outside";

/// Works until there is an answer in words, as [`Agent::run`] does.
pub(crate) fn run(
    agent: &Agent,
    bench: &Bench,
    reporter: &Reporter,
    work: &mut Work,
) -> Result<String> {
    let Some(harness) = agent.model.harness() else { return agent.run(work) };
    loop {
        agent
            .supervisor
            .follow_ups()
            .into_iter()
            .for_each(|message| work.conversation.say(message));
        if let Some(answer) = work.conversation.last_answer() {
            return Ok(answer.to_owned());
        }
        run_once(harness, agent, bench, reporter, work)?;
    }
}

/// Lets a sandbox with these `toolchains` run the program, and returns its path there.
pub(super) fn lend(
    harness: Harness,
    sandbox: &Sandbox,
    toolchains: &mut Toolchains,
) -> anyhow::Result<String> {
    let (program, title) = (harness.program(), harness.title());
    if sandbox.image().is_some() {
        return Ok(program.to_owned());
    }
    let path = toolchains.show_own(program).with_context(|| {
        format!("`{program}` is not on PATH. Install {title}, or choose another implementer in the model settings")
    })?;
    Ok(path.display().to_string())
}

/// What a program is started with. The paths are in the sandbox.
struct Launch<'a> {
    program: &'a str,
    model: &'a Model,
    instructions: &'a str,
    /// The relay's origin.
    url: String,
    /// An empty folder for its settings and state.
    home: String,
    roots: Vec<String>,
    images: Vec<String>,
}

/// What a program is to find in the sandbox when it starts.
struct SettingsFile {
    path: String,
    content: String,
}

/// How to start one kind of program, and how to read its lines of JSON.
struct Dialect {
    start: fn(&Launch) -> (Task, SettingsFile),
    read: fn(&Value) -> Vec<Step>,
}

fn run_once(
    harness: Harness,
    agent: &Agent,
    bench: &Bench,
    reporter: &Reporter,
    work: &mut Work,
) -> Result<()> {
    let (session, halt) = (&bench.session, Halt::new(agent.supervisor, &agent.budget, &work.spent));
    halt.check()?;
    let dialect = match harness {
        Harness::Codex => codex::DIALECT,
        Harness::ClaudeCode => claude_code::DIALECT,
    };
    let secrets = bench.secrets().clone();
    let redact = move |request: &str| secrets.redact(request);
    let relay = Arc::new(Relay::new(agent.model, agent.budget, work.spent, redact));
    let home = format!("/var/tmp/{}-{:08x}", harness.program(), fastrand::u32(..));
    let task = prepare(&dialect, agent, bench, work, &relay, &home)?;

    let mut follower = Follower::new(dialect.read, bench, reporter, &relay, work);
    let ran = watch(
        session,
        |pass_on| session.run_streaming(&task, &mut |bytes| pass_on(bytes)),
        |bytes| follower.hear(bytes).and_then(|()| Ok(halt.check()?)),
    );
    let setback = relay.close();
    let ending = follower.finish();
    let outcome = ran.map_err(|error| error.downcast().unwrap_or_else(Error::Host))?;
    let (outcome, ending) = (outcome.map_err(anyhow::Error::from)?, ending?);
    let Err(complaint) = ending else { return Ok(()) };
    if let Some(setback) = setback {
        return Err(setback);
    }
    let log = || {
        let log = session.run(&Task::new(["tail", "-c", "1000", &format!("{home}/log")]));
        log.map(|log| log.output).unwrap_or_default()
    };
    let cause = reflex_agent::one_line(&complaint.unwrap_or_else(log), 1000);
    let advice = match outcome.exit {
        Exit::Code(126 | 127) => "Install it in the sandbox's image",
        _ => "Check its version, or choose another implementer",
    };
    Err(anyhow!("{} {} and gave no answer ({cause}). {advice}", harness.title(), outcome.ending())
        .into())
}

fn prepare(
    dialect: &Dialect,
    agent: &Agent,
    bench: &Bench,
    work: &Work,
    relay: &Arc<Relay>,
    home: &str,
) -> anyhow::Result<Task> {
    let (session, relay) = (&bench.session, relay.clone());
    let port = session.serve(move |connection| relay.serve(connection))?;
    let mut images = Vec::new();
    for entry in work.conversation.entries() {
        let Entry::User(message) = entry else { continue };
        for image in &message.images {
            let kind = image.media_type.trim_start_matches("image/");
            images.push(format!("{home}/image-{}.{}", images.len() + 1, kind));
            session.write(&images[images.len() - 1], &BASE64.decode(&image.base64)?)?;
        }
    }
    let launch = Launch {
        program: bench
            .program()
            .context("the bench was opened without the implementer's program")?,
        model: agent.model,
        instructions: &format!("{}{TOOLS}", agent.instructions),
        url: format!("http://127.0.0.1:{port}"),
        home: home.to_owned(),
        roots: bench.places().iter().map(|place| place.root.display().to_string()).collect(),
        images,
    };
    let (mut task, settings) = (dialect.start)(&launch);
    session.write(&settings.path, settings.content.as_bytes())?;

    let mut brief = format!("{BRIEF}{}", work.conversation.transcript());
    if !launch.images.is_empty() {
        brief += &format!("\nThe person's images, in order: {}\n", launch.images.join(", "));
    }
    if launch.roots.len() > 1 {
        brief += &format!("\nThe repositories are at: {}\n", launch.roots.join(", "));
    }
    task.input = brief.into();
    // Its diagnostics would break into its lines of JSON.
    let apart = ["/bin/sh", "-c", r#"exec "$@" 2>"$0""#, &format!("{home}/log")];
    task.argv.splice(..0, apart.map(Into::into));
    task.time_limit = Duration::MAX;
    Ok(task)
}
