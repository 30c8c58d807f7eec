//! Other ways to write the mistake that a template stands for.

use ast_grep_language::SupportLang;
use serde_json::{Value, json};

use super::template::{Arguments, Template};
use crate::learn::code::{Binding, Node, print};
use crate::learn::matching::{all_of, exactly, pattern_for};
use crate::learn::wording::split_words;

/// Each row asks one question of a position or a count, or its opposite.
const SAME_QUESTIONS: [&[&str]; 2] = [
    &["== -1", "!= -1", "=== -1", "!== -1", "> -1", "< 0", ">= 0"],
    &["== 0", "!= 0", "=== 0", "!== 0", "> 0"],
];
/// A call whose first argument starts with a string.
const MESSAGE_FIRST: &str = r#"^[^(]*\(\s*[a-z]?["'`]"#;

impl<'t> Template<'_, 't> {
    /// Texts that parse where the pattern for `node` does.
    pub(super) fn respellings(&self, node: Node<'t>) -> Vec<String> {
        let mut texts = Vec::from_iter(self.requoted(node));
        if !self.generality.exact {
            texts.extend(self.mirrored(node));
            texts.extend(self.braced_otherwise(node));
            texts.extend(self.without_brackets(node));
        }
        if node == self.rewrite.root() && !self.generality.exact {
            texts.extend(self.compared_otherwise());
            texts.extend(self.with_initializer());
            texts.extend(self.without_the_rest());
            texts.extend(self.with_further_arguments());
            texts.extend(self.without_message());
        }
        texts
    }

    /// Rules for the same mistake in another sort of node.
    pub(super) fn relatives(&self) -> Vec<Value> {
        let mut rules = self.requalified();
        rules.extend(self.imported_by_name());
        rules.extend(
            [self.uncalled(), self.passed_on(), self.siblings(), self.among_tokens()]
                .into_iter()
                .flatten(),
        );
        rules
    }

    pub fn has_other_spellings(&self) -> bool {
        let root = self.rewrite.root();
        self.respellings(root).len() > usize::from(self.requoted(root).is_some())
            || !self.relatives().is_empty()
    }

    fn text_with(&self, node: Node<'t>, swapped: Node<'t>, text: &str) -> String {
        print(&[node], &|part| match part == swapped {
            true => Some(text.to_owned()),
            false => self.replaced.get(&part.id).cloned(),
        })
    }

    /// The pattern with the other kind of quote, in languages where both make a string.
    fn requoted(&self, node: Node<'t>) -> Option<String> {
        let code = node.code;
        let swap = |c| match c {
            '"' => '\'',
            '\'' => '"',
            _ => c,
        };
        let requote = |part: Node<'t>| {
            let replaced = self.replaced.get(&part.id).cloned();
            replaced.or_else(|| part.is_string().then(|| part.text().chars().map(swap).collect()))
        };
        let either_quote = code.is_script() || code.language == SupportLang::Python;
        Some(print(&[node], &requote)).filter(|text| either_quote && *text != self.text(node))
    }

    /// A test for equality within a statement, with its sides the other way round.
    fn mirrored(&self, node: Node<'t>) -> Option<String> {
        let mut parts = node.subtree().filter(|part| node.has_block() && !self.is_in_hole(*part));
        let test = parts.find(|own| {
            own.children().nth(1).is_some_and(|sign| matches!(sign.text(), "==" | "==="))
        })?;
        let sides: Vec<_> = test.children().map(|side| self.text(side)).collect();
        let [left, sign, right] = &sides[..] else { return None };
        (left.starts_with('$') && right.starts_with('$'))
            .then(|| self.text_with(node, test, &format!("{right} {sign} {left}")))
    }

    /// A branch of one statement, with the braces that it lacked or without those that it had.
    fn braced_otherwise(&self, node: Node<'t>) -> Option<String> {
        let has_choice = node.code.is_script() || node.code.language == SupportLang::Java;
        let body =
            node.child("consequence").filter(|_| has_choice && node.kind() == "if_statement")?;
        let other = match body.statements()[..] {
            _ if !body.is_block() => format!("{{ {} }}", self.text(body)),
            [only] if !self.is_in_hole(only) => self.text(only),
            _ => return None,
        };
        (node.child("alternative").is_none() && !self.is_in_hole(body))
            .then(|| self.text_with(node, body, &other))
    }

    /// Comparisons that are joined by `&&` or `||` need no brackets.
    fn without_brackets(&self, node: Node<'t>) -> Option<String> {
        let branches = |own: Node| own.child("operator").map(Node::is_branch);
        let bare = |part: Node<'t>| {
            let inner = part
                .named_children()
                .next()
                .filter(|_| part.kind() == "parenthesized_expression")?;
            (branches(part.parent()?)? && !branches(inner)?).then(|| self.text(inner))
        };
        let text =
            print(&[node], &|part| self.replaced.get(&part.id).cloned().or_else(|| bare(part)));
        (text != self.text(node)).then_some(text)
    }

    /// A comparison that is wrong to write is as wrong when it asks the opposite.
    fn compared_otherwise(&self) -> Vec<String> {
        let root = self.rewrite.root();
        let &[left, operator, right] = &root.children().collect::<Vec<_>>()[..] else {
            return Vec::new();
        };
        let asked = format!("{} {}", operator.text(), self.text(right));
        let is_retired = |name: Node| left.contains(name) && !self.rewrite.keeps(name);
        let row = SAME_QUESTIONS.iter().find(|row| row.contains(&&*asked));
        if let Some(row) = row.filter(|_| self.anchor_names().any(is_retired)) {
            let others = row.iter().filter(|own| {
                **own != asked
                    && (root.code.is_script() || !own.starts_with("===") && !own.starts_with("!=="))
            });
            return others.map(|test| format!("{} {test}", self.text(left))).collect();
        }
        let opposite = match operator.text() {
            "==" => "!=",
            "!=" => "==",
            "===" => "!==",
            "!==" => "===",
            _ => return Vec::new(),
        };
        let is_flipped =
            self.rewrite.after.iter().any(|own| own.atoms().any(|a| a.text() == opposite));
        let is_retired = !self.rewrite.keeps(operator)
            || !self.rewrite.keeps(left) && left.child("operator").is_some()
            || self.anchor_names().any(is_retired);
        Vec::from_iter(
            (is_retired && !is_flipped).then(|| self.text_with(root, operator, opposite)),
        )
    }

    /// A comma before `$$$` asks for at least one more argument, and a call may have none.
    fn without_the_rest(&self) -> Option<String> {
        let root = self.rewrite.root();
        let rest = self
            .holes
            .last()
            .filter(|hole| hole.is_variadic() && hole.run[0].parent() == root.arguments())?;
        let is_optional = rest
            .run
            .iter()
            .all(|own| own.kind() == "keyword_argument" || own.atoms().any(Node::is_string))
            && self.generality.arguments == Arguments::Any;
        let start = self.text(root).strip_suffix(&format!(", {})", rest.name))?.to_owned();
        is_optional.then(|| start + ")")
    }

    /// An assertion's message is optional.
    fn without_message(&self) -> Option<String> {
        let root = self.rewrite.root();
        let [test, message] = root.named_children().collect::<Vec<_>>()[..] else { return None };
        let is_incidental = self.is_in_hole(message) && !self.is_in_hole(test);
        (root.kind() == "assert_statement" && root.code.language == SupportLang::Python)
            .then(|| format!("assert {}", self.text(test)))
            .filter(|_| is_incidental)
    }

    /// Go lets a statement stand before a condition.
    fn with_initializer(&self) -> Option<String> {
        let root = self.rewrite.root();
        let condition = root.child("condition").filter(|_| root.kind() == "if_statement")?;
        (root.code.language == SupportLang::Go && root.child("initializer").is_none())
            .then(|| self.text_with(root, condition, &format!("$_; {}", self.text(condition))))
    }

    /// What may follow the argument that the correction is about: anything that another function
    /// would be handed too, such as a message, or else named arguments.
    fn with_further_arguments(&self) -> Vec<String> {
        let (rewrite, root) = (self.rewrite, self.rewrite.root());
        let (text, edit) = (self.text(root), &rewrite.edit);
        let last = root.arguments().and_then(|list| list.named_children().last());
        let is_replaced = root.head().is_some_and(|name| !rewrite.keeps(name))
            && matches!(rewrite.after[..], [new] if new.unwrapped().is_call());
        let endings: &[&str] = match last {
            _ if self.generality.arguments != Arguments::Any => &[],
            Some(last)
                if is_replaced
                    && !last.is_leaf()
                    && !last.is_literal()
                    && !self.is_in_hole(last) =>
            {
                &["$$$"]
            }
            Some(_)
                if root.code.language == SupportLang::Python
                    && root.arguments() == Some(edit.parents.0)
                    && !text.contains("$$$")
                    && !edit.before.is_empty() =>
            {
                &["$_=$_", "$_=$_, $$$"]
            }
            _ => &[],
        };
        let start = text.strip_suffix(')');
        endings.iter().filter_map(|ending| Some(format!("{}, {ending})", start?))).collect()
    }

    /// An imported function that only got another name is as wrong where it is an argument.
    fn passed_on(&self) -> Option<Value> {
        let (root, &[new]) = (self.rewrite.root(), &self.rewrite.after[..]) else { return None };
        let (list, name) = (root.arguments()?, root.child("function").filter(|own| own.is_name())?);
        let is_renamed = new.unwrapped().arguments()?.hash() == list.hash()
            && name.binding() == Binding::Imported
            && !new.code.mentions(name.text());
        (is_renamed && !self.generality.exact && !root.has_block()).then(|| {
            let call = json!({ "kind": root.kind() });
            json!({
                "kind": name.kind(),
                "regex": exactly(name.text()),
                "inside": { "kind": list.kind(), "stopBy": call },
                "not": { "any": [{ "inside": call }, { "precedes": { "regex": "^[.=]$" } }, { "follows": { "regex": r"^\.$" } }] },
            })
        })
    }

    /// A decorator whose arguments may be any can also go without its brackets.
    fn uncalled(&self) -> Option<Value> {
        let (root, edit) = (self.rewrite.root(), &self.rewrite.edit);
        let decorator = root.parent().filter(|parent| parent.kind() == "decorator")?;
        let is_about_function =
            edit.before.is_empty() || !root.arguments()?.contains(edit.parents.0);
        let is_open = self.generality.arguments == Arguments::Any
            && root.is_call()
            && !self.rewrite.is_unwrapped();
        let function = self.text(root.named_children().next()?);
        (is_about_function && is_open)
            .then(|| json!({ "pattern": function, "inside": { "kind": decorator.kind() } }))
    }

    /// Other files reach the same API through its module, or without it.
    fn requalified(&self) -> Vec<Value> {
        let (root, code) = (self.rewrite.root(), self.rewrite.root().code);
        let starts =
            |name: &Node| name.range().start == root.range().start && !self.is_in_hole(*name);
        let Some(first) =
            self.anchor_names().next().filter(starts).filter(|_| !self.generality.exact)
        else {
            return Vec::new();
        };
        let import = code.import_of(first.text()).filter(|_| code.language == SupportLang::Python);
        let mut texts = Vec::new();
        if let Some((import, member)) = import.and_then(|own| Some((own, own.member.as_ref()?))) {
            let module = if import.is_relative() {
                import.module.rsplit('.').next().unwrap_or_default()
            } else {
                &import.module
            };
            let path = format!("{module}.{member}");
            if !module.is_empty()
                && !self.rewrite.after.iter().any(|new| new.text().contains(&path))
            {
                texts.push(self.text_with(root, first, &path));
                // Outside an annotation, the same text is a subscript.
                texts.extend((root.kind() == "generic_type").then(|| self.text(root)));
            }
        } else if let Some((access, (_, member))) =
            first.parent().and_then(|own| Some((own, own.access()?)))
            && (import.is_some() || code.language == SupportLang::Java && access.is_call())
            && !self.rewrite.keeps(member)
            && split_words(member.text()).count() > 1
        {
            let qualifier = &code.text()[first.range().start..member.range().start];
            texts.extend(self.text(root).strip_prefix(qualifier).map(str::to_owned));
        }
        texts.into_iter().map(|text| json!({ "pattern": text })).collect()
    }

    /// A module's function, in a Python file that imports just that function.
    fn imported_by_name(&self) -> Option<Value> {
        let root = self.rewrite.root();
        let (module, member) = root.target().filter(|_| !self.generality.exact)?;
        let import = root.code.import_of(module.text()).filter(|own| own.member.is_none())?;
        let mut new_calls = self.rewrite.after.iter().flat_map(|new| new.subtree());
        let calls_it = |own: Node| own.is_call() && own.head().is_some_and(|it| it.holds(member));
        let is_retired = !new_calls.any(calls_it) && !self.is_in_hole(member);
        (root.code.language == SupportLang::Python && root.is_call() && is_retired).then_some(())?;
        let call = self.text(root).strip_prefix(&format!("{}.", module.text()))?.to_owned();
        let imports_it = json!({ "kind": "import_from_statement", "all": [
            { "has": { "field": "module_name", "regex": exactly(&import.module) } },
            { "has": { "kind": "dotted_name", "regex": exactly(member.text()), "follows": { "regex": "^import$", "stopBy": "end" } } },
        ] });
        let file = json!({ "kind": "module", "stopBy": "end", "has": imports_it });
        Some(json!({ "pattern": call, "inside": file }))
    }

    /// The receiver of a message that now goes another way, as its other messages then should.
    pub fn messenger(&self) -> Option<Node<'t>> {
        let (root, &[new]) = (self.rewrite.root(), &self.rewrite.after[..]) else { return None };
        let (receiver, member) = root.target().filter(|_| root.is_message())?;
        let name = receiver.head().filter(|_| receiver.path_root().is_some())?;
        let new = new.unwrapped();
        let is_rerouted = match new.target() {
            Some((other, new_member)) => {
                let is_module = |own: Node| {
                    own.binding() == Binding::Imported
                        && own
                            .code
                            .import_of(own.text())
                            .is_some_and(|import| import.member.is_none() && !import.is_relative())
                };
                let is_same_sort = new_member.text() == member.text()
                    || other.path_root().is_some_and(|own| !is_module(own));
                !other.holds(name) && is_same_sort && new.is_call() && !receiver.is_variable()
            }
            None => new.has_block() && new.holds(name) && !new.holds(root),
        };
        is_rerouted.then_some(receiver)
    }

    fn siblings(&self) -> Option<Value> {
        let receiver = self.messenger().filter(|_| self.generality.siblings)?;
        let (root, text) = (self.rewrite.root(), self.text(receiver));
        let is_known = !text.starts_with('$') || self.constraints.contains_key(&text[1..]);
        let hole = |node: Node<'t>| match node {
            _ if node == receiver => Some(text.clone()),
            _ if Some(node) == root.head() => Some("$_".to_owned()),
            _ => node.is_argument_list().then(|| "($$$)".to_owned()),
        };
        let pattern = pattern_for(root, &print(&[root], &hole)).filter(|_| is_known)?;
        let is_statement =
            json!({ "regex": MESSAGE_FIRST, "inside": { "kind": root.parent()?.kind() } });
        Some(all_of(vec![pattern, is_statement]))
    }
}
