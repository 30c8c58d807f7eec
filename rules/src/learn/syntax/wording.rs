//! Says a rewrite the way a colleague would.

use super::lists::key_of;
use super::template::Template;
use crate::learn::code::{Node, print};
use crate::learn::wording::{Wording, quoted};

const STAND_INS: [&str; 6] = ["x", "y", "z", "a", "b", "c"];

impl<'t> Template<'_, 't> {
    pub fn wording(&self) -> Wording {
        let (rewrite, edit) = (self.rewrite, &self.rewrite.edit);
        let (old, new) = (self.show(&rewrite.before), self.show(&rewrite.after));
        let function = rewrite.root().head().filter(|_| rewrite.root().is_call());
        let in_list = edit.parents.0.is_argument_list() || edit.parents.0.is_record();
        let names: Vec<_> = self.anchors.iter().map(|anchor| anchor.text()).collect();
        let subject =
            if names.is_empty() { rewrite.root().kind().to_owned() } else { names.join(" ") };
        match function.map(|_| self.show_function()) {
            _ if rewrite.after.is_empty() => {
                Wording::new(format!("no {subject}"), format!("Do not write {}.", quoted(&old)))
            }
            Some(function) if in_list && edit.before.is_empty() => {
                let added = print(&edit.after, &|_| None);
                let id = format!("{subject} needs {}", key_of(&edit.after).unwrap_or(&added));
                Wording::new(id, format!("Pass {} to {}.", quoted(&added), quoted(&function)))
            }
            Some(function) if in_list && edit.after.is_empty() => {
                let removed = quoted(&print(&edit.before, &|_| None));
                Wording::new(
                    format!("no {subject}"),
                    format!("Do not pass {removed} to {}.", quoted(&function)),
                )
            }
            _ if rewrite.is_of_default_value() => Wording::new(
                format!("no {subject} default"),
                format!(
                    "Use {} instead of {} as a parameter's default.",
                    quoted(&new),
                    quoted(&old)
                ),
            ),
            _ => Wording::new(
                format!("no {subject}"),
                format!("Use {} instead of {}.", quoted(&new), quoted(&old)),
            ),
        }
    }

    fn show_function(&self) -> String {
        let root = self.rewrite.root();
        let shown = self.show(&[root]);
        let function = shown.split(['(', '{']).next().unwrap_or_default();
        let has_any_receiver =
            root.target().is_some_and(|(receiver, _)| self.replaced.contains_key(&receiver.id));
        match root.head().filter(|_| has_any_receiver) {
            Some(method) => format!(".{}()", method.text()),
            None => format!("{function}()"),
        }
    }

    /// The code on one line, with what any instance may vary left out or given a short name.
    fn show(&self, run: &[Node<'t>]) -> String {
        let shown = print(run, &|node| self.stand_in(node));
        let lines: Vec<_> = shown.lines().map(str::trim).collect();
        let mut line = String::new();
        for next in lines {
            let separator = if line.is_empty() {
                ""
            } else if line.ends_with([':', '{', '}', ';']) || next.starts_with('}') {
                " "
            } else {
                "; "
            };
            line = format!("{line}{separator}{next}");
        }
        line.trim_end_matches(';').to_owned()
    }

    fn stand_in(&self, node: Node<'t>) -> Option<String> {
        let is_old = std::ptr::eq(node.code, self.rewrite.root().code);
        if is_old && self.replaced.get(&node.id).is_some_and(String::is_empty) {
            return Some(String::new());
        }
        let is_same = |own: &Node| {
            if is_old {
                self.replaced.contains_key(&node.id) && own.hash() == node.hash()
            } else {
                own.unwrapped().hash() == node.hash()
            }
        };
        let found = self
            .holes
            .iter()
            .enumerate()
            .find_map(|(index, hole)| Some((index, hole, hole.run.iter().position(is_same)?)));
        match found.filter(|_| node.is_named() && (is_old || !node.is_label()) && !node.is_block())
        {
            Some((_, hole, position)) if hole.name.starts_with("$$") => {
                Some(if position == 0 { "…" } else { "" }.to_owned())
            }
            Some(_) if node.is_prose() => Some("\"…\"".to_owned()),
            Some(_) if node.is_leaf() => Some(node.text().to_owned()),
            Some((index, hole, _)) => {
                let is_named =
                    self.constraints.get(&hole.name[1..]).is_some_and(|c| c.get("regex").is_some());
                Some(
                    node.head()
                        .filter(|_| is_named)
                        .map_or(STAND_INS[index % STAND_INS.len()], Node::text)
                        .to_owned(),
                )
            }
            None if is_old => None,
            None if node.is_argument_list()
                && node.subtree().any(|part| self.is_reworded(part)) =>
            {
                Some("(…)".to_owned())
            }
            None if self.is_reworded(node) => Some("\"…\"".to_owned()),
            None => None,
        }
    }

    /// A string of the new code that was written for this one place.
    fn is_reworded(&self, node: Node) -> bool {
        let had_message = || {
            self.holes
                .iter()
                .flat_map(|hole| &hole.run)
                .flat_map(|old| old.subtree())
                .any(|old| old.is_string() && !self.rewrite.keeps(old))
        };
        node.is_string() && !self.rewrite.root().holds(node) && had_message()
    }
}
