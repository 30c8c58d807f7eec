//! A rule's id and statement, and what the human's own words say.

use std::sync::LazyLock;

use regex::Regex;

use super::code::Node;

/// What a statement calls the code that may be anything.
pub const STAND_INS: [&str; 6] = ["x", "y", "z", "a", "b", "c"];
const MAX_QUOTED_CHARS: usize = 120;
const MAX_ID_BYTES: usize = 48;

#[derive(Clone)]
pub struct Wording {
    pub id: String,
    pub statement: String,
}

impl Wording {
    /// The id is made of the words of `title`.
    pub fn new(title: impl AsRef<str>, statement: String) -> Self {
        let mut words: Vec<String> = Vec::new();
        for word in split_words(title.as_ref()) {
            let length: usize = words.iter().map(|word| word.len() + 1).sum();
            if !words.contains(&word) && length + word.len() <= MAX_ID_BYTES {
                words.push(word);
            }
        }
        Self {
            id: if words.is_empty() { "convention".to_owned() } else { words.join("-") },
            statement,
        }
    }
}

/// The lower-case words of names in any case style.
pub fn split_words(text: &str) -> impl Iterator<Item = String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Z]*[a-z0-9]+|[A-Z][A-Z0-9]*").expect("a valid literal"));
    WORD.find_iter(text).map(|word| word.as_str().to_lowercase())
}

/// What a variable holds, as `err` says of `readErr`. A letter or two say nothing.
pub fn last_word(name: &str) -> Option<String> {
    split_words(name).last().filter(|word| word.len() > 2)
}

pub fn case_style(name: &str) -> &'static str {
    match name {
        _ if name.contains('-') => "kebab-case",
        _ if !name.contains(char::is_lowercase) => "capitals",
        _ if name.contains('_') => "snake_case",
        _ if name.starts_with(char::is_uppercase) => "PascalCase",
        _ if name.contains(char::is_uppercase) => "camelCase",
        _ => "lower case",
    }
}

/// Code as a Markdown span on one line, cut short if it is long.
pub fn quoted(code: &str) -> String {
    let mut code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = code.char_indices().nth(MAX_QUOTED_CHARS) {
        code.replace_range(cut.., "…");
    }
    if code.contains('`') { format!("`` {code} ``") } else { format!("`{code}`") }
}

/// Whether the words lay down a general practice, as opposed to asking for one change.
pub fn states_convention(words: &str) -> bool {
    static GENERAL: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(^|[.!?:;,\n]\s*|\b(please|we|you|should|must|to)\s+)";
        let phrases = [
            &*format!(
                r"{start}(always|never|prefer|avoid|stop using|(do not|don['’]?t) (ever )?(use|call|import|write|put|commit))\b"
            ),
            r"\bwe (only |all |usually |generally |no longer )?(use|prefer|write|keep|put|name|call|avoid|require|ban)\b",
            r"\b(use|call|import|follow|through|with) (our|the (project|repo|team|house|shared))\b",
            r"\buse\b[^.!?\n]{1,80}(\binstead\b|\brather than\b|, not\b|\beverywhere\b)",
            r"\b(by convention|(our|the|project|team) convention|house style|style guide|as a rule|from now on|going forward|in future)\b",
            r"\bin (this|our) (repo|repository|project|codebase|code base|team)\b",
            r"\b(is|are) (deprecated|banned|forbidden|not allowed)\b",
            r"\b(all|every|each) (\S+ ){1,4}(must|should|needs?)\b",
        ];
        Regex::new(&format!("(?i){}", phrases.join("|"))).expect("valid literals")
    });
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
        let phrases = r"(?i)\b(just this once|this time|for now|only here|here only|in this (one )?case|never mind)\b";
        Regex::new(phrases).expect("a valid literal")
    });
    GENERAL.is_match(words) && !PARTICULAR.is_match(words)
}

/// A body or a list of arguments, without its content.
pub fn outline(node: Node) -> Option<String> {
    let braces = if node.text().starts_with('{') { "{ … }" } else { "…" };
    match node {
        _ if node.is_block() => Some(braces.to_owned()),
        _ if node.is_argument_list() && !node.items().is_empty() => Some("(…)".to_owned()),
        _ => None,
    }
}

pub fn on_one_line(code: &str) -> String {
    let mut line = String::new();
    for next in code.lines().map(str::trim) {
        let runs_on = line.ends_with([':', '{', '}', ';']) || next.starts_with('}');
        line.push_str(if line.is_empty() {
            ""
        } else if runs_on {
            " "
        } else {
            "; "
        });
        line.push_str(next);
    }
    for repeated in ["…, …", "…; …", "… …", "……"] {
        while line.contains(repeated) {
            line = line.replace(repeated, "…");
        }
    }
    line.trim_end_matches(';').to_owned()
}

/// A kind of node as a person would say it.
pub fn kind_words(kind: &str) -> String {
    let plain = ["formal_", "public_", "required_"].iter().find_map(|word| kind.strip_prefix(word));
    plain
        .unwrap_or(kind)
        .replace("jsx", "JSX")
        .replace("arguments", "argument list")
        .replace('_', " ")
}

pub fn a_kind(kind: &str) -> String {
    let article = if kind.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
    format!("{article} {}", kind_words(kind))
}
