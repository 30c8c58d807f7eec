//! Adds a member to a JSON object or list, or takes one out. Each exactly reverses the other.

use jsonc_parser::ast::{Array, Object};
use jsonc_parser::common::{Range, Ranged};
use serde_json::Value;

/// Where an object or a list, and each of its members, lies in a text.
pub struct Members {
    whole: Range,
    each: Vec<Range>,
}

impl From<&Object<'_>> for Members {
    fn from(object: &Object) -> Self {
        Self { whole: object.range, each: object.properties.iter().map(Ranged::range).collect() }
    }
}

impl From<&Array<'_>> for Members {
    fn from(list: &Array) -> Self {
        Self { whole: list.range, each: list.elements.iter().map(Ranged::range).collect() }
    }
}

impl Members {
    pub fn count(&self) -> usize {
        self.each.len()
    }

    /// `text` with a new last member, laid out like the one before it. A list's has no `key`.
    pub fn append(&self, text: &str, key: Option<&str>, value: &Value) -> String {
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let (at, added) = match self.each.last() {
            Some(last) => {
                let gap = &text[text[..last.start].trim_end().len()..last.start];
                let (gap, value) = if gap.contains('\n') {
                    let line = new_line_like(text, last.start);
                    (line.clone(), laid_out(text, value, &line))
                } else {
                    (gap.to_owned(), value.to_string())
                };
                (last.end, format!(",{gap}{key}{value}"))
            }
            None => {
                let outer = new_line_like(text, self.whole.start);
                let inner = format!("{outer}{}", indent_step(text));
                let value = laid_out(text, value, &inner);
                (self.whole.start + 1, format!("{inner}{key}{value}{outer}"))
            }
        };
        [&text[..at], &added, &text[at..]].concat()
    }

    /// `text` without the member that holds the byte at `inside`. It must not be the only one.
    pub fn remove(&self, text: &str, inside: usize) -> String {
        let (start, end) = match self.each.partition_point(|member| member.end <= inside) {
            0 => (self.each[0].start, self.each[1].start),
            position => (self.each[position - 1].end, self.each[position].end),
        };
        [&text[..start], &text[end..]].concat()
    }
}

fn laid_out(text: &str, value: &Value, new_line: &str) -> String {
    let indented =
        |line: &str| indent_step(text).repeat(indent_of(line).len() / 2) + line.trim_start();
    format!("{value:#}").lines().map(indented).collect::<Vec<_>>().join(new_line)
}

/// A line break, and the indent of the line that holds the byte at `at`.
fn new_line_like(text: &str, at: usize) -> String {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..];
    format!("{}{}", if text.contains("\r\n") { "\r\n" } else { "\n" }, indent_of(line))
}

fn indent_step(text: &str) -> &str {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ")
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
