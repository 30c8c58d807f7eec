//! A module that the correction gave up altogether, so that its other members are banned too.

use std::collections::{BTreeMap, BTreeSet};

use ast_grep_language::SupportLang;
use reflex_schema::Check;
use serde_json::json;

use super::rewrite::Rewrite;
use crate::learn::Correction;
use crate::learn::code::{Binding, Import, Node, print};
use crate::learn::draft::Draft;
use crate::learn::matching::{Matcher, check_of, pattern_for};
use crate::learn::wording::{Wording, quoted};

/// Members that start alike, as `Printf` and `Println` do, are one feature of their module.
const STEM_CHARS: usize = 4;
/// Each is compared with every rewrite, so their number is bounded.
const MAX_QUALIFIERS: usize = 50;

/// A member that kept its name and is now reached another way.
struct Move<'t> {
    /// The old qualifier, and the access through it.
    from: Node<'t>,
    access: Node<'t>,
    member: Node<'t>,
    /// The new qualifier's names. There may be none.
    to: Vec<Node<'t>>,
    new_member: Node<'t>,
}

/// Each ban, with the positions of the `rewrites` that it covers.
pub fn bans<'t>(
    correction: &Correction,
    rewrites: &[&Rewrite<'t>],
) -> Vec<(Draft<'t>, Vec<usize>)> {
    let mut moves = BTreeMap::<_, Vec<_>>::new();
    for found in rewrites.iter().filter_map(|rewrite| Move::of(rewrite)) {
        moves.entry(spelt(found.from)).or_default().push(found);
    }
    let ban = |(qualifier, moves): (String, Vec<Move<'t>>)| {
        let stem = |one: &Move| one.member.text().chars().take(STEM_CHARS).collect::<String>();
        let features: BTreeSet<_> = moves.iter().map(stem).collect();
        if features.len() < 2
            && !moves.iter().any(|one| one.leaves_a_detour() || one.finds_a_stand_in())
        {
            return None;
        }
        let check = moves[0].check()?;
        let (matcher, last_name) = (Matcher::new(&check)?, moves[0].from.head()?.text());
        if correction
            .files
            .iter()
            .any(|file| !matcher.find_around(file.after, last_name, 2).is_empty())
        {
            return None;
        }
        let mut draft = Draft::new(wording(&qualifier, &moves[0]), Check::ForbiddenSyntax(check));
        let uses =
            |node: Node| node.access().is_some_and(|(from, _)| from.hash() == moves[0].from.hash());
        let mut covered = Vec::new();
        for (index, rewrite) in rewrites.iter().enumerate() {
            if rewrite.root().subtree().take(16).any(uses) {
                draft.add_site(rewrite.site(), &rewrite.before, &rewrite.after);
                covered.push(index);
            }
        }
        Some((draft, covered))
    };
    moves.into_iter().take(MAX_QUALIFIERS).filter_map(ban).collect()
}

impl<'t> Move<'t> {
    fn of(rewrite: &Rewrite<'t>) -> Option<Self> {
        let ([old], [new]) = (&rewrite.before[..], &rewrite.after[..]) else { return None };
        let (old, mut to) =
            (path(*old)?, path(new.unwrapped()).or_else(|| chain(new.unwrapped()))?);
        let is_same = |(a, b): &(&Node, &Node)| a.text() == b.text();
        let kept = old.iter().rev().zip(to.iter().rev()).take_while(is_same).count();
        let is_module = matches!(old[0].binding(), Binding::Imported | Binding::Free);
        let is_hosted = third_party(old[0]).is_some()
            && old.len() == 2
            && to.len() > 1
            && to[0].text() != old[0].text();
        let kept = kept.max(usize::from(is_hosted));
        if kept == 0 || kept == old.len() || !is_module || old[0].is_variable() {
            return None;
        }
        let member = old[old.len() - kept];
        let access = member.parent()?;
        let new_member = to[to.len() - kept];
        to.truncate(to.len() - kept);
        Some(Self { from: access.access()?.0, access, member, to, new_member })
    }

    /// Whether the old qualifier was only a longer way to what is now reached directly.
    fn leaves_a_detour(&self) -> bool {
        let module = |name: Node<'t>| name.code.import_of(name.text()).map(|own| &*own.module);
        let old = spelt(self.from);
        let Some(&new) = self.to.first() else {
            let is_imported = module(self.new_member).is_some_and(|own| own.ends_with(&old));
            return !self.from.is_leaf() && !old.contains("::")
                || is_imported && self.access.is_call();
        };
        let is_part_of_library = |own: &str| own.contains('/') && !own.contains(['.', '@']);
        match (module(self.from), module(new)) {
            (Some(from), Some(to)) => {
                old.len() > new.text().len() && old.contains(new.text())
                    || is_part_of_library(from) && !to.contains('/')
            }
            _ => false,
        }
    }

    /// Whether another thing with the same members took the place of a whole library.
    fn finds_a_stand_in(&self) -> bool {
        let Some(&new) = self.to.first().filter(|_| self.from.is_leaf()) else { return false };
        let (old_file, new_file) = (self.from.code, new.code);
        let successor = new_file.import_of(new.text());
        let Some(library) = old_file.import_of(self.from.text()) else {
            let is_global = |name: Node| {
                name.binding() == Binding::Free && name.text().starts_with(char::is_lowercase)
            };
            let is_package = successor.is_some_and(|own| !own.is_relative());
            return old_file.is_script()
                && is_global(self.from)
                && !old_file.mentions(new.text())
                && (is_global(new) || is_package);
        };
        let is_given_up = library.member.is_none()
            && new_file.imports().iter().all(|own| own.module != library.module);
        let is_wrapper = |own: &Import| match third_party(self.from) {
            Some(module) => !module.split('/').take(3).eq(own.module.split('/').take(3)),
            // What else a logging library offers is still needed, to set the new logger up.
            None if self.access.call_of().is_some_and(Node::is_message) => false,
            None if old_file.mentions(new.text()) || old_file.is_compiled() => false,
            None => {
                own.is_relative()
                    || own.member.is_some()
                    || old_file.is_script()
                        && !own.module.contains(&library.module)
                        && !library.module.contains(':')
            }
        };
        is_given_up
            && !library.is_relative()
            && self.access.call_of().is_some()
            && successor.is_some_and(is_wrapper)
    }

    fn check(&self) -> Option<reflex_schema::SyntaxCheck> {
        let hole = |node: Node| match node {
            _ if node == self.member => Some("$MEMBER".to_owned()),
            _ if node.is_argument_list() => Some("($$$)".to_owned()),
            _ => None,
        };
        let mut rule = pattern_for(self.access, &print(&[self.access], &hole))?;
        // The standard library may have a package of the same name.
        if let Some(module) = third_party(self.from) {
            let import = json!({ "kind": "import_declaration", "regex": format!("\"{}\"", regex::escape(module)) });
            rule["inside"] =
                json!({ "kind": self.access.code.root().kind(), "stopBy": "end", "has": import });
        }
        Some(check_of(self.access.code.language, rule))
    }
}

/// The Go module that `name` stands for, unless it is of the standard library.
fn third_party(name: Node<'_>) -> Option<&str> {
    let import = name.code.import_of(name.text())?;
    let is_hosted = import.module.split_once('/').is_some_and(|(host, _)| host.contains('.'));
    (name.code.language == SupportLang::Go && is_hosted).then_some(&*import.module)
}

/// The names of `a.b.c`, or of the function in `a.b.c(…)`.
fn path(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let Some((receiver, member)) = node.target() else { return Some(vec![node.head()?]) };
    receiver.path_root().filter(|root| !root.is_self())?;
    Some(receiver.atoms().filter(|atom| atom.is_name()).chain([member]).collect())
}

/// The first and last name of `a.b(…).c(…)`.
fn chain(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    Some(vec![node.atoms().next().filter(|first| first.is_name())?, node.target()?.1])
}

fn spelt(node: Node) -> String {
    print(&[node], &|_| None)
}

fn wording(qualifier: &str, first: &Move) -> Wording {
    let through = |name: Node| {
        let start = name.parent().and_then(Node::access).filter(|(_, own)| *own == name);
        let path =
            start.map_or("", |(from, _)| &name.code.text()[from.range().start..name.range().start]);
        quoted(&format!("{path}{}", name.text()))
    };
    let (old, new) = (through(first.member), through(first.new_member));
    let statement = format!("Do not use {}: write {new} for {old}, and so on.", quoted(qualifier));
    Wording::new(format!("no {qualifier}"), statement)
}
