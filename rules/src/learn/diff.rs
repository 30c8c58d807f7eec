//! Splits the difference between two trees into separate edits.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::code::{Code, Node, words_in};

/// How far from its own place a changed node's counterpart is looked for.
const REACH: usize = 12;
/// How far below a call the statements that only served it are looked for.
const CLEAN_UP_LINES: u32 = 4;
/// A larger node is never taken for one that was merely wrapped or unwrapped.
const MAX_WRAPPED_NODES: usize = 300;

/// A run of siblings that became another run. Either may be empty.
#[derive(Clone)]
pub struct Edit<'t> {
    pub before: Vec<Node<'t>>,
    pub after: Vec<Node<'t>>,
    /// The nodes that hold the two runs.
    pub parents: (Node<'t>, Node<'t>),
    /// The lines at which the runs stand, which an empty run cannot tell.
    at: (u32, u32),
}

impl<'t> Edit<'t> {
    pub fn lines_before(&self) -> RangeInclusive<u32> {
        lines_of(&self.before).unwrap_or(self.at.0..=self.at.0)
    }

    /// Empty for a removal.
    pub fn lines_after(&self) -> RangeInclusive<u32> {
        lines_of(&self.after).unwrap_or(self.at.1..=self.at.1 - 1)
    }

    /// An edit of other nodes, near this one.
    pub fn of_nodes(
        &self,
        before: Vec<Node<'t>>,
        after: Vec<Node<'t>>,
        parents: (Node<'t>, Node<'t>),
    ) -> Self {
        Self { before, after, parents, at: self.at }
    }

    /// The two nodes, if one became one.
    pub fn pair(&self) -> Option<(Node<'t>, Node<'t>)> {
        let (&[old], &[new]) = (&self.before[..], &self.after[..]) else { return None };
        Some((old, new))
    }

    pub fn is_of_statements(&self) -> bool {
        self.before.iter().chain(&self.after).all(|node| node.is_statement())
    }

    /// Whether it declares something beside the functions, as the logger that new code needs,
    /// lets a function await, or takes away a declaration that nothing needs any more.
    pub fn is_set_up(&self) -> bool {
        let (holder, new_file) = (self.parents.0, self.parents.1.code);
        let is_unused = |old: &Node| {
            let mut names = old.atoms().filter(|own| own.is_name());
            let name = old.child("name").or_else(|| names.next().filter(|first| first.binds()));
            name.is_some_and(|own| !new_file.mentions(own.text()))
        };
        let is_outermost = holder.lineage().skip(1).all(|own| own.parent().is_none());
        self.after.is_empty() && is_outermost && self.before.iter().all(is_unused)
            || self.before.is_empty()
                && (holder.parent().is_none()
                    || matches!(self.after[..], [word] if word.text() == "async")
                    || holder.kind() == "class_body"
                        && !self.after.iter().any(|new| new.has_block()))
    }

    /// Whether it removes a statement that follows `call`'s, and speaks of the same things.
    pub fn cleans_up_after(&self, call: Node) -> bool {
        let ([removed], []) = (&self.before[..], &self.after[..]) else { return false };
        let statement = call.statement();
        call.is_call()
            && removed.parent() == statement.parent()
            && *removed.lines().start() <= statement.lines().end() + CLEAN_UP_LINES
            && removed.atoms().any(|atom| atom.is_name() && statement.holds(atom))
    }

    /// Whether it drops a result that the call beside it, which changed, no longer gives.
    pub fn drops_a_result(&self) -> bool {
        let value = |targets: Node| Some(targets.parent()?.child("right")?.hash());
        self.pair().is_some_and(|(old, new)| {
            old.field() == "left" && old.binds() && old.holds(new) && value(old) != value(new)
        })
    }

    /// Whether a declaration's type changed only because its value is now made another way.
    pub fn follows_its_value(&self) -> bool {
        let times = |name: Node, holder: Node| {
            holder.atoms().filter(|own| own.hash() == name.hash()).count()
        };
        let (before, after) = self.parents;
        self.pair().is_some_and(|(old, new)| {
            old.field() == "type"
                && before.child("declarator").or(before.child("value")).is_some()
                && [times(old, before), times(old, after), times(new, after)] == [2, 0, 1]
        })
    }

    /// The edit of a closing tag only repeats that of the opening one.
    pub fn is_of_closing_tag(&self) -> bool {
        self.parents.0.kind() == "jsx_closing_element"
    }

    pub fn is_of_imports(&self) -> bool {
        let imports = |node: &Node| {
            node.lineage().take(6).any(Node::is_import) || node.children().any(Node::is_import)
        };
        self.before.iter().chain(&self.after).all(imports)
    }
}

pub fn lines_of(run: &[Node]) -> Option<RangeInclusive<u32>> {
    Some(*run.first()?.lines().start()..=*run.last()?.lines().end())
}

pub fn edits<'t>(before: &'t Code, after: &'t Code) -> Vec<Edit<'t>> {
    let mut differ = Differ { edits: Vec::new() };
    differ.children(before.root(), after.root());
    differ.edits
}

struct Differ<'t> {
    edits: Vec<Edit<'t>>,
}

impl<'t> Differ<'t> {
    fn pair(&mut self, before: Node<'t>, after: Node<'t>) {
        if before.hash() == after.hash() {
            return;
        }
        let (Some(old_parent), Some(new_parent)) = (before.parent(), after.parent()) else {
            return;
        };
        let mut readings =
            [(before, after), (in_brackets(before), after), (before, in_brackets(after))]
                .into_iter();
        if let Some((old, new)) =
            readings.find(|&(old, new)| old.hash() != new.hash() && is_same_construct(old, new))
        {
            return self.children(old, new);
        }
        let at = (*before.lines().start(), *after.lines().start());
        let parents = (old_parent, new_parent);
        self.replace(Edit { before: vec![before], after: vec![after], parents, at });
    }

    fn children(&mut self, before: Node<'t>, after: Node<'t>) {
        let parts = |node: Node<'t>| {
            if node.is_block() { node.statements() } else { node.children().collect() }
        };
        if let Some(edit) = reformatted_message(before, after) {
            return self.edits.push(edit);
        }
        self.align(&parts(before), &parts(after), Some((before, after)));
    }

    /// Pairs up two runs. What finds no counterpart is an edit of `parents`, if they are given.
    fn align(&mut self, old: &[Node<'t>], new: &[Node<'t>], parents: Option<(Node<'t>, Node<'t>)>) {
        let (mut i, mut j) = (0, 0);
        for (next_i, next_j) in counterparts(old, new).into_iter().chain([(old.len(), new.len())]) {
            let (before, after) = (&old[i..next_i], &new[j..next_j]);
            if let Some(parents) = parents {
                let line = |run: &[Node], index: usize, parent: Node| {
                    run.get(index).map_or(*parent.lines().end(), |node| *node.lines().start())
                };
                self.gap(
                    before,
                    after,
                    parents,
                    (line(old, i, parents.0), line(new, j, parents.1)),
                );
            }
            if let (Some(&before), Some(&after)) = (old.get(next_i), new.get(next_j)) {
                self.pair(before, after);
            }
            (i, j) = (next_i + 1, next_j + 1);
        }
    }

    fn gap(
        &mut self,
        old: &[Node<'t>],
        new: &[Node<'t>],
        parents: (Node<'t>, Node<'t>),
        at: (u32, u32),
    ) {
        let is_import = |node: &Node| node.is_import() || node.children().any(Node::is_import);
        let (old_imports, before): (Vec<_>, Vec<_>) = old.iter().copied().partition(is_import);
        let (new_imports, after): (Vec<_>, Vec<_>) = new.iter().copied().partition(is_import);
        if !(old_imports.is_empty() && new_imports.is_empty()) {
            self.edits.push(Edit { before: old_imports, after: new_imports, parents, at });
        }
        if before.len() == after.len() && parents.0.kind() != "token_tree" {
            before.into_iter().zip(after).for_each(|(before, after)| self.pair(before, after));
        } else if after.is_empty() && before.iter().all(|node| node.is_statement()) {
            let removal = |node| Edit { before: vec![node], after: Vec::new(), parents, at };
            self.edits.extend(before.into_iter().map(removal));
        } else if !(before.is_empty() && after.is_empty()) {
            self.replace(Edit { before, after, parents, at });
        }
    }

    /// Records an edit, and the edits within a body that outlived the construct around it.
    fn replace(&mut self, edit: Edit<'t>) {
        let inner = match edit.before[..] {
            [container] if container.is_definition() => container.child("body"),
            _ => None,
        };
        let after = edit.after.clone();
        self.edits.push(edit);
        if let Some(body) = inner.filter(|body| body.is_block()) {
            let kept_body = match after[..] {
                [container] => container.child("body").filter(|_| body.statements().len() > 1),
                _ => None,
            };
            self.align(&body.statements(), &kept_body.map_or(after, Node::statements), None);
        }
    }
}

/// A message whose values moved into arguments of their own, or back, is one edit.
fn reformatted_message<'t>(before: Node<'t>, after: Node<'t>) -> Option<Edit<'t>> {
    let items = |list: Node<'t>| list.named_children().collect::<Vec<_>>();
    let (old, new) = before.is_argument_list().then(|| (items(before), items(after)))?;
    let is_message = |item: &Node| {
        item.atoms()
            .next()
            .is_some_and(|first| first.is_prose() || first.is_string() && first != *item)
    };
    let is_reworded = is_message(old.first()?)
        && new.first()?.atoms().next()?.is_string()
        && old[0].hash() != new[0].hash();
    let at = (*before.lines().start(), *after.lines().start());
    (is_reworded && old.len() != new.len()).then_some(Edit {
        before: old,
        after: new,
        parents: (before, after),
        at,
    })
}

/// What round brackets hold, which a formatter may have added or taken away.
fn in_brackets(node: Node) -> Node {
    let inner = node.named_children().next();
    inner.filter(|_| node.kind() == "parenthesized_expression").unwrap_or(node)
}

/// Whether two strings differ only in the code within their slots.
fn is_same_text(before: Node, after: Node) -> bool {
    let pieces = |string: Node| {
        string.children().map(|own| (!own.is_slot()).then(|| own.hash())).collect::<Vec<_>>()
    };
    before.slot().is_some() && pieces(before) == pieces(after)
}

/// Whether the two are one construct whose parts changed, as opposed to one put for another.
fn is_same_construct(before: Node, after: Node) -> bool {
    if before.kind() != after.kind()
        || before.is_leaf()
        || after.is_leaf()
        || before.is_string() && !is_same_text(before, after)
        || before.is_untyped()
    {
        return false;
    }
    if before.is_block() || before.is_definition() || before.is_argument_list() {
        return true;
    }
    let is_small = before.size().max(after.size()) <= MAX_WRAPPED_NODES;
    if is_small && (before.holds(after) || after.holds(before)) {
        return false;
    }
    if before.is_call() || before.access().is_some() {
        let qualifier = |node: Node<'_>| {
            let (receiver, _) = node.target()?;
            receiver.path_root().filter(|root| !root.is_variable() && !root.is_self())?;
            Some(receiver.hash())
        };
        let same_head = before.head().map(Node::text) == after.head().map(Node::text);
        let same_qualifier = qualifier(before) == qualifier(after);
        return same_head
            && same_qualifier
            && before.target().is_some() == after.target().is_some();
    }
    let operator = |node: Node<'_>| node.child("operator").map(Node::hash);
    operator(before) == operator(after)
}

/// The positions, in order, of the nodes that are equal or alike in the two runs.
fn counterparts(old: &[Node], new: &[Node]) -> Vec<(usize, usize)> {
    let hashes = |run: &[Node]| run.iter().map(|node| node.hash()).collect::<Vec<_>>();
    let mut pairs = Vec::new();
    for op in capture_diff_slices(Algorithm::Patience, &hashes(old), &hashes(new)) {
        let (tag, from, to) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            pairs.extend(from.zip(to));
        } else if tag == DiffTag::Replace && old[from.start].kind() != "token_tree" {
            let alike = alike(&old[from.clone()], &new[to.clone()]);
            pairs.extend(alike.into_iter().map(|(i, j)| (from.start + i, to.start + j)));
        }
    }
    pairs
}

/// Pairs the most alike nodes first, and never lets two pairs cross.
fn alike(old: &[Node], new: &[Node]) -> Vec<(usize, usize)> {
    let new_words: Vec<_> = new.iter().map(|&node| vocabulary(node)).collect();
    let old_words: Vec<_> = old.iter().map(|&node| vocabulary(node)).collect();
    // Among many lines that resemble each other, the best match may be a neighbour by chance.
    let in_step = |i: usize| {
        old[i].kind() == new[i].kind() && percent_shared(&old_words[i], &new_words[i]) >= 50
    };
    if old.len() == new.len() && (0..old.len()).all(in_step) {
        return (0..old.len()).map(|i| (i, i)).collect();
    }
    let mut scored = Vec::new();
    for (i, &before) in old.iter().enumerate() {
        let (words, middle) = (&old_words[i], i * new.len() / old.len());
        for j in middle.saturating_sub(REACH)..new.len().min(middle + REACH) {
            let (after, shared) = (new[j], percent_shared(words, &new_words[j]));
            let same_place = !before.field().is_empty() && before.field() == after.field();
            let needed = if before.kind() == after.kind() { 50 } else { 60 };
            // A compound statement that became a simple one may have taken its neighbours along.
            let comparable =
                before.kind() == after.kind() || before.has_block() == after.has_block();
            if same_place || (shared >= needed && comparable) {
                scored.push((Reverse(shared), j.abs_diff(middle), i, j));
            }
        }
    }
    scored.sort_unstable();
    let mut pairs = std::collections::BTreeMap::new();
    for (_, _, i, j) in scored {
        let after_previous =
            pairs.range(..=i).next_back().is_none_or(|(&pi, &pj)| pi < i && pj < j);
        if after_previous && pairs.range(i..).next().is_none_or(|(_, &next)| j < next) {
            pairs.insert(i, j);
        }
    }
    pairs.into_iter().collect()
}

/// The words of a node, sorted.
pub fn vocabulary(node: Node<'_>) -> Vec<&str> {
    let mut words: Vec<_> = node.atoms().flat_map(|atom| words_in(atom.text())).collect();
    words.sort_unstable();
    words
}

/// The Dice coefficient of two sorted lists.
pub fn percent_shared(left: &[&str], right: &[&str]) -> usize {
    let (mut rest, mut shared) = (right.iter().peekable(), 0);
    for word in left {
        while rest.next_if(|other| *other < word).is_some() {}
        shared += usize::from(rest.next_if_eq(&word).is_some());
    }
    200 * shared / (left.len() + right.len()).max(1)
}
