//! What a model can do besides talk.

use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::shape::Shape;
use crate::{Halt, Message};

pub trait Tool {
    fn spec(&self) -> &ToolSpec;

    /// Hears of each of a reply's calls before the first is made, so that slow ones can overlap.
    /// Only a tool that changes nothing may act on it.
    fn begin(&self, _input: &Value) {}

    /// `input` has passed the spec's schema. What the model can mend is a [`ToolOutput::failure`];
    /// an error ends the work. A slow tool watches `halt`.
    fn call(&self, input: Value, halt: &Halt) -> anyhow::Result<ToolOutput>;
}

pub struct ToolSpec {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) input: Shape,
}

impl ToolSpec {
    /// For a tool whose schema is known only at run time.
    pub fn new(name: &str, description: &str, schema: Value) -> anyhow::Result<Self> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        anyhow::ensure!(
            (1..=64).contains(&name.len()) && name.bytes().all(is_allowed),
            "{name:?} cannot be a tool's name. Use up to 64 letters, digits, `_` and `-`"
        );
        anyhow::ensure!(schema["type"] == "object", "the input of {name} must be an object");
        Ok(Self { name: name.into(), description: description.into(), input: Shape::new(schema)? })
    }

    pub fn schema_of<Input: JsonSchema>() -> Value {
        Shape::schema_of::<Input>()
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolOutput {
    pub content: Message,
    pub failed: bool,
}

impl ToolOutput {
    pub fn success(content: impl Into<Message>) -> Self {
        Self { content: content.into(), failed: false }
    }

    pub fn failure(content: impl Into<Message>) -> Self {
        Self { content: content.into(), failed: true }
    }

    /// For the protocols that have no field for a failure.
    pub(crate) fn marked_text(&self) -> String {
        format!("{}{}", if self.failed { "Error: " } else { "" }, self.content.text)
    }
}

/// A tool whose input is the struct `Input`. The model reads the doc comments of its fields.
pub fn tool<Input, Run>(
    name: &'static str,
    description: &str,
    run: Run,
) -> impl Tool + use<Input, Run>
where
    Input: JsonSchema + DeserializeOwned,
    Run: Fn(Input, &Halt) -> anyhow::Result<ToolOutput>,
{
    let spec = ToolSpec::new(name, description, Shape::schema_of::<Input>());
    Typed { spec: spec.expect("a built-in tool is well formed"), run, input: PhantomData }
}

struct Typed<Input, Run> {
    spec: ToolSpec,
    run: Run,
    input: PhantomData<fn(Input)>,
}

impl<Input, Run> Tool for Typed<Input, Run>
where
    Input: DeserializeOwned,
    Run: Fn(Input, &Halt) -> anyhow::Result<ToolOutput>,
{
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn call(&self, input: Value, halt: &Halt) -> anyhow::Result<ToolOutput> {
        match serde_json::from_value(input) {
            Ok(input) => (self.run)(input, halt),
            Err(fault) => Ok(ToolOutput::failure(format!("The input is not valid: {fault}"))),
        }
    }
}
