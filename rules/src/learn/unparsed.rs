//! Lessons about calls that the grammar rejects, as Rust's does `try!(…)`. Only text can find them.

use reflex_schema::Check;

use super::draft::Draft;
use super::hunks::hunks;
use super::paths::files_like;
use super::wording::{Wording, quoted};
use super::{ChangedFile, Correction};

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    correction.files.iter().filter_map(lesson).collect()
}

fn lesson<'t>(file: &ChangedFile<'t>) -> Option<Draft<'t>> {
    let (before, after) = (file.before.text(), file.after.text());
    let reserved =
        file.before.root().subtree().filter(|node| node.parent().is_some_and(|own| own.is_error()));
    let is_called = |word: &super::code::Node| before[word.range().end..].starts_with("!(");
    let name = format!("{}!", reserved.filter(|word| !word.is_named()).find(is_called)?.text());
    let regex = format!(r#"^[^/#"\n]*\b{}\("#, regex::escape(&name));
    let call = regex::RegexBuilder::new(&regex).multi_line(true).build().ok()?;
    if call.is_match(after) {
        return None;
    }
    let wording = Wording::new(format!("no {name}"), format!("Do not use {}.", quoted(&name)));
    let mut draft = Draft::new(wording, Check::ForbiddenText { regex });
    draft.scope.include.push(files_like(file.path));
    for hunk in hunks(before, after) {
        let [old, new] = [&hunk.before, &hunk.after].map(|lines| lines.join("\n"));
        if call.is_match(&old) {
            draft.add_text_site(hunk.site(file.path), old.trim(), new.trim());
        }
    }
    (!draft.sites.is_empty()).then_some(draft)
}
