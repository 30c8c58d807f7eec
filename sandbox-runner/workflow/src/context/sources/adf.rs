//! The Atlassian Document Format, as text that reads like Markdown.

use serde_json::Value;

use crate::context::source::{each, text};

/// Nodes that are not known give their content. The JSON parser bounds the depth.
pub(super) fn to_text(node: &Value) -> String {
    let attribute = |name: &str| text(&node["attrs"][name]);
    let parts = || each(&node["content"]).map(to_text);
    let inline = || parts().collect::<String>();
    let joined = |between: &str| parts().collect::<Vec<_>>().join(between);
    let item = |mark: &str, text: String| format!("{mark}{}", text.replace('\n', "\n  "));
    match node["type"].as_str().unwrap_or_default() {
        "text" => each(&node["marks"]).fold(text(&node["text"]), marked),
        "hardBreak" => "\n".into(),
        "rule" => "---".into(),
        "mention" | "status" | "placeholder" => attribute("text"),
        "emoji" => attribute("shortName"),
        "inlineCard" | "blockCard" | "embedCard" => attribute("url"),
        "date" => {
            let time = attribute("timestamp").parse().ok();
            let time = time.and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
            time.map(|time| time.strftime("%F").to_string()).unwrap_or_default()
        }
        "media" | "mediaInline" => format!("[attachment {}]", attribute("alt")),
        "paragraph" | "caption" => inline(),
        "heading" => format!("## {}", inline()),
        "codeBlock" => format!("```{}\n{}\n```", attribute("language"), inline()),
        "bulletList" => parts().map(|it| item("- ", it)).collect::<Vec<_>>().join("\n"),
        "orderedList" => {
            let items = (1..).zip(parts()).map(|(number, it)| item(&format!("{number}. "), it));
            items.collect::<Vec<_>>().join("\n")
        }
        "taskItem" if attribute("state") == "DONE" => item("- [x] ", inline()),
        "taskItem" => item("- [ ] ", inline()),
        "decisionItem" => item("- Decided: ", inline()),
        "expand" | "nestedExpand" => format!("{}\n{}", attribute("title"), joined("\n\n")),
        "listItem" | "taskList" | "decisionList" | "table" => joined("\n"),
        "tableRow" => format!("| {} |", joined(" | ")),
        "tableCell" | "tableHeader" => joined(" "),
        _ => node.as_str().map_or_else(|| joined("\n\n"), str::to_owned),
    }
}

fn marked(words: String, mark: &Value) -> String {
    let target = text(&mark["attrs"]["href"]);
    match mark["type"].as_str() {
        Some("code") => format!("`{words}`"),
        // What was struck out no longer holds.
        Some("strike") => format!("~~{words}~~"),
        Some("link") if target != words => format!("{words} ({target})"),
        _ => words,
    }
}
