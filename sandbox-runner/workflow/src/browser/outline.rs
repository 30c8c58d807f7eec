//! A page as its accessibility tree shows it: a line for each thing that a person can perceive.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::Result;
use reflex_agent::one_line;
use serde_json::Value;

use super::recorder::text;
use super::step::Target;

const NAME_CHARS: usize = 300;
const MAX_INDENT: usize = 12;
pub const TEXT: &str = "text";
/// Roles that only hold other things. They get a line only if they have a name.
const WRAPPERS: [&str; 9] = [
    "",
    "none",
    "generic",
    "paragraph",
    "LabelText",
    "MenuListPopup",
    "rowgroup",
    "strong",
    "emphasis",
];
const HIDDEN: [&str; 3] = ["InlineTextBox", "ListMarker", "LineBreak"];
const STATES: [&str; 8] =
    ["checked", "disabled", "expanded", "focused", "invalid", "pressed", "required", "selected"];

pub struct Outline {
    pub title: String,
    pub url: String,
    lines: Vec<Line>,
    is_whole: bool,
}

struct Line {
    depth: usize,
    role: String,
    name: String,
    /// Its value, states and destination.
    more: String,
    /// The DOM node, as the browser numbers them.
    node: Value,
}

impl Outline {
    /// At most `most` lines. `nodes` has the root first, and `fetch` gives the children of a node
    /// that it lacks.
    pub fn new(
        nodes: Vec<Value>,
        mut fetch: impl FnMut(&Value) -> Result<Vec<Value>>,
        most: usize,
        origin: &str,
    ) -> Result<Self> {
        let root = nodes.first().cloned().unwrap_or_default();
        let with_id = |node: Value| (text(&node["nodeId"]).to_owned(), node);
        let mut unvisited: HashMap<_, _> = nodes.into_iter().skip(1).map(with_id).collect();
        let mut children = |node: &Value| -> Result<Vec<Value>> {
            let ids = node["childIds"].as_array().map_or(&[][..], Vec::as_slice);
            if ids.iter().any(|id| !unvisited.contains_key(text(id))) {
                unvisited.extend(fetch(&node["nodeId"])?.into_iter().map(with_id));
            }
            Ok(ids.iter().rev().filter_map(|id| unvisited.remove(text(id))).collect())
        };
        let mut lines: Vec<Line> = Vec::new();
        // Each with its depth, and the line that holds it.
        let mut pending: Vec<(Value, usize, Option<usize>)> =
            children(&root)?.into_iter().map(|child| (child, 0, None)).collect();
        while let Some((node, mut depth, mut holder)) = pending.pop_if(|_| lines.len() < most) {
            let (role, name) = (text(&node["role"]["value"]), tidy(text(&node["name"]["value"])));
            let role = if role == "StaticText" { TEXT } else { role };
            let is_echo = || holder.is_some_and(|holder| lines[holder].name.contains(&name));
            if HIDDEN.contains(&role) || (role == TEXT && (name.is_empty() || is_echo())) {
                continue;
            }
            if node["ignored"] != true && !(name.is_empty() && WRAPPERS.contains(&role)) {
                let (more, node) = (details(&node, origin), node["backendDOMNodeId"].clone());
                lines.push(Line { depth, role: role.to_owned(), name, more, node });
                (depth, holder) = (depth + 1, Some(lines.len() - 1));
            }
            if role != TEXT && property(&node, "editable") != "plaintext" {
                pending.extend(children(&node)?.into_iter().map(|child| (child, depth, holder)));
            }
        }
        let url = shortened(text(property(&root, "url")), origin);
        Ok(Self {
            title: tidy(text(&root["name"]["value"])),
            url,
            lines,
            is_whole: pending.is_empty(),
        })
    }

    pub fn find(&self, target: &Target) -> Option<&Value> {
        let name = tidy(&target.name);
        let mut alike = self.lines.iter().filter(|it| it.role == target.role && it.name == name);
        Some(&alike.nth(target.index())?.node)
    }

    /// The lines from number `from` on, as many as fit in about `bytes`.
    pub fn show(&self, from: usize, bytes: usize) -> String {
        let mut shown = format!("Page {:?} at {}\n", self.title, self.url);
        let mut counts: HashMap<_, u32> = HashMap::new();
        for (Line { depth, role, name, more, .. }, number) in self.lines.iter().zip(1..) {
            let nth = counts.entry((role, name)).and_modify(|nth| *nth += 1).or_insert(1);
            if number < from {
                continue;
            }
            if shown.len() > bytes {
                return shown + &more_from(number);
            }
            let indent = "  ".repeat(*depth.min(&MAX_INDENT));
            let name = if name.is_empty() { String::new() } else { format!(" {name:?}") };
            let nth = if *nth > 1 { format!(" nth={nth}") } else { String::new() };
            let _ = writeln!(shown, "{indent}{role}{name}{nth}{more}");
        }
        if self.is_whole { shown } else { shown + &more_from(self.lines.len() + 1) }
    }
}

fn more_from(line: usize) -> String {
    format!("[browser_read gives more, from line {line}]")
}

fn shortened(url: &str, origin: &str) -> String {
    one_line(url.strip_prefix(origin).filter(|it| it.starts_with('/')).unwrap_or(url), NAME_CHARS)
}

fn tidy(name: &str) -> String {
    one_line(name, NAME_CHARS)
}

fn property<'a>(node: &'a Value, name: &str) -> &'a Value {
    let found = node["properties"].as_array().into_iter().flatten().find(|it| it["name"] == name);
    found.map_or(&Value::Null, |property| &property["value"]["value"])
}

fn details(node: &Value, origin: &str) -> String {
    let mut details = match &node["value"]["value"] {
        Value::Null => String::new(),
        Value::String(value) => format!(" = {:?}", tidy(value)),
        value => format!(" = {value}"),
    };
    for state in STATES {
        if *property(node, state) == true || property(node, state) == "true" {
            let _ = write!(details, " [{state}]");
        }
    }
    if node["role"]["value"] == "link" {
        let _ = write!(details, " → {}", shortened(text(property(node, "url")), origin));
    }
    details
}
