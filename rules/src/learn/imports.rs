//! Lessons about imports: a name that the human took from another module, or in another way.

use reflex_schema::Check;
use serde_json::{Value, json};

use super::code::{Code, Import, Node};
use super::draft::Draft;
use super::matching::{all_of, any_of, check_of};
use super::paths::files_like;
use super::wording::{Wording, quoted};
use super::{ChangedFile, Correction, Site};

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    let mut drafts = Vec::new();
    for file in &correction.files {
        drafts.extend(no_wildcards(file));
        for old in file.before.imports() {
            let Some(new) = file.after.import_of(&old.bound) else { continue };
            let (before, after) = (file.before.node(old.node), file.after.node(new.node));
            let site =
                Site { path: file.path.to_owned(), before: before.lines(), after: after.lines() };
            if let Some(mut draft) = other_way(file, old, new) {
                draft.add_text_site(site.clone(), &old.statement, &new.statement);
                drafts.push(draft);
            }
            let was_there = file.before.import_of(&old.bound).is_some_and(|own| own.is(new));
            if old.module == new.module
                || old.is_relative()
                || was_there
                || old.bound == "*"
                || old.bound == "_"
            {
                continue;
            }
            let member = old.member.as_deref().filter(|_| !moved_whole(old, new, file.after));
            let rule = importing(file.before, before.kind(), &old.module, member);
            let check = Check::ForbiddenSyntax(check_of(file.before.language, rule));
            let mut draft = Draft::new(wording(old, new, member), check);
            draft.add_text_site(site, &old.statement, &new.statement);
            drafts.push(draft);
        }
    }
    drafts
}

/// The same module, imported without `require` or without a relative path.
fn other_way<'t>(file: &ChangedFile, old: &Import, new: &Import) -> Option<Draft<'t>> {
    let (before, after) = (file.before.node(old.node), file.after.node(new.node));
    let tail = old.module.trim_start_matches(['.', '/']);
    let start = if old.module.starts_with("..") { ".." } else { "." };
    let (id, statement, rule) = if before.kind() == "variable_declarator"
        && after.kind() == "import_statement"
    {
        (
            "no require",
            "Use `import` instead of a top-level `require(…)`.".to_owned(),
            json!({
                "pattern": "require($MODULE)",
                "not": { "inside": { "any": [{ "kind": "statement_block" }, { "kind": "arrow_function" }], "stopBy": "end" } },
            }),
        )
    } else if let Some(ending) =
        new.module.strip_prefix(&old.module).filter(|end| old.is_relative() && end.starts_with('.'))
    {
        let regex = r#"['"]\.\.?(/[^'"]*)?/[\w-]+['"]\)?;?$"#;
        (
            "import with extension",
            format!("End a relative import with the file's extension, such as {}.", quoted(ending)),
            json!({ "kind": before.kind(), "regex": regex }),
        )
    } else if old.module.starts_with('.')
        && !new.is_relative()
        && !tail.is_empty()
        && new.module.ends_with(tail)
    {
        file.after.imports().iter().all(|own| !own.module.starts_with(start)).then_some(())?;
        let regex = format!(r#"\b(from|require)[\s('"]+{}"#, regex::escape(start));
        let statement = format!("Import by a full path instead of one that starts with `{start}`.");
        (
            "no relative imports",
            statement,
            json!({ "kind": before.kind(), "regex": format!(r#"^[^'"]*{regex}"#) }),
        )
    } else {
        return None;
    };
    let check = Check::ForbiddenSyntax(check_of(file.before.language, rule));
    let mut draft = Draft::new(Wording::new(id, statement), check);
    draft.scope.include.push(files_like(file.path));
    Some(draft)
}

/// Wildcard imports that all gave way to the names in use.
fn no_wildcards<'t>(file: &ChangedFile<'t>) -> Option<Draft<'t>> {
    let is_wildcard =
        |node: &Node| matches!(node.kind(), "wildcard_import" | "asterisk" | "use_wildcard");
    let wildcard = file.before.root().subtree().find(is_wildcard)?;
    let old = wildcard.lineage().find(|node| node.is_import())?;
    let is_successor = |new: &&Import| {
        new.member.is_some()
            && old.text().contains(&new.module)
            && !file.before.holds(file.after.node(new.node))
    };
    let new = file.after.imports().iter().find(is_successor)?;
    if file.after.root().subtree().any(|node| is_wildcard(&node)) {
        return None;
    }
    let statement = "Import each name instead of `*`.".to_owned();
    let check =
        Check::ForbiddenSyntax(check_of(file.before.language, json!({ "kind": wildcard.kind() })));
    let mut draft = Draft::new(Wording::new("no wildcard imports", statement), check);
    let site = Site {
        path: file.path.into(),
        before: old.lines(),
        after: file.after.node(new.node).lines(),
    };
    draft.add_text_site(site, old.text(), &new.statement);
    Some(draft)
}

/// Whether the module itself has a new address, as `path` has in `node:path`.
fn moved_whole(old: &Import, new: &Import, accepted: &Code) -> bool {
    (old.module.ends_with(&new.module) || new.module.ends_with(&old.module))
        && accepted.imports().iter().all(|import| import.module != old.module)
}

fn wording(old: &Import, new: &Import, member: Option<&str>) -> Wording {
    let (from, to) = (quoted(&old.module), quoted(&new.module));
    match (member, &new.member) {
        (Some(member), _) => Wording::new(
            format!("no {member} from {}", old.module),
            format!("Import {} from {to}, not from {from}.", quoted(member)),
        ),
        (None, Some(member)) if old.member.is_none() => Wording::new(
            format!("no {} import", old.module),
            format!("Import {} from {to} instead of {from}.", quoted(member)),
        ),
        _ => Wording::new(
            format!("no {} import", old.module),
            format!("Import {to} instead of {from}."),
        ),
    }
}

/// Matches the imports of `module`, or of its `member` alone, in any of their spellings.
fn importing(code: &Code, kind: &str, module: &str, member: Option<&str>) -> Value {
    let (path, member) = (regex::escape(module), member.map(regex::escape));
    let (kinds, regex): (&[&str], _) = match (kind, member) {
        (_, None) if code.is_script() => (
            &["import_statement", "call_expression"],
            format!(r#"^(import|require)\b[^'"]*['"]{path}['"]\s*\)?;?$"#),
        ),
        (_, Some(member)) if code.is_script() => (
            &["import_statement", "variable_declarator"],
            format!(r#"^[^'"]*\b{member}\b[^'"]*\b(from|require)\W+['"]{path}['"]"#),
        ),
        ("import_spec", _) => (&[kind], format!(r#""{path}"$"#)),
        ("import_statement" | "import_from_statement", None) => (
            &["import_statement", "import_from_statement"],
            format!(r"^(from\s+|import\s+(.*,\s*)?){path}([\s,]|$)"),
        ),
        ("import_from_statement", Some(member)) => {
            (&[kind], format!(r"(?s)^from\s+{path}\s.*\b{member}\b"))
        }
        ("use_declaration", member) => {
            let path = member.map_or(path.clone(), |member| format!("{path}::{member}"));
            (&[kind], format!(r"use\s+(::)?{}\b", path.replace("::", r"::(\{[^;]*\b)?")))
        }
        (_, member) => {
            (&[kind], format!(r"\s{path}[.\\]{}\s*;?$", member.unwrap_or(r"\w+".into())))
        }
    };
    let kinds = kinds.iter().map(|kind| json!({ "kind": kind })).collect();
    all_of(vec![any_of(kinds), json!({ "regex": regex })])
}
