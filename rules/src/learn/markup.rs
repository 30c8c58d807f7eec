//! Lessons about HTML: one element for another, and an attribute that was added or taken away.

use std::collections::BTreeMap;

use ast_grep_core::Language;
use ast_grep_language::SupportLang::{self, Html};
use reflex_schema::Check;
use serde_json::{Value, json};

use super::code::{Code, Node};
use super::diff::{self, Edit};
use super::draft::Draft;
use super::matching::{Matcher, check_of, exactly};
use super::wording::{Wording, quoted};
use super::{Correction, Site};

/// Each is run over the changed pages, so their number is bounded.
const MAX_CHANGES: usize = 50;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Change<'t> {
    Element(&'t str),
    Gained(&'t str),
    /// The attribute with its value: another value may be needed.
    Lost(&'t str),
}

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    let paths = correction.texts.iter().map(|(path, _)| *path);
    let parse = |path| {
        let ((_, before), (_, after)) =
            correction.versions(path).0.zip(correction.versions(path).1)?;
        Some((path, Code::parse(before, Html), Code::parse(after, Html)))
    };
    let pages: Vec<_> =
        paths.filter(|path| SupportLang::from_path(path) == Some(Html)).filter_map(parse).collect();
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for (path, before, after) in &pages {
        for edit in diff::edits(before, after) {
            if let Some(change) = Change::of(&edit) {
                changes.entry(change).or_default().push((*path, edit.parents));
            }
        }
    }
    changes.retain(|(tag, change), places| {
        let (Change::Element(name) | Change::Gained(name) | Change::Lost(name)) = change;
        places.len() > 1 || correction.names([*tag, *name].into_iter())
    });
    let mut drafts = Vec::new();
    for ((tag, change), places) in changes.into_iter().take(MAX_CHANGES) {
        let (wording, rule) = change.lesson(tag);
        let check = check_of(Html, rule);
        let is_spared = |own: Matcher| pages.iter().all(|(.., after)| own.find(after).is_empty());
        if !Matcher::new(&check).is_some_and(is_spared) {
            continue;
        }
        let mut draft = Draft::new(wording, Check::ForbiddenSyntax(check));
        for (path, (old, new)) in places {
            let site = Site { path: path.to_owned(), before: old.lines(), after: new.lines() };
            let [bad, good] = [old, new].map(alone);
            draft.add_text_site(site, &bad, &good);
        }
        drafts.push(draft);
    }
    drafts
}

impl<'t> Change<'t> {
    /// The change, with the old name of the tag in which it was made.
    fn of(edit: &Edit<'t>) -> Option<(&'t str, Self)> {
        let (old, new) = edit.parents;
        let name = |own: Node<'t>| Some(own.named_children().next()?.text());
        matches!(old.kind(), "start_tag" | "self_closing_tag").then_some(())?;
        let change = match (&edit.before[..], &edit.after[..]) {
            _ if name(old) != name(new) => edit
                .pair()
                .filter(|(own, _)| own.kind() == "tag_name")
                .map(|(_, new)| Self::Element(new.text()))?,
            ([], &[attribute]) => Self::Gained(name(attribute)?),
            (&[attribute], []) => Self::Lost(attribute.text()),
            _ => return None,
        };
        Some((name(old)?, change))
    }

    fn lesson(&self, tag: &str) -> (Wording, Value) {
        let named = |kind: &str, name: &str| json!({ "has": { "kind": kind, "regex": format!("(?i){}", exactly(name)) } });
        let shown = |tag: &str| quoted(&format!("<{tag}>"));
        let (title, statement, condition) = match *self {
            Self::Element(new) => (
                format!("no {tag} element"),
                format!("Use {} instead of {}.", shown(new), shown(tag)),
                None,
            ),
            Self::Gained(key) => (
                format!("{tag} needs {key}"),
                format!("Give every {} the attribute {}.", shown(tag), quoted(key)),
                Some(json!({ "not": { "has": named("attribute_name", key) } })),
            ),
            Self::Lost(key) => (
                format!("no {key} on {tag}"),
                format!("Do not give {} the attribute {}.", shown(tag), quoted(key)),
                Some(json!({ "has": { "regex": exactly(key).replace(['\'', '"'], "['\"]?") } })),
            ),
        };
        let all: Vec<_> = [named("tag_name", tag)].into_iter().chain(condition).collect();
        let rule =
            json!({ "any": [{ "kind": "start_tag" }, { "kind": "self_closing_tag" }], "all": all });
        (Wording::new(title, statement), rule)
    }
}

/// The element that `tag` opens, without its content.
fn alone(tag: Node) -> String {
    let end =
        tag.parent().and_then(|own| own.children().last()).filter(|own| own.kind() == "end_tag");
    format!("{}{}", tag.text(), end.map_or("", Node::text))
}
