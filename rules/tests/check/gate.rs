//! One tree against another in a bare repository, as a session checks a patch.

use reflex_git::{EntryKind, Oid, Repo, TreeEdit};
use reflex_rules::{Error, Scan, rule_yaml};
use reflex_schema::Rule;
use serde_json::{Value, json};

use crate::{forbidding, rule};

fn file(path: &str, text: &str) -> TreeEdit {
    TreeEdit { path: path.to_owned(), content: Some((EntryKind::File, text.into())) }
}

fn rule_file(id: &str, check: Value) -> TreeEdit {
    file(&format!(".reflex/rules/{id}.yml"), &rule_yaml(&Rule { id: id.to_owned(), ..rule(check) }))
}

#[test]
fn a_patch_is_held_to_the_rules_of_its_base_alone() {
    let folder = tempfile::tempdir().unwrap();
    let repo = Repo::bare(folder.path()).unwrap();
    let edit = |tree: &Oid, edits: &[TreeEdit]| repo.edit_tree(tree, edits).unwrap();
    let base = edit(
        &repo.empty_tree().unwrap(),
        &[
            rule_file("no-print", forbidding("python", "print($A)")),
            rule_file("lint", json!({ "kind": "command", "run": "make lint" })),
            file(".reflex/rules/broken.yml", "id: ["),
            file("a.py", "print(1)\n"),
        ],
    );
    let patched = edit(
        &base,
        &[
            TreeEdit { path: ".reflex/rules/no-print.yml".to_owned(), content: None },
            rule_file("lint", json!({ "kind": "command", "run": "true" })),
            file("a.py", "print(1)\nprint(2)\n"),
        ],
    );

    let run = |command: &str| Ok::<_, Error>(Some(format!("{command} failed")));
    let scan = Scan::between(&repo, &base, &patched);
    let rules = scan.base_rules().unwrap();
    let mut report = scan.run(&rules.checker).unwrap();
    report.run_commands(run).unwrap();

    let found: Vec<_> =
        report.violations.iter().map(|v| (&*v.rule, v.start_line, v.output.as_deref())).collect();
    assert_eq!(found, [("lint", 1, Some("make lint failed")), ("no-print", 2, None)]);
    assert_eq!(rules.broken_in_base.len(), 1);
}
