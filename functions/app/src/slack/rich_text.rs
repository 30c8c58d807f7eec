//! From Markdown to Slack's rich text. Unlike Slack's own markup it is a tree whose texts are
//! literal, so nothing that a person or a model wrote can ping anyone or hide a link's target.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use reflex_schema::is_invisible;
use serde_json::{Value, json};

/// Slack refuses a message whose blocks take about 13,000 characters of JSON.
const MAX_MESSAGE_BYTES: usize = 10_000;
/// Small enough to fit a message however JSON escapes it.
const MAX_RUN_CHARS: usize = 1000;
const MAX_URL_BYTES: usize = 2000;
const MAX_INDENT: usize = 6;

const SECTION: &str = "rich_text_section";
const QUOTE: &str = "rich_text_quote";
const CODE: &str = "rich_text_preformatted";

/// One `rich_text` block for each message that the text needs.
pub fn blocks(markdown: &str) -> Vec<Value> {
    let mut writer = Writer::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(markdown, options).for_each(|event| writer.take(event));

    let (mut messages, mut bytes) = (Vec::<Vec<Value>>::new(), 0);
    for Run { container, element } in writer.runs {
        let fresh = json!({ "type": container, "elements": [] });
        let continues = |messages: &[Vec<Value>]| {
            messages.last().and_then(|it| it.last()).is_some_and(|it| it["type"] == container)
        };
        let (size, frame) = (element.to_string().len() + 1, fresh.to_string().len() + 1);
        bytes += size + if continues(&messages) { 0 } else { frame };
        if messages.is_empty() || bytes > MAX_MESSAGE_BYTES {
            messages.push(Vec::new());
            bytes = size + frame;
        }
        let is_open = continues(&messages);
        let message = messages.last_mut().expect("one was just added");
        if !is_open {
            message.push(fresh);
        }
        let elements = message.last_mut().and_then(|it| it["elements"].as_array_mut());
        elements.expect("a container was just added").push(element);
    }
    let block = |containers| json!({ "type": "rich_text", "elements": containers });
    messages.into_iter().map(block).collect()
}

/// Text in one style, or a link.
struct Run {
    container: &'static str,
    element: Value,
}

#[derive(Default)]
struct Writer {
    runs: Vec<Run>,
    bold: u32,
    italic: u32,
    strike: u32,
    quotes: u32,
    is_code: bool,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
    /// The target and the text so far of each link that is open.
    links: Vec<(String, String)>,
    /// The line breaks that come before the next text.
    breaks: usize,
    /// Whether nothing has followed a list item's marker yet.
    is_at_marker: bool,
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.text(&text, false);
            }
            Event::Code(code) => self.text(&code, true),
            Event::SoftBreak | Event::HardBreak => self.pause(1),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => self.bold += 1,
            Tag::Emphasis => self.italic += 1,
            Tag::Strikethrough => self.strike += 1,
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::CodeBlock(kind) => {
                // A page hides what follows a fence, and a reader must see all that they approve.
                if let CodeBlockKind::Fenced(label) = kind {
                    self.text(&label, false);
                    self.pause(1);
                }
                self.is_code = true;
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let indent = "    ".repeat((self.lists.len() - 1).min(MAX_INDENT));
                let marker = match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}.", std::mem::replace(next, *next + 1)),
                    _ => "•".into(),
                };
                self.pause(1);
                self.text(&format!("{indent}{marker} "), false);
                self.is_at_marker = true;
            }
            Tag::Paragraph if !self.is_at_marker => self.pause(1),
            Tag::TableCell if self.breaks == 0 && !self.runs.is_empty() => self.text(" | ", false),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.to_string(), String::new()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        let paragraph = if self.lists.is_empty() { 2 } else { 1 };
        match tag {
            TagEnd::Heading(_) | TagEnd::TableHead => {
                self.bold -= 1;
                self.pause(1);
            }
            TagEnd::Strong => self.bold -= 1,
            TagEnd::Emphasis => self.italic -= 1,
            TagEnd::Strikethrough => self.strike -= 1,
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::CodeBlock => {
                self.is_code = false;
                self.pause(1);
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.pause(if self.lists.is_empty() { 2 } else { 1 });
            }
            TagEnd::TableRow => self.pause(1),
            TagEnd::Paragraph | TagEnd::Table | TagEnd::HtmlBlock => self.pause(paragraph),
            TagEnd::Link | TagEnd::Image => {
                let Some((url, label)) = self.links.pop() else { return };
                self.link(&url, &label);
            }
            _ => {}
        }
    }

    /// A link shows its own address, after its label.
    fn link(&mut self, url: &str, label: &str) {
        let is_web = (url.starts_with("https://") || url.starts_with("http://"))
            && url.len() <= MAX_URL_BYTES
            && !url.contains(|c: char| c.is_whitespace() || is_invisible(c));
        let is_bare = label == url || label.is_empty();
        if !is_bare {
            self.text(label, false);
            self.text(" (", false);
        }
        if is_web && self.links.is_empty() {
            self.break_line();
            self.push(json!({ "type": "link", "url": url }));
        } else {
            self.text(url, false);
        }
        if !is_bare {
            self.text(")", false);
        }
    }

    fn pause(&mut self, breaks: usize) {
        self.breaks = self.breaks.max(breaks);
    }

    fn text(&mut self, text: &str, is_code_span: bool) {
        if let Some((_, label)) = self.links.last_mut() {
            return label.push_str(text);
        }
        let line = text.trim_end_matches('\n');
        let visible: Vec<char> = line.chars().filter(|&c| !is_invisible(c)).collect();
        let styles = [
            ("bold", self.bold > 0),
            ("italic", self.italic > 0),
            ("strike", self.strike > 0),
            ("code", is_code_span),
        ];
        let style: Value = styles.into_iter().filter(|(_, is_on)| *is_on).collect();
        for piece in visible.chunks(MAX_RUN_CHARS) {
            self.break_line();
            self.append(String::from_iter(piece), &style);
        }
        self.breaks += text.len() - line.len();
    }

    /// Slack starts a new line by itself where the container changes.
    fn break_line(&mut self) {
        let breaks = std::mem::take(&mut self.breaks).min(MAX_RUN_CHARS);
        if breaks > 0 && self.runs.last().is_some_and(|run| run.container == self.container()) {
            self.append("\n".repeat(breaks), &json!({}));
        }
        self.is_at_marker = false;
    }

    fn append(&mut self, text: String, style: &Value) {
        let (container, style) = (self.container(), Some(style).filter(|it| **it != json!({})));
        if let Some(last) = self.runs.last_mut()
            && last.container == container
            && last.element.get("style") == style
            && let Some(Value::String(earlier)) = last.element.get_mut("text")
            && earlier.len() + text.len() <= MAX_RUN_CHARS
        {
            return earlier.push_str(&text);
        }
        let mut element = json!({ "type": "text", "text": text });
        if let Some(style) = style {
            element["style"] = style.clone();
        }
        self.push(element);
    }

    fn push(&mut self, element: Value) {
        self.runs.push(Run { container: self.container(), element });
    }

    fn container(&self) -> &'static str {
        match (self.is_code, self.quotes) {
            (true, _) => CODE,
            (_, 0) => SECTION,
            _ => QUOTE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(markdown: &str) -> Vec<Value> {
        let children = |it: &Value| it["elements"].as_array().unwrap().clone();
        blocks(markdown).iter().flat_map(children).flat_map(|it| children(&it)).collect()
    }

    fn shown(markdown: &str) -> String {
        let text = |run: &Value| run["text"].as_str().or(run["url"].as_str()).unwrap().to_owned();
        runs(markdown).iter().map(text).collect()
    }

    #[test]
    fn markdown_keeps_its_shape_and_hides_nothing() {
        for (markdown, expected) in [
            ("## Plan\n\n1. One\n   - a\n2. Two\n\nEnd", "Plan\n1. One\n    • a\n2. Two\n\nEnd"),
            ("- a\n\n- b\r\n\r\n  c", "• a\n• b\nc"),
            ("| a | b |\n|-|-|\n| 1 | 2 |", "a | b\n1 | 2"),
            ("```\na\n\n  b\n```", "a\n\n  b"),
            ("[docs](https://example.com)", "docs (https://example.com)"),
            ("<!channel> <!-- é\u{200b} -->", "<!channel> <!-- é -->"),
        ] {
            assert_eq!(shown(markdown), expected);
        }
        assert_eq!(runs("**`a`**")[0]["style"], json!({ "bold": true, "code": true }));
        assert!(runs("[a](slack://open)").iter().all(|run| run["type"] == "text"));
    }

    #[test]
    fn any_text_fits_its_messages_and_loses_no_word() {
        let long = "\"é".repeat(3000);
        let pieces =
            ["word", "**", "`", "\n```\n", "\n> ", "\n- ", "\n\n", "[", "](https://a.b)", &long];
        let mut seed = 1_usize;
        for _ in 0..100 {
            let pick = |_| {
                seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
                pieces[(seed >> 16) % pieces.len()]
            };
            let markdown: String = (0..30).map(pick).collect();
            assert!(blocks(&markdown).iter().all(|it| it.to_string().len() < 10_100));
            assert!(runs(&markdown).iter().all(|run| run["text"] != ""));
            assert_eq!(shown(&markdown).matches("word").count(), markdown.matches("word").count());
        }
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::fuzz::{markup, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn any_markdown_fits_slacks_messages(text in markup(), times in 1..60usize) {
            for block in blocks(&text.repeat(times)) {
                prop_assert!(block["elements"][0]["elements"][0].is_object());
                prop_assert!(block.to_string().len() <= MAX_MESSAGE_BYTES + 100);
            }
        }
    }
}
