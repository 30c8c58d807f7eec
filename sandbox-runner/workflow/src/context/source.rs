//! What every source offers. Nothing here can write.

use anyhow::Result;
use reflex_agent::{Image, ToolSpec};
use reqwest::Url;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::api::refuse;

pub(super) trait Source: Send + Sync {
    fn operations(&self) -> Result<Vec<Operation>>;

    /// The operations, with their inputs, that fetch what a request names.
    fn named_in(&self, _request: &str) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page>;

    /// Tries the connection, and says in a line what answered.
    fn test(&self) -> Result<String>;
}

pub(super) struct Operation {
    pub name: String,
    pub description: String,
    pub input: Value,
}

impl Operation {
    pub fn new<Input: JsonSchema>(name: &str, description: &str) -> Self {
        let input = ToolSpec::schema_of::<Input>();
        Self { name: name.to_owned(), description: description.to_owned(), input }
    }
}

#[derive(Default)]
pub(super) struct Page {
    pub items: Vec<Item>,
    pub images: Vec<Image>,
    /// What to give as `cursor` for the next page.
    pub next: Option<String>,
    /// Whether its titles repeat what was asked. Those are the model's words, and cannot be cited.
    pub titles_repeat_input: bool,
}

#[derive(Clone)]
pub(super) struct Item {
    pub title: String,
    pub url: Option<Url>,
    pub text: String,
}

impl From<Item> for Page {
    fn from(item: Item) -> Self {
        Self { items: vec![item], ..Self::default() }
    }
}

pub(super) fn parse<Input: DeserializeOwned>(input: Value) -> Result<Input> {
    serde_json::from_value(input)
        .or_else(|fault| refuse(format!("The input is not valid: {fault}")))
}

/// A field of an answer, as text. Services leave out, add and retype fields.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn each(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

pub(super) fn cursor(value: &Value) -> Option<String> {
    Some(text(value)).filter(|cursor| !cursor.is_empty())
}

/// At most `bytes` of `text`. It ends before a word that is cut, as half a secret is not masked.
pub(super) fn start_of(text: &str, bytes: usize) -> &str {
    match text.len() <= bytes {
        true => text,
        false => text[..text.floor_char_boundary(bytes)]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-_+/=.%".contains(c)),
    }
}

/// A line for each field that has a value.
pub(super) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let filled = fields.into_iter().filter(|(_, value)| !matches!(&**value, "" | "{}" | "[]"));
    filled.map(|(name, value)| format!("{name}: {value}\n")).collect()
}

/// The web addresses in `text`, bare or in Markdown's or Slack's markup.
pub(super) fn links(text: &str) -> impl Iterator<Item = Url> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]|\"`".contains(c));
    let words = words.filter(|word| word.starts_with("http"));
    words.filter_map(|word| Url::parse(word.trim_end_matches(['.', ',', ';', ':', '!', '?'])).ok())
}

pub(super) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// The part of a link's path that follows the part `name`.
pub(super) fn after<'a>(url: &'a Url, name: &str) -> Option<&'a str> {
    url.path_segments()?.skip_while(|part| *part != name).nth(1)
}
