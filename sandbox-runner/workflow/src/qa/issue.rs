//! A reproduced bug as an issue. What a model or a page wrote is never markup in it.

use reflex_rules::markdown::fenced;
use reflex_schema::{Bug, Reproduction, SymptomKind, markdown_text};
use serde_json::{Value, json};

/// With these, it stays under the 32,767 characters that Jira takes.
const MAX_STEPS: usize = 30;

pub(super) struct Text(Vec<Block>);

enum Block {
    Heading(&'static str),
    Paragraph(String),
    Steps(Vec<String>),
    Code(String),
}

impl Text {
    /// `found` says on what it was found.
    pub fn of(bug: &Bug, seen: &Reproduction, found: &str) -> Self {
        let prose = |text: &str| -> Vec<_> { paragraphs(text).map(Block::Paragraph).collect() };
        let mut blocks = prose(&bug.problem);
        let skipped = seen.steps.len().saturating_sub(MAX_STEPS);
        blocks.push(Block::Heading("Steps to reproduce"));
        blocks.extend(
            (skipped > 0).then(|| {
                Block::Paragraph(format!("After {skipped} steps that the session lists:"))
            }),
        );
        blocks.push(Block::Steps(seen.steps[skipped..].to_vec()));
        blocks.extend([Block::Heading("What happens"), Block::Paragraph(seen.observed.clone())]);
        blocks.extend((!seen.detail.is_empty()).then(|| Block::Code(seen.detail.clone())));
        if !seen.unreachable.is_empty() {
            let hosts = seen.unreachable.join(", ");
            blocks.extend(prose(&format!(
                "The page could not reach {hosts} from the sandbox, which may play a part."
            )));
        }
        if !bug.suggested_fix.trim().is_empty() {
            blocks.push(Block::Heading("Suggested fix"));
            blocks.extend(prose(&bug.suggested_fix));
        }
        let records = [
            ("Console", seen.console.join("\n")),
            ("Requests", seen.network.join("\n")),
            ("The application's log", seen.log.clone()),
        ];
        for (title, record) in records.into_iter().filter(|(_, record)| !record.is_empty()) {
            blocks.extend([Block::Heading(title), Block::Code(record)]);
        }
        let judged = if seen.kind == SymptomKind::Content {
            "That these words are wrong, the"
        } else {
            "The"
        };
        let severity = format!("{:?}", bug.severity).to_lowercase();
        blocks.push(Block::Heading("Origin"));
        blocks.push(Block::Paragraph(format!(
            "Reflex found this in {found}, and reproduced it in a new browser. {judged} explanation, \
             the fix and the severity ({severity}) are a model's opinion."
        )));
        Self(blocks)
    }

    pub fn markdown(&self) -> String {
        let block = |block: &Block| match block {
            Block::Heading(title) => format!("### {title}"),
            Block::Paragraph(text) => markdown_text(text),
            Block::Steps(steps) => numbered(steps),
            Block::Code(code) => fenced(code, "text").trim().to_owned(),
        };
        self.0.iter().map(block).collect::<Vec<_>>().join("\n\n")
    }

    /// In the Atlassian Document Format.
    pub fn document(&self) -> Value {
        let node = |kind: &str, text: &str| json!({ "type": kind, "content": [{ "type": "text", "text": text }] });
        let block = |block: &Block| match block {
            Block::Heading(title) => {
                let mut heading = node("heading", title);
                heading["attrs"] = json!({ "level": 3 });
                heading
            }
            Block::Paragraph(text) => node("paragraph", text),
            Block::Steps(steps) => {
                let item = |step: &String| json!({ "type": "listItem", "content": [node("paragraph", step)] });
                json!({ "type": "orderedList", "content": steps.iter().map(item).collect::<Vec<_>>() })
            }
            Block::Code(code) => node("codeBlock", code),
        };
        json!({ "type": "doc", "version": 1, "content": self.0.iter().map(block).collect::<Vec<_>>() })
    }
}

/// Those that are not empty, each on one line.
pub(super) fn paragraphs(text: &str) -> impl Iterator<Item = String> {
    text.split("\n\n").map(reflex_schema::one_line).filter(|paragraph| !paragraph.is_empty())
}

pub(super) fn numbered(steps: &[String]) -> String {
    let lines = (1..).zip(steps).map(|(number, step)| format!("{number}. {}", markdown_text(step)));
    lines.collect::<Vec<_>>().join("\n")
}
