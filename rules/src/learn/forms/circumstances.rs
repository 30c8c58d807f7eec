//! What can be true of a construct's place, as a rule and in words.

use serde_json::{Value, json};

use crate::learn::code::{JUMPS, Node};
use crate::learn::matching::{exactly, never_reassigned};
use crate::learn::wording::{a_kind, quoted, split_words};

#[derive(Clone)]
pub struct Circumstance {
    pub rule: Value,
    /// How a statement goes on to say it. Empty if it goes without saying.
    pub words: String,
}

impl Circumstance {
    pub fn new(rule: Value, words: impl Into<String>) -> Self {
        Self { rule, words: words.into() }
    }
}

/// What may set the corrected places apart from those that were left alone.
pub fn telling(node: Node) -> Vec<Circumstance> {
    let named = name(node).into_iter().chain(first_word(node));
    markers(node, |_| true).into_iter().chain(named).chain(holder(node)).collect()
}

/// The construct that holds `node` directly.
pub fn parent(node: Node) -> Option<Circumstance> {
    let parent = node.parent()?;
    let is_plain = parent.parent().is_none()
        || parent.is_parameter_list()
        || matches!(parent.kind(), "block" | "class_body" | "statement_list" | "statement_block");
    let words = if is_plain { String::new() } else { format!(" in {}", a_kind(parent.kind())) };
    Some(Circumstance::new(json!({ "inside": { "kind": parent.kind() } }), words))
}

/// The construct to which the list around `node` belongs.
fn holder(node: Node) -> Option<Circumstance> {
    let holder = node.lineage().nth(2)?;
    let rule = json!({ "inside": { "inside": { "kind": holder.kind() } } });
    Some(Circumstance::new(rule, format!(" in {}", a_kind(holder.kind()))))
}

/// The class around `member`, if its own modifiers leave nothing for `modifier` to do.
pub fn class_that_implies(member: Node, modifier: Node) -> Option<Circumstance> {
    let class = member.lineage().nth(2).filter(|own| own.kind() == "class_declaration")?;
    let has_it = class.parts().iter().any(|own| own.hash() == modifier.hash());
    let (rule, verb) = match (modifier.text(), has_it) {
        ("final", true) => (has_marker(modifier), "is"),
        ("public", false) if !member.code.is_script() => {
            (json!({ "not": has_marker(modifier) }), "is not")
        }
        _ => return None,
    };
    let words = format!(" of a class that {verb} {}", quoted(modifier.text()));
    Some(Circumstance::new(json!({ "inside": { "inside": rule } }), words))
}

/// The handler of errors in which `node` stands.
pub fn handler(node: Node) -> Option<Circumstance> {
    let mut around = node.lineage().take_while(|outer| !outer.is_function());
    let kind = around.find(|outer| outer.is_handler())?.kind();
    let rule = json!({ "inside": { "kind": kind, "stopBy": "end" } });
    Some(Circumstance::new(rule, format!(" in {}", a_kind(kind))))
}

/// The function that is given `node`, or the keyword that takes it.
pub fn taker(node: Node) -> Option<Circumstance> {
    let list = node.lineage().take(2).find(|own| own.is_argument_list());
    if let Some(call) = list.and_then(Node::parent) {
        let name = call.head()?.text();
        let has = json!({ "regex": format!(r"(^|\W){}$", regex::escape(name)) });
        let called = json!({ "inside": { "kind": call.kind(), "has": has } });
        let rule = if list == Some(node) { called } else { json!({ "inside": called }) };
        return Some(Circumstance::new(rule, format!(" in {}", quoted(&format!("{name}()")))));
    }
    let word = node.previous().filter(|token| token.is_keyword())?.text();
    let last = word.rsplit(' ').next()?;
    let rule = json!({
        "inside": { "kind": node.parent()?.kind() },
        "follows": { "regex": format!("^(not )?{last}$") },
    });
    Some(Circumstance::new(rule, format!(" after {}", quoted(last))))
}

/// The last statement of a function.
pub fn tail(node: Node) -> Option<Circumstance> {
    let statement = node.statement();
    let (block, function) = (statement.parent()?, statement.lineage().nth(2)?);
    let last = json!({
        "nthChild": { "position": 1, "reverse": true },
        "inside": { "inside": { "kind": function.kind() } },
    });
    let rule = if statement == node { last } else { json!({ "inside": last }) };
    (function.is_function() && block.named_children().last() == Some(statement))
        .then(|| Circumstance::new(rule, " at the end of a function"))
}

pub fn name(node: Node) -> Option<Circumstance> {
    let name = node.child("name")?.text();
    let rule = json!({ "has": { "field": "name", "regex": exactly(name) } });
    Some(Circumstance::new(rule, format!(" named {}", quoted(name))))
}

pub fn first_word(node: Node) -> Option<Circumstance> {
    let name = node.child("name")?.text();
    let word = name.get(..split_words(name).next()?.len()).filter(|word| *word != name)?;
    let rule = json!({ "has": { "field": "name", "regex": format!("^{}", regex::escape(word)) } });
    Some(Circumstance::new(rule, format!(" named {}", quoted(&format!("{word}…")))))
}

/// The modifiers and annotations of `node` that are `wanted`.
pub fn markers(node: Node, wanted: impl Fn(Node) -> bool) -> Vec<Circumstance> {
    let is_marker = |part: &Node| {
        part.is_marker() && (part.is_named() || part.parent() != Some(node)) && wanted(*part)
    };
    let said = |marker: Node| {
        let words = format!(" that is {}", quoted(&marker_text(marker)));
        Circumstance::new(has_marker(marker), words)
    };
    node.parts().into_iter().filter(is_marker).map(said).collect()
}

/// A marker without its arguments.
pub fn marker_text(marker: Node) -> String {
    let text = marker.text();
    if marker.is_annotation() { text.split('(').next().unwrap_or(text) } else { text }.to_owned()
}

/// Matches what has the same modifier or annotation.
pub fn has_marker(marker: Node) -> Value {
    let end = if marker.is_annotation() { r"(\(|$)" } else { "$" };
    let has =
        json!({ "has": { "regex": format!("^{}{end}", regex::escape(&marker_text(marker))) } });
    match marker.parent().filter(|list| list.is_modifier_list()) {
        Some(list) => json!({ "has": { "kind": list.kind(), "has": has["has"] } }),
        None => has,
    }
}

/// Its value is a literal, or else of the same kind as here.
pub fn value(node: Node) -> Option<Circumstance> {
    let value = node.child("value").or(node.child("right"))?;
    let (mut has, words) = match value.is_literal() {
        true => (
            json!({ "regex": r#"^(-?[\d._]+|true|false|True|False|'[^']*'|"[^"]*")$"# }),
            "a literal".into(),
        ),
        false => (json!({ "kind": value.kind() }), a_kind(value.kind())),
    };
    has["field"] = value.field().into();
    Some(Circumstance::new(json!({ "has": has }), format!(" whose value is {words}")))
}

/// The branch before an `else` never runs on into it.
pub fn jumps(node: Node) -> Option<Circumstance> {
    let branch = node.child("consequence")?;
    let last = branch.statements().pop().filter(|last| last.is_jump())?;
    let jump = format!(r"^({JUMPS})\b");
    let mut has = json!({ "regex": jump, "nthChild": { "position": 1, "reverse": true } });
    if last.parent() != Some(branch) {
        has = json!({ "has": has });
    }
    let rule = json!({ "has": { "field": branch.field(), "has": has } });
    Some(Circumstance::new(rule, " whose first branch jumps away"))
}

/// The variable that `node` declares keeps its first value.
pub fn constant(node: Node) -> Option<Circumstance> {
    let declarator = node.child("declarator").unwrap_or(node);
    let name = declarator.child("name").or(declarator.child("pattern"))?;
    let mut binds = json!({ "has": { "field": name.field(), "pattern": "$NAME" } });
    if declarator != node {
        binds = json!({ "has": binds });
    }
    let rule = json!({ "all": [binds, never_reassigned(node)] });
    (!node.is_function() && node.child("body").is_none())
        .then(|| Circumstance::new(rule, " that keeps its value"))
}

/// A function that has no use for a `this` or `arguments` of its own.
pub fn without_this() -> Circumstance {
    let has = json!({ "regex": "^(this|arguments)$", "stopBy": "end" });
    Circumstance::new(json!({ "not": { "has": has } }), "")
}
