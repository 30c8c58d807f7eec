//! Lessons about case style, from names that kept their words.

use reflex_schema::Check;
use serde_json::json;

use super::code::Node;
use super::diff::Edit;
use super::draft::Draft;
use super::matching::{Matcher, check_of};
use super::wording::{Wording, case_style, split_words};
use super::{ChangedFile, Correction, Site};

const CAMEL_CASE: &str = "^_*[a-z][a-z0-9]*[A-Z]";
const SNAKE_CASE: &str = "^_*[a-z][a-z0-9]*_[a-z]";

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    let mut drafts = Vec::new();
    for file in &correction.files {
        let mut renames: Vec<_> = file.edits.iter().filter_map(restyled).collect();
        let sort = |&(old, _): &(Node<'t>, Node<'t>)| {
            (old.parent().map(Node::kind), case_style(old.text()))
        };
        renames.sort_by_key(sort);
        drafts.extend(
            renames.chunk_by(|a, b| sort(a) == sort(b)).filter_map(|own| lesson(file, own)),
        );
    }
    drafts
}

/// The old and new name of a function or variable, where it is declared.
fn restyled<'t>(edit: &Edit<'t>) -> Option<(Node<'t>, Node<'t>)> {
    let (&[old], &[new]) = (&edit.before[..], &edit.after[..]) else { return None };
    let declares =
        old.is_name() && !old.field().is_empty() && (old.binds() || edit.parents.0.is_function());
    let styles =
        declares.then(|| [old, new].map(|name| case_style(name.text().trim_matches('_'))))?;
    let is_swap = matches!(styles, ["camelCase", "snake_case"] | ["snake_case", "camelCase"]);
    (is_swap && split_words(old.text()).eq(split_words(new.text()))).then_some((old, new))
}

fn lesson<'t>(file: &ChangedFile<'t>, renames: &[(Node<'t>, Node<'t>)]) -> Option<Draft<'t>> {
    let (old, new) = renames[0];
    let (holder, style) = (old.parent()?, case_style(new.text().trim_matches('_')));
    let regex = if style == "snake_case" { CAMEL_CASE } else { SNAKE_CASE };
    let inside = json!({ "kind": holder.kind(), "field": old.field() });
    let check = check_of(
        file.before.language,
        json!({ "kind": old.kind(), "regex": regex, "inside": inside }),
    );
    if !Matcher::new(&check)?.find(file.after).is_empty() {
        return None;
    }
    let things = if holder.is_function() { "functions" } else { "variables" };
    let wording = Wording::new(format!("{style} {things}"), format!("Name {things} in {style}."));
    let mut draft = Draft::new(wording, Check::ForbiddenSyntax(check));
    for &(old, new) in renames {
        let site = Site { path: file.path.into(), before: old.lines(), after: new.lines() };
        draft.add_site(site, &[old], &[new]);
    }
    Some(draft)
}
