//! Finding things out: an agent that reads code and sources and changes nothing, and the session
//! around it that ends with a report.

mod citations;
mod session;

use reflex_agent::{Agent, Model, Tool, Work};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub(crate) use self::citations::{Checker, Claim};
pub use self::session::Request;
pub(crate) use self::session::{Conclusion, Inquiry, run};
use crate::bench::reporter::Reporter;
use crate::bench::tools::{self, Rights};
use crate::bench::{Bench, guidance};
use crate::context::Context;

pub(crate) struct Investigator<'a> {
    pub bench: &'a Bench<'a>,
    pub context: &'a Context,
    pub reporter: &'a Reporter<'a>,
    pub model: &'a Model,
    /// Its instructions. The repository's own, and those about sources, are added.
    pub role: &'a str,
    pub more_tools: &'a [&'a dyn Tool],
}

impl Investigator<'_> {
    /// Works until the model answers with a `T` that passes its schema.
    pub fn ask<T: JsonSchema + DeserializeOwned>(
        &self,
        work: &mut Work,
    ) -> reflex_agent::Result<T> {
        let Self { bench, context, reporter, model, role, more_tools } = *self;
        let mut own = tools::of(bench, reporter, Rights::Read);
        own.extend(context.tools(reporter));
        let mut tools: Vec<&dyn Tool> = own.iter().map(|tool| &**tool as &dyn Tool).collect();
        tools.extend(more_tools.iter().map(|&tool| tool as &dyn Tool));
        let instructions = format!("{role}\n{}{}", guidance::of(bench)?, context.instructions());
        Agent { tools: &tools, supervisor: reporter, ..Agent::new(model, &instructions) }.ask(work)
    }
}
