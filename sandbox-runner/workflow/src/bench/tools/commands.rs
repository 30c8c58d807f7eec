//! Running commands and tests.

use std::time::Duration;

use anyhow::Result;
use reflex_agent::ToolOutput;
use reflex_sandbox::{Patch, Task};
use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::Location;
use super::{Call, Done, PAGE_BYTES, Scene, refuse};
use crate::baseline::LiveTests;
use crate::bench::Place;
use crate::bench::watch::{Console, watch};

const USUAL_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 900;
/// Linux takes no longer argument.
const MAX_COMMAND_BYTES: usize = 100 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shell {
    command: String,
    /// The working folder. By default, the top of the first repository.
    dir: Option<String>,
    /// When to stop it: 120 by default, and at most 900.
    seconds: Option<u64>,
}

impl Call for Shell {
    const NAME: &str = "shell";
    const DESCRIPTION: &str = include_str!("descriptions/shell.md");

    fn subject(&self) -> String {
        self.command.clone()
    }

    fn run(&self, Scene { bench, halt, console, .. }: &Scene) -> Result<Done> {
        if self.command.len() > MAX_COMMAND_BYTES {
            return refuse(
                "The command is too long. Put it in a file with write_file, and run that.",
            );
        }
        let mut task = Task::shell(&self.command);
        if let Some(dir) = self.dir.as_deref().filter(|dir| !matches!(*dir, "" | ".")) {
            task.dir = Location::of(bench, dir)?.inside().into();
        }
        let seconds = self.seconds.unwrap_or(USUAL_SECONDS).clamp(1, MAX_SECONDS);
        task.time_limit = Duration::from_secs(seconds);

        let (session, mut console) = (&bench.session, Console::new(*console));
        let outcome = watch(
            session,
            |pass_on| session.run_streaming(&task, &mut |bytes| pass_on(bytes)),
            |bytes| {
                console.push(bytes);
                Ok(halt.check()?)
            },
        );
        console.finish();
        let outcome = outcome??;

        let start =
            outcome.output.ceil_char_boundary(outcome.output.len().saturating_sub(PAGE_BYTES));
        let cut = match start {
            0 => String::new(),
            _ => format!(" It printed {} bytes, of which this is the end.", outcome.output_bytes),
        };
        let summary = format!("It {}", outcome.ending());
        let text = format!("{summary}.{cut}\n{}", &outcome.output[start..]);
        Ok(Done {
            output: ToolOutput { content: text.into(), failed: !outcome.succeeded() },
            summary,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTests {
    /// Only the tests with this in their name. By default, all.
    filter: Option<String>,
}

impl Call for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str = include_str!("descriptions/run_tests.md");

    fn subject(&self) -> String {
        self.filter.as_deref().unwrap_or_default().to_owned()
    }

    fn run(&self, Scene { bench, halt, console, .. }: &Scene) -> Result<Done> {
        let (session, filter) = (&bench.session, self.filter.as_deref());
        let (mut texts, mut failed) = (Vec::new(), false);
        let all: Vec<_> = bench.places().iter().zip(bench.patches()?).collect();
        let is_changed = |(place, patch): &&(&Place, Patch)| place.base != patch.tree;
        let any_changed = all.iter().any(|one| is_changed(&one));
        for (place, patch) in all.iter().filter(|one| !any_changed || is_changed(one)) {
            let Place { workspace, base, config, root, name, .. } = place;
            let (repo, now, time) = (&workspace.repo, &patch.tree, halt.time_left());
            let tests = LiveTests { session, root, repo, config, base, now };
            let result = watch(session, |_| tests.run(filter, time), |_| Ok(halt.check()?))??;
            failed |= !result.passed;
            let title = if all.len() > 1 { format!("In {name}, ") } else { String::new() };
            texts.push(title + &result.text);
        }
        let text = texts.join("\n\n");
        let mut console = Console::new(*console);
        console.push(text.as_bytes());
        console.finish();
        let summary = text.lines().next().unwrap_or_default().to_owned();
        Ok(Done { output: ToolOutput { content: text.into(), failed }, summary })
    }
}
