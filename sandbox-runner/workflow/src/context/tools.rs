//! A session's sources as a model's tools.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Result, ensure};
use reflex_agent::{Halt, Tool, ToolOutput, ToolSpec, one_line};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Context;
use super::fetch::{Fetch, tool_name, used_up};
use super::ledger::PAGE_BYTES;
use super::settings::Configured;
use super::source::Operation;
use crate::bench::reporter::Reporter;

/// An MCP server writes these, and the model is sent them with every request.
const DESCRIPTION_CHARS: usize = 2000;
const SCHEMA_BYTES: usize = 32 << 10;
const READ_MORE: &str = "Shows the next part of something that was fetched and cut short.";

struct SourceTool<'a> {
    spec: ToolSpec,
    context: &'a Context,
    reporter: &'a Reporter<'a>,
    source: &'a Arc<Configured>,
    operation: &'a str,
    begun: RefCell<Vec<(Value, Fetch)>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadMore {
    /// Such as `S3`.
    r#ref: String,
}

impl Context {
    /// A source that cannot list its tools has none, and is a gap.
    pub fn tools<'a>(&'a self, reporter: &'a Reporter<'a>) -> Vec<Box<dyn Tool + 'a>> {
        let mut tools: Vec<Box<dyn Tool + 'a>> = Vec::new();
        for granted in &self.granted {
            let source = &granted.configured;
            let note = |fault: &str| {
                let gap =
                    self.secrets().redact(&format!("{} could not be used: {fault}", source.name));
                let gap = one_line(&gap, 400);
                if self.ledger.lock().gaps.insert(gap.clone()) {
                    reporter.progress(&gap);
                }
            };
            let operations = granted.operations().as_ref().inspect_err(|fault| note(fault));
            for operation in operations.into_iter().flatten() {
                let name = tool_name(&source.name, &operation.name);
                match self.spec(&name, operation) {
                    Ok(_) if tools.iter().any(|tool| tool.spec().name() == name) => {
                        note(&format!("another source has a tool named {name}. Rename one"));
                    }
                    Ok(spec) => tools.push(Box::new(SourceTool {
                        spec,
                        context: self,
                        reporter,
                        source,
                        operation: &operation.name,
                        begun: RefCell::default(),
                    })),
                    Err(fault) => note(&format!("{fault:#}")),
                }
            }
        }
        if !tools.is_empty() {
            let read_on = move |input: ReadMore, _: &Halt| self.read_on(reporter, &input.r#ref);
            tools.push(Box::new(reflex_agent::tool("read_more", READ_MORE, read_on)));
        }
        tools
    }

    fn spec(&self, name: &str, operation: &Operation) -> Result<ToolSpec> {
        let (schema, secrets) = (operation.input.to_string(), self.secrets());
        let limit = SCHEMA_BYTES >> 10;
        ensure!(schema.len() <= SCHEMA_BYTES, "the schema of {name} is larger than {limit} KiB");
        let description = one_line(&secrets.redact(&operation.description), DESCRIPTION_CHARS);
        ToolSpec::new(name, &description, serde_json::from_str(&secrets.redact(&schema))?)
    }

    fn read_on(&self, reporter: &Reporter, name: &str) -> Result<ToolOutput> {
        let title = self.record(name).map(|record| record.title);
        reporter.report_call("read_more", &title.unwrap_or_default(), |_| {
            let mut ledger = self.ledger.lock();
            let output = match ledger.room(self.budget()).map(|room| ledger.read_on(name, room)) {
                Some(Some(text)) => return Ok((ToolOutput::success(text), "The next part".into())),
                Some(None) => ToolOutput::failure("No more of that is at hand. Fetch it again."),
                None => used_up(&mut ledger),
            };
            let summary = output.content.text.clone();
            Ok((output, summary))
        })
    }
}

impl SourceTool<'_> {
    fn start(&self, input: Value) -> Fetch {
        self.context.start(self.reporter, self.source, self.operation, input)
    }
}

impl Tool for SourceTool<'_> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn begin(&self, input: &Value) {
        self.begun.borrow_mut().push((input.clone(), self.start(input.clone())));
    }

    fn call(&self, input: Value, halt: &Halt) -> Result<ToolOutput> {
        let position = self.begun.borrow().iter().position(|(begun, _)| *begun == input);
        let fetch = match position {
            Some(position) => self.begun.borrow_mut().remove(position).1,
            None => self.start(input),
        };
        self.context.finish(self.reporter, fetch, PAGE_BYTES, &|| halt.check())
    }
}
