//! Tells which checks can run on an [outline](super::outline): those whose verdict on a node never
//! depends on the syntax inside a body that the node holds, or that stands beside it.

use std::collections::HashSet;

use ast_grep_core::matcher::PatternNode;
use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use serde_json::Value;

use super::fix::variables::names_in;
use super::needs::{is_ellipsis, pattern_of};

pub(super) fn ignores_bodies(check: &SyntaxCheck, language: SupportLang) -> bool {
    let constraints = check.constraints.iter().filter_map(Value::as_object).flatten();
    let rules = constraints.map(|(_, rule)| (rule, Subject::Other));
    let rules = rules.chain([(&check.rule, Subject::Holder)]);
    check.transform.is_none()
        && distinct(rules.map(|(rule, subject)| variables(rule, subject, language))).is_some()
}

/// The node that a part of a rule is asked about.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    /// The match, or a node around it. Its own children are always parsed.
    Holder,
    /// It may be a body that was left empty.
    Other,
}

/// The variables that `rule` binds. `None` if it could look into a body.
fn variables(rule: &Value, subject: Subject, language: SupportLang) -> Option<HashSet<String>> {
    let part = |(key, value): (&String, &Value)| {
        let each =
            || value.as_array().into_iter().flatten().map(|r| variables(r, subject, language));
        match key.as_str() {
            "regex" | "field" | "range" => Some(HashSet::new()),
            // A selector, such as `a:has(b)`, is more than a kind.
            "kind" => value.as_str().filter(|kind| !kind.contains(':')).map(|_| HashSet::new()),
            "stopBy" if value.is_string() => Some(HashSet::new()),
            "all" => distinct(each()),
            "any" => each().try_fold(HashSet::new(), |all, branch| Some(&all | &branch?)),
            "not" | "inside" | "stopBy" => variables(value, subject, language),
            "precedes" | "follows" => variables(value, Subject::Other, language),
            "has" if subject == Subject::Holder && value.get("stopBy").is_none() => {
                variables(value, Subject::Other, language)
            }
            "pattern" => {
                let code = value.as_str().or(value["context"].as_str())?;
                let opens_body = if language == SupportLang::Python { ':' } else { '{' };
                if code.contains(opens_body)
                    && spells_out_body(&pattern_of(value, language)?.node, language)
                {
                    return None;
                }
                distinct(names_in(code).filter(|name| name != "_").map(|name| Some([name].into())))
            }
            _ => None,
        }
    };
    distinct(rule.as_object()?.iter().map(part))
}

/// A variable that is bound twice compares two pieces of code, bodies and all.
fn distinct(mut parts: impl Iterator<Item = Option<HashSet<String>>>) -> Option<HashSet<String>> {
    parts.try_fold(HashSet::new(), |all, part| {
        part.filter(|part| part.is_disjoint(&all)).map(|part| &all | &part)
    })
}

/// Whether a pattern says anything of a body's content. `{ $$$BODY }` does not.
fn spells_out_body(node: &PatternNode, language: SupportLang) -> bool {
    let PatternNode::Internal { kind_id, children } = node else { return false };
    let is_brace =
        |child: &PatternNode| matches!(child, PatternNode::Terminal { text, .. } if text == "{");
    let here = if language == SupportLang::Python {
        language.get_ts_language().node_kind_for_id(*kind_id) == Some("block")
    } else {
        children.iter().position(is_brace).is_some_and(
            |open| !matches!(&children[open + 1..], [content, _] if is_ellipsis(content)),
        )
    };
    here || children.iter().any(|child| spells_out_body(child, language))
}
