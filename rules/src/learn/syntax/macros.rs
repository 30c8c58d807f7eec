//! Rust's grammar leaves a macro's arguments as bare tokens. The learner reads them as code, and a
//! check finds its pattern among them token by token.

use std::sync::LazyLock;

use ast_grep_language::SupportLang;
use regex::Regex;
use serde_json::{Value, json};

use super::rewrite::Rewrite;
use super::template::{Generality, Template};
use crate::learn::code::Node;
use crate::learn::matching::exactly;

/// A hole, a word or a sign in a pattern.
static PIECE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$+[A-Z]*|\w+|\S").expect("a valid literal"));

enum Token<'t> {
    /// Any code.
    Hole,
    Name(&'t str),
    /// A sign, a literal, or brackets with their content, as a regular expression.
    Other(String),
}

impl Token<'_> {
    fn regex(&self) -> Option<String> {
        match self {
            Self::Hole => None,
            Self::Name(name) => Some(exactly(name)),
            Self::Other(regex) => Some(regex.clone()),
        }
    }
}

impl Rewrite<'_> {
    /// Whether it lies within a macro's arguments, and a check can find it there.
    pub fn is_within_macro(&self) -> bool {
        self.root().lineage().any(is_opened)
            && !self.root().subtree().any(is_opened)
            && Template::new(self, Generality::default()).among_tokens().is_some()
    }
}

/// The brackets of a macro that was read as code.
fn is_opened(node: Node) -> bool {
    (node.is_argument_list() || node.is_sequence() || node.is_block())
        && node.code.text()[..node.range().start].trim_end().ends_with('!')
}

impl<'t> Template<'_, 't> {
    /// Matches the first name of the pattern, where the pattern stands among a macro's tokens.
    pub(super) fn among_tokens(&self) -> Option<Value> {
        let root = self.rewrite.root();
        let is_expression = self.rewrite.before.len() == 1
            && root.kind().ends_with("expression")
            && !root.has_block();
        let is_plain = self.conditions.is_empty() && !self.repeats_a_hole && !self.generality.exact;
        let has_macro = root.subtree().any(|node| node.kind() == "token_tree");
        (root.code.language == SupportLang::Rust && is_expression && is_plain && !has_macro)
            .then_some(())?;
        let mut tokens = Vec::new();
        self.tokens(root, &mut tokens)?;
        let start = tokens.iter().position(|token| !matches!(token, Token::Hole))?;
        let first_name = tokens.iter().position(|token| matches!(token, Token::Name(_)))?;
        let end = tokens.iter().rposition(|token| !matches!(token, Token::Hole))?;
        let mut rule = json!({
            "kind": "identifier",
            "regex": tokens[first_name].regex()?,
            "inside": { "kind": "token_tree" },
        });
        let before: Vec<_> = tokens[start..first_name].iter().collect();
        let after: Vec<_> = tokens[first_name + 1..=end].iter().rev().collect();
        for (relation, farthest_first) in [("follows", before), ("precedes", after)] {
            let mut chain = None;
            for token in farthest_first {
                let mut link = json!({ "regex": token.regex()? });
                if let Some(farther) = chain {
                    link[relation] = farther;
                }
                chain = Some(link);
            }
            if let Some(chain) = chain {
                rule[relation] = chain;
            }
        }
        if first_name == 0 && !self.is_in_hole(root.atoms().next()?) {
            rule["not"] = json!({ "follows": { "regex": r"^(\.|::|fn)$" } });
        }
        Some(rule)
    }

    fn tokens(&self, node: Node<'t>, tokens: &mut Vec<Token<'t>>) -> Option<()> {
        match self.replaced.get(&node.id).filter(|_| node.is_named()) {
            Some(hole) => match self.constraints.get(hole.trim_start_matches('$')) {
                Some(own) if own.get("regex").is_some() => {
                    tokens.push(Token::Name(node.head()?.text()))
                }
                Some(_) if node.is_string() => tokens.push(Token::Other(r#"^\w*#*""#.into())),
                Some(_) if node.access().is_some() => {
                    tokens.extend([r"^\.$", r"^\w+$"].map(|own| Token::Other(own.into())))
                }
                _ => tokens.push(Token::Hole),
            },
            None if node.is_argument_list() => tokens.push(Token::Other(self.spelt_out(node)?)),
            None if node.is_name() => tokens.push(Token::Name(node.text())),
            None if node.is_leaf() || node.is_string() => {
                tokens.push(Token::Other(exactly(node.text())))
            }
            None => node.children().try_for_each(|child| self.tokens(child, tokens))?,
        }
        Some(())
    }

    /// A regular expression for a list of arguments. It can hold no demands on a hole.
    fn spelt_out(&self, list: Node<'t>) -> Option<String> {
        let mut holes = self.holes.iter().filter(|hole| list.contains(hole.run[0]));
        holes.all(|hole| !self.constraints.contains_key(&hole.name[1..])).then_some(())?;
        let piece = |piece: &str| match piece.find('$') {
            _ if piece.starts_with("$$$") => ".*".to_owned(),
            Some(0) => "[^,]+".to_owned(),
            _ => regex::escape(piece),
        };
        let text = self.text(list);
        let pieces: Vec<_> = PIECE.find_iter(&text).map(|own| piece(own.as_str())).collect();
        Some(format!(r"(?s)^{}$", pieces.join(r"\s*")))
    }
}
