//! What an agent can do in its sandbox.

mod browse;
mod commands;
mod files;
mod paths;
mod text;

use anyhow::Result;
use reflex_agent::{Halt, Message, Tool, ToolOutput};
use reflex_sandbox::Error;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub(super) use self::paths::prefix;
pub(crate) use self::text::as_text;
use super::reporter::Reporter;
use crate::bench::Bench;

/// A little under what the loop passes on whole.
const PAGE_BYTES: usize = 30 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rights {
    Read,
    Write,
}

pub(crate) fn of<'a>(
    bench: &'a Bench<'a>,
    reporter: &'a Reporter<'a>,
    rights: Rights,
) -> Vec<Box<dyn Tool + 'a>> {
    let kit = Kit { bench, reporter };
    let mut tools = vec![
        kit.tool::<browse::ListFiles>(),
        kit.tool::<files::ReadFile>(),
        kit.tool::<browse::Search>(),
        kit.tool::<files::ReadSkill>(),
    ];
    if rights == Rights::Write {
        tools.extend([
            kit.tool::<files::WriteFile>(),
            kit.tool::<files::EditFile>(),
            kit.tool::<commands::Shell>(),
            kit.tool::<commands::RunTests>(),
        ]);
    }
    tools
}

/// The name of the repository that holds a file, its plainest path, and its text as an agent sees it.
pub(crate) fn read<'a>(bench: &'a Bench<'a>, path: &str) -> Result<(&'a str, String, String)> {
    let location = paths::Location::of(bench, path)?;
    let bytes = bench.session.read(&location.inside())?;
    let path = paths::prefix(bench, location.place) + &location.path;
    Ok((location.place.name, path, as_text(&bench.secrets().redact_bytes(&bytes))))
}

/// A tool's input, and what the tool does with it.
trait Call: JsonSchema + DeserializeOwned + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;

    /// What the timeline shows beside the tool's name.
    fn subject(&self) -> String;

    fn run(&self, scene: &Scene) -> Result<Done>;
}

/// What one call works with.
struct Scene<'a> {
    bench: &'a Bench<'a>,
    halt: &'a Halt<'a>,
    console: &'a dyn Fn(&str),
}

struct Done {
    output: ToolOutput,
    /// One line, for the timeline.
    summary: String,
}

impl Done {
    fn well(content: impl Into<Message>, summary: impl Into<String>) -> Result<Self> {
        Ok(Self { output: ToolOutput::success(content), summary: summary.into() })
    }
}

/// A fault that the model is told of, and can mend.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Mendable(String);

fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(Mendable(reason.into()).into())
}

fn is_mendable(error: &anyhow::Error) -> bool {
    use Error::{File, NoPatch, NotStarted, ReportTooLarge};
    error.is::<Mendable>()
        || matches!(
            error.downcast_ref(),
            Some(File { .. } | NotStarted(_) | NoPatch(_) | ReportTooLarge { .. })
        )
}

#[derive(Clone, Copy)]
struct Kit<'a> {
    bench: &'a Bench<'a>,
    reporter: &'a Reporter<'a>,
}

impl<'a> Kit<'a> {
    fn tool<C: Call>(self) -> Box<dyn Tool + 'a> {
        let run = move |call: C, halt: &Halt| self.call(&call, halt);
        Box::new(reflex_agent::tool(C::NAME, C::DESCRIPTION.trim_end(), run))
    }

    fn call<C: Call>(&self, call: &C, halt: &Halt) -> Result<ToolOutput> {
        let secrets = self.bench.secrets();
        self.reporter.report_call(C::NAME, &secrets.redact(&call.subject()), |console| {
            let Done { mut output, summary } =
                match call.run(&Scene { bench: self.bench, halt, console }) {
                    Err(error) if is_mendable(&error) => Done {
                        output: ToolOutput::failure(error.to_string()),
                        summary: error.to_string(),
                    },
                    done => done?,
                };
            for refusal in self.bench.session.refusals() {
                self.reporter.progress(&refusal.to_string());
                output.content.text += &format!("\n{refusal}");
            }
            output.content.text = secrets.redact(&output.content.text);
            Ok((output, secrets.redact(&summary)))
        })
    }
}
