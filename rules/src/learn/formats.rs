//! A lesson about format macros: variables that moved from the arguments into the string.

use reflex_schema::Check;
use serde_json::json;

use super::code::Node;
use super::diff::Edit;
use super::draft::Draft;
use super::matching::check_of;
use super::wording::Wording;
use super::{Correction, Site};

/// A string with a positional slot, and after it nothing but variables.
const POSITIONAL: &str =
    r#"[^\\]"([^"\\]|\\.)*\{(:[^}]*)?\}([^"\\]|\\.)*"(\s*,\s*[a-z_]\w*)+[\s,]*\)$"#;
const MAX_VALUES: usize = 20;
const STATEMENT: &str = r#"Name variables inside a format string: `"{x}"` instead of `"{}", x`."#;

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    let mut drafts = Vec::new();
    for file in &correction.files {
        for edit in file.edits.iter().filter(|edit| inlines_arguments(edit)) {
            let (old, new) = edit.parents;
            let rule = json!({ "kind": old.kind(), "regex": POSITIONAL, "not": { "regex": r",\s*self[\s,]*\)$" } });
            let check = Check::ForbiddenSyntax(check_of(file.before.language, rule));
            let mut draft =
                Draft::new(Wording::new("inline format arguments", STATEMENT.into()), check);
            let site = Site { path: file.path.into(), before: old.lines(), after: new.lines() };
            draft.add_site(site, &[old], &[new]);
            drafts.push(draft);
        }
    }
    drafts
}

fn inlines_arguments(edit: &Edit) -> bool {
    let ([old, values @ ..], [new]) = (&edit.before[..], &edit.after[..]) else { return false };
    let put_back =
        |text: String, value: &Node| text.replacen(&format!("{{{}", value.text()), "{", 1);
    edit.parents.0.kind() == "token_tree"
        && old.is_string()
        && (1..=MAX_VALUES).contains(&values.len())
        && values.iter().all(|value| value.is_name())
        && values.iter().fold(new.text().to_owned(), put_back) == old.text()
}
