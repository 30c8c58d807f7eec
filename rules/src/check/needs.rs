//! The text that a file must hold for a structural check to match. Parsing dominates the time of
//! a scan, and this is what lets it pass over files and subtrees. A need may be weaker than the
//! check, but never stronger.

use std::ops::Range;

use ast_grep_core::Pattern;
use ast_grep_core::matcher::PatternNode;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Utility rules can refer to each other; past this many, a reference needs nothing.
const MAX_REFERENCES: usize = 64;

/// The kinds of node that hold the first word of their name, in each grammar with exact keywords.
const NAMED_AFTER_KEYWORD: &str = "\
    as_expression assert_statement async_block await await_expression break_statement \
    catch_clause class_declaration class_definition continue_statement debugger_statement \
    defer_statement do_statement else_clause enum_declaration except_clause export_statement \
    finally_clause for_expression for_in_statement for_statement global_statement go_statement \
    goto_statement if_expression if_statement import_declaration import_from_statement \
    import_statement instanceof_expression interface_declaration lambda loop_expression \
    match_expression new_expression nonlocal_statement pass_statement raise_statement \
    return_expression return_statement select_statement switch_statement synchronized_statement \
    throw_statement try_statement unsafe_block use_declaration while_expression while_statement \
    with_statement";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Literal {
    pub text: String,
    pub shape: Shape,
    /// The name that must come next, as `assign` does in `Object.assign`.
    pub member: Option<String>,
}

/// Where a literal counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Shape {
    /// Anywhere, also in strings and comments.
    Text,
    /// In code, where it is not part of a longer name.
    Word,
    /// In code.
    Operator,
    /// JavaScript's `==` or `!=`: in code, where it is not part of `===` or `!==`.
    LooseEquality,
}

impl Shape {
    fn of_token(text: &str, kind: &str, is_named: bool, language: SupportLang) -> Self {
        use SupportLang::{JavaScript, Tsx, TypeScript};
        let is_sign_of = |fits: fn(&u8) -> bool| !is_named && text.as_bytes().iter().all(fits);
        match (language, kind) {
            _ if !has_exact_keywords(language) => Self::Text,
            (JavaScript | Tsx | TypeScript, "==" | "!=") => Self::LooseEquality,
            (_, "null" | "undefined" | "none" | "nil" | "true" | "false" | "this") => Self::Word,
            _ if kind.ends_with("identifier") || is_sign_of(u8::is_ascii_alphabetic) => Self::Word,
            _ if is_sign_of(|byte| b"=!<>&|+-*%?".contains(byte)) => Self::Operator,
            _ => Self::Text,
        }
    }
}

impl Literal {
    fn needed(text: &str, shape: Shape) -> Needs {
        Needs::Text(Self { text: text.to_owned(), shape, member: None })
    }

    /// Whether its text counts where it was `found` in `file`.
    pub fn counts_at(&self, file: &[u8], found: Range<usize>) -> bool {
        let in_name = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
        let (before, after) = (&file[..found.start], &file[found.end..]);
        let mut neighbours = before.last().into_iter().chain(after.first());
        let is_part = match self.shape {
            Shape::Word => neighbours.any(in_name),
            Shape::LooseEquality => {
                neighbours.any(|&byte| byte == b'=')
                    || (self.text == "==" && before.ends_with(b"!"))
            }
            Shape::Text | Shape::Operator => false,
        };
        if is_part {
            return false;
        }
        self.member.as_ref().is_none_or(|member| {
            let next = after.iter().position(|byte| in_name(byte) || b"/#".contains(byte));
            // Anything can follow a comment.
            next.is_some_and(|at| {
                !in_name(&after[at]) || after[at..].starts_with(member.as_bytes())
            })
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Needs<T = Literal> {
    Text(T),
    All(Vec<Needs<T>>),
    Any(Vec<Needs<T>>),
    /// Needed somewhere in the file, though not in the matched node.
    Around(Box<Needs<T>>),
}

impl<T> Needs<T> {
    const NOTHING: Self = Self::All(Vec::new());

    pub fn map<U>(&self, convert: &mut impl FnMut(&T) -> U) -> Needs<U> {
        match self {
            Self::Text(text) => Needs::Text(convert(text)),
            Self::All(parts) => Needs::All(parts.iter().map(|part| part.map(convert)).collect()),
            Self::Any(parts) => Needs::Any(parts.iter().map(|part| part.map(convert)).collect()),
            Self::Around(inner) => Needs::Around(Box::new(inner.map(convert))),
        }
    }

    pub fn met_by_file(&self, holds: &impl Fn(&T) -> bool) -> bool {
        match self {
            Self::Text(text) => holds(text),
            Self::All(parts) => parts.iter().all(|part| part.met_by_file(holds)),
            Self::Any(parts) => parts.iter().any(|part| part.met_by_file(holds)),
            Self::Around(inner) => inner.met_by_file(holds),
        }
    }

    pub fn met_by_node(&self, holds: &impl Fn(&T) -> bool) -> bool {
        match self {
            Self::Text(text) => holds(text),
            Self::All(parts) => parts.iter().all(|part| part.met_by_node(holds)),
            Self::Any(parts) => parts.iter().any(|part| part.met_by_node(holds)),
            Self::Around(_) => true,
        }
    }
}

impl Needs {
    pub fn of(check: &SyntaxCheck, language: SupportLang) -> Self {
        Reader { check, language, references: 0 }.rule(&check.rule, true)
    }
}

struct Reader<'a> {
    check: &'a SyntaxCheck,
    language: SupportLang,
    references: usize,
}

impl Reader<'_> {
    /// `constrained` says that the check's constraints bind what `rule` captures.
    fn rule(&mut self, rule: &Value, constrained: bool) -> Needs {
        let mut parts = Vec::new();
        for (key, value) in rule.as_object().into_iter().flatten() {
            let mut each = || {
                let rules = value.as_array().into_iter().flatten();
                rules.map(|rule| self.rule(rule, constrained)).collect()
            };
            parts.push(match key.as_str() {
                "all" => Needs::All(each()),
                "any" => Needs::Any(each()),
                "pattern" => self.pattern(value, constrained).unwrap_or(Needs::NOTHING),
                "kind" => self.keyword_of(value).unwrap_or(Needs::NOTHING),
                "regex" => value.as_str().and_then(regex_needs).unwrap_or(Needs::NOTHING),
                "has" => self.rule(value, constrained),
                "inside" | "follows" | "precedes" => {
                    Needs::Around(Box::new(self.rule(value, constrained)))
                }
                "matches" => self.reference(value).unwrap_or(Needs::NOTHING),
                _ => continue,
            });
        }
        Needs::All(parts)
    }

    fn keyword_of(&self, kind: &Value) -> Option<Needs> {
        let kind = kind.as_str().filter(|_| has_exact_keywords(self.language))?;
        let keyword = match kind {
            "variable_declaration" => "var",
            _ if NAMED_AFTER_KEYWORD.split_whitespace().any(|known| known == kind) => {
                kind.split('_').next()?
            }
            _ => return None,
        };
        Some(Literal::needed(keyword, Shape::Word))
    }

    fn reference(&mut self, name: &Value) -> Option<Needs> {
        self.references += 1;
        let utility = self.check.utils.as_ref()?.get(name.as_str()?)?;
        (self.references <= MAX_REFERENCES).then(|| self.rule(utility, false))
    }

    fn pattern(&mut self, written: &Value, constrained: bool) -> Option<Needs> {
        let keywords = match written["strictness"].as_str() {
            None | Some("smart" | "cst") => has_exact_keywords(self.language),
            Some("ast" | "relaxed") => false,
            Some(_) => return None,
        };
        let mut parts = Vec::new();
        self.node(&pattern_of(written, self.language)?.node, keywords, constrained, &mut parts);
        Some(Needs::All(parts))
    }

    fn node(
        &mut self,
        node: &PatternNode,
        keywords: bool,
        constrained: bool,
        out: &mut Vec<Needs>,
    ) {
        match node {
            PatternNode::Terminal { text, is_named, kind_id } => {
                let grammar = self.language.get_ts_language();
                let kind = grammar.node_kind_for_id(*kind_id).unwrap_or_default();
                // ast-grep compares an unnamed token by its kind, not by its text.
                let needed = if *is_named { !text.is_empty() } else { keywords && kind == text };
                // Brackets, dots and colons are everywhere.
                if needed && (*is_named || (text.len() > 1 && !text.contains([' ', ':']))) {
                    let shape = Shape::of_token(text, kind, *is_named, self.language);
                    out.push(Literal::needed(text, shape));
                }
            }
            PatternNode::MetaVar { meta_var: MetaVariable::Capture(name, true) } if constrained => {
                if let Some(constraint) =
                    self.check.constraints.as_ref().and_then(|all| all.get(name))
                {
                    out.push(self.rule(constraint, false));
                }
            }
            PatternNode::MetaVar { .. } => {}
            PatternNode::Internal { children, .. } => {
                if keywords && let Some((owner, member)) = member_access(children) {
                    let (text, member) = (owner.clone(), Some(member.clone()));
                    out.push(Needs::Text(Literal { text, shape: Shape::Word, member }));
                }
                // ast-grep does not look for the unnamed tokens that follow `$$$`.
                let mut after_ellipsis = false;
                for child in children {
                    if after_ellipsis && child.is_trivial() {
                        continue;
                    }
                    after_ellipsis = is_ellipsis(child);
                    self.node(child, keywords, constrained, out);
                }
            }
        }
    }
}

/// The two names of `a.b` or `a::b`.
fn member_access(children: &[PatternNode]) -> Option<(&String, &String)> {
    use PatternNode::Terminal;
    let [
        Terminal { text: owner, .. },
        Terminal { text: dot, .. },
        Terminal { text: member, .. },
        ..,
    ] = children
    else {
        return None;
    };
    let is_name = |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic());
    (matches!(dot.as_str(), "." | "::") && is_name(owner) && is_name(member))
        .then_some((owner, member))
}

pub(super) fn pattern_of(written: &Value, language: SupportLang) -> Option<Pattern> {
    let code = written.as_str().or_else(|| written["context"].as_str())?;
    match written["selector"].as_str() {
        Some(selector) => Pattern::contextual(code, selector, language).ok(),
        None => Pattern::try_new(code, language).ok(),
    }
}

pub(super) fn is_ellipsis(node: &PatternNode) -> bool {
    use MetaVariable::{MultiCapture, Multiple};
    matches!(node, PatternNode::MetaVar { meta_var: Multiple | MultiCapture(_) })
}

/// Whether the grammar spells each keyword one way, and never starts a name inside a word.
fn has_exact_keywords(language: SupportLang) -> bool {
    use SupportLang::{Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};
    matches!(language, Go | Java | JavaScript | Python | Rust | Tsx | TypeScript)
}

/// Every match of a regular expression starts with one of a few texts, and ends with one.
fn regex_needs(regex: &str) -> Option<Needs> {
    let parsed = regex_syntax::parse(regex).ok()?;
    let one_of = |end: ExtractKind| {
        let found = Extractor::new().kind(end).limit_class(4).limit_total(64).extract(&parsed);
        let choices = found.literals()?.iter().map(|literal| {
            let text = str::from_utf8(literal.as_bytes()).ok().filter(|text| text.len() > 1)?;
            Some(Literal::needed(text, Shape::Text))
        });
        choices.collect::<Option<_>>().map(Needs::Any)
    };
    Some(Needs::All(
        [ExtractKind::Prefix, ExtractKind::Suffix].into_iter().filter_map(one_of).collect(),
    ))
}
