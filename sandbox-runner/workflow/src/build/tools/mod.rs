//! What an agent can do in its sandbox.

mod browse;
mod commands;
mod files;
mod paths;
mod text;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use reflex_agent::{Halt, Message, Tool, ToolOutput};
use reflex_git::Entry;
use reflex_sandbox::Error;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub(super) use self::paths::prefix;
pub(super) use self::text::as_text;
use super::bench::Bench;
use super::reporter::Reporter;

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
    let kit = Rc::new(Kit { bench, reporter, listing: RefCell::default() });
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

/// A tool's input, and what the tool does with it.
trait Call: JsonSchema + DeserializeOwned + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const MAY_WRITE: bool = false;

    /// What the timeline shows beside the tool's name.
    fn subject(&self) -> String;

    fn run(&self, scene: &Scene) -> Result<Done>;
}

/// What one call works with.
struct Scene<'a> {
    kit: &'a Kit<'a>,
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

struct Kit<'a> {
    bench: &'a Bench<'a>,
    reporter: &'a Reporter<'a>,
    /// Each repository's files, until something may have changed them.
    listing: RefCell<Option<Rc<[Vec<Entry>]>>>,
}

impl<'a> Kit<'a> {
    fn tool<C: Call>(self: &Rc<Self>) -> Box<dyn Tool + 'a> {
        let kit = self.clone();
        let run = move |call: C, halt: &Halt| kit.call(&call, halt);
        Box::new(reflex_agent::tool(C::NAME, C::DESCRIPTION.trim_end(), run))
    }

    fn call<C: Call>(&self, call: &C, halt: &Halt) -> Result<ToolOutput> {
        let secrets = self.bench.secrets();
        self.reporter.report_call(C::NAME, &secrets.redact(&call.subject()), |console| {
            if C::MAY_WRITE {
                self.listing.take();
            }
            let Done { mut output, summary } =
                match call.run(&Scene { kit: self, bench: self.bench, halt, console }) {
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

    /// The files that would be delivered now. Taking them as a tree needs no program in the image.
    fn listing(&self) -> Result<Rc<[Vec<Entry>]>> {
        if let Some(listing) = &*self.listing.borrow() {
            return Ok(listing.clone());
        }
        let trees = self.bench.places().iter().zip(self.bench.patches()?);
        let listing = trees.map(|(place, patch)| place.workspace.repo.entries(&patch.tree, &[]));
        Ok(self.listing.borrow_mut().insert(listing.collect::<Result<_, _>>()?).clone())
    }
}
