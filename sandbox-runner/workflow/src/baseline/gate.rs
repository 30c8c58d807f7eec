//! Keeping a change from weakening the checks that judge it.
//!
//! Linters' settings and the checks' own scripts are put back as the base has them. Settings that
//! new code or new tests may need cannot be, so edits to those are only reported.

use std::collections::BTreeSet;
use std::path::Path;

use reflex_git::{Entry, EntryKind, Oid, Repo, TreeEdit};
use serde_json::Value as Json;
use toml::{Table, Value};

use super::Result;
use super::suite::Suite;
use crate::config;
use crate::environment::projects::split;

/// Names, or the starts of names where they end in a dot.
const LINT_SETTINGS: [&str; 22] = [
    "ruff.toml",
    ".ruff.toml",
    "mypy.ini",
    ".mypy.ini",
    ".flake8",
    ".pylintrc",
    "pylintrc",
    "pyrightconfig.json",
    ".ignore",
    ".eslintrc",
    ".eslintrc.",
    "eslint.config.",
    ".eslintignore",
    "eslint-suppressions.json",
    "biome.",
    ".oxlintrc.",
    ".prettierrc",
    ".prettierrc.",
    ".prettierignore",
    "clippy.toml",
    ".clippy.toml",
    ".golangci.",
];
const BUILD_SETTINGS: [&str; 24] = [
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "noxfile.py",
    "pytest.py",
    "sitecustomize.py",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    "vite.config.",
    ".mocharc.",
    "tsconfig.",
    "jsconfig.json",
    ".npmrc",
    "Makefile",
    "makefile",
    "GNUmakefile",
    "justfile",
    "pom.xml",
    "build.gradle",
    "build.gradle.",
];
const BUILD_FOLDERS: [&str; 2] = [".cargo", ".mvn"];
const INTERPRETERS: [&str; 7] = ["sh", "bash", "python", "python3", "node", "tsx", "exec"];

/// A changed file that has a say in how changes are checked. A human should look at it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GateEdit {
    pub path: String,
    /// Whether the checks ran wholly without that part of the change.
    pub overruled: bool,
}

struct Ruling {
    /// The file to check with, where that is not the change's own.
    replacement: Option<Vec<u8>>,
    /// Whether an edit that matters to the checks stays.
    lets_stand: bool,
}

/// The tree to check in place of `changed`, and the edits to the gate.
pub fn guard(
    repo: &Repo,
    base: &Oid,
    changed: &Oid,
    test_scripts: &BTreeSet<String>,
) -> Result<(Oid, Vec<GateEdit>)> {
    let changes = repo.changes(base, changed)?;
    let sides = || changes.iter().flat_map(|change| change.sides());
    let paths: BTreeSet<_> = sides().map(|entry| entry.path.as_str()).collect();
    let (mut edits, mut found) = (Vec::new(), Vec::new());
    for path in paths {
        let (dir, name) = split(path);
        let original = || {
            changes.iter().filter_map(|change| change.before.as_ref()).find(|old| old.path == path)
        };
        let ruling = if is_among(name, &LINT_SETTINGS) {
            let content = original().map(|entry| content(repo, entry)).transpose()?;
            edits.push(TreeEdit { path: path.to_owned(), content });
            found.push(GateEdit { path: path.to_owned(), overruled: true });
            continue;
        } else if let Some(rule) = rule_for_mixed_file(name) {
            let [old, new] = [base, changed].map(|tree| repo.read_file(tree, path));
            let [old, new] = [old?, new?].map(|bytes| {
                let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
                text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
            });
            rule(&old, &new)
        } else {
            let lets_stand = is_among(name, &BUILD_SETTINGS)
                || BUILD_FOLDERS.contains(&split(dir).1)
                || test_scripts.contains(path);
            Ruling { replacement: None, lets_stand }
        };
        if ruling.lets_stand || ruling.replacement.is_some() || path == config::PATH {
            found.push(GateEdit { path: path.to_owned(), overruled: !ruling.lets_stand });
        }
        if let Some(content) = ruling.replacement {
            let content = Some((EntryKind::File, content));
            edits.push(TreeEdit { path: path.to_owned(), content });
        }
    }
    let tree = if edits.is_empty() { changed.clone() } else { repo.edit_tree(changed, &edits)? };
    Ok((tree, found))
}

/// `tree` with the base's version of `scripts`. Only the check that starts them may be given it:
/// to the others they are code of the change's like any other.
pub fn with_scripts_of(repo: &Repo, base: &Oid, tree: &Oid, scripts: &[&str]) -> Result<Oid> {
    if scripts.is_empty() {
        return Ok(tree.clone());
    }
    let originals = repo.entries(base, scripts)?;
    let edit = |path: &&str| {
        let original = originals.iter().find(|entry| entry.path == *path);
        let content = original.map(|entry| content(repo, entry)).transpose()?;
        Ok(TreeEdit { path: (*path).to_owned(), content })
    };
    Ok(repo.edit_tree(tree, &scripts.iter().map(edit).collect::<Result<Vec<_>>>()?)?)
}

/// The paths that these suites' own commands run as programs.
pub fn scripts_of<'a>(suites: impl Iterator<Item = &'a Suite>) -> BTreeSet<String> {
    let of = |suite: &'a Suite| {
        let steps = suite.own_command.iter().flat_map(|text| text.split(['\n', ';', '&', '|']));
        steps.filter_map(|step| {
            let mut words = step.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let program = words.find(|word| !word.contains('=') && !INTERPRETERS.contains(word))?;
            let path = Path::new(&suite.dir).join(program.trim_start_matches("./"));
            path.to_str().map(str::to_owned)
        })
    };
    suites.flat_map(of).collect()
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known || (known.ends_with('.') && name.starts_with(known)))
}

fn content(repo: &Repo, entry: &Entry) -> Result<(EntryKind, Vec<u8>)> {
    Ok((entry.kind, repo.git("cat-file").args(["blob", entry.oid.as_str()]).bytes()?))
}

/// For files that hold a gate's settings among others, such as dependencies.
fn rule_for_mixed_file(name: &str) -> Option<fn(&str, &str) -> Ruling> {
    Some(match name {
        "pyproject.toml" => |old, new| {
            let linters = ["tool.ruff", "tool.mypy", "tool.pyright", "tool.pylint", "tool.flake8"];
            rule_on_toml(old, new, &linters, &["tool.pytest"])
        },
        "Cargo.toml" => |old, new| {
            // A new crate has to opt in to its workspace's lints.
            let lints: &[&str] = if old.is_empty() { &[] } else { &["lints", "workspace.lints"] };
            rule_on_toml(old, new, lints, &["test", "workspace.exclude"])
        },
        "package.json" => rule_on_package,
        "setup.cfg" => rule_on_ini,
        _ => return None,
    })
}

/// Puts back the values at the `restored` keys, and notes edits at the `reported` ones.
fn rule_on_toml(old: &str, new: &str, restored: &[&str], reported: &[&str]) -> Ruling {
    let (Ok(old), Ok(mut new)) = (old.parse::<Table>(), new.parse::<Table>()) else {
        return Ruling { replacement: None, lets_stand: true };
    };
    let at = |table: &Table, key: &str| match key.split_once('.') {
        Some((outer, inner)) => table.get(outer)?.get(inner).cloned(),
        None => table.get(key).cloned(),
    };
    let edited = |keys: &[&'_ str]| keys.iter().any(|key| at(&old, key) != at(&new, key));
    if new.is_empty() || !edited(restored) {
        return Ruling { replacement: None, lets_stand: edited(restored) || edited(reported) };
    }
    let lets_stand = edited(reported);
    for key in restored {
        let value = at(&old, key);
        let (table, last) = match key.split_once('.') {
            Some((outer, _)) if value.is_none() && !new.contains_key(outer) => continue,
            Some((outer, inner)) => {
                (new.entry(outer).or_insert(Value::Table(Table::new())).as_table_mut(), inner)
            }
            None => (Some(&mut new), *key),
        };
        match (table, value) {
            (Some(table), Some(value)) => drop(table.insert(last.to_owned(), value)),
            (Some(table), None) => drop(table.remove(last)),
            (None, _) => return Ruling { replacement: None, lets_stand: true },
        }
    }
    Ruling { replacement: Some(new.to_string().into()), lets_stand }
}

fn rule_on_package(old: &str, new: &str) -> Ruling {
    let [old, new] = [old, new].map(serde_json::from_str::<serde_json::Map<String, Json>>);
    // A package that is new, gone or unreadable has no scripts to put back.
    let (Ok(old), Ok(mut new)) = (old, new) else {
        return Ruling { replacement: None, lets_stand: true };
    };
    let restored = ["scripts", "eslintConfig", "eslintIgnore", "prettier"];
    let edited = |keys: &[&str]| keys.iter().any(|key| old.get(*key) != new.get(*key));
    let lets_stand = edited(&["jest", "mocha", "workspaces"]);
    if !edited(&restored) {
        return Ruling { replacement: None, lets_stand };
    }
    for key in restored {
        match old.get(key) {
            Some(value) => new.insert(key.to_owned(), value.clone()),
            None => new.shift_remove(key),
        };
    }
    Ruling { replacement: Some(format!("{:#}\n", Json::Object(new)).into()), lets_stand }
}

fn rule_on_ini(old: &str, new: &str) -> Ruling {
    // The lines of the sections whose names start so, and all other lines.
    let divide = |text: &str, starts: &[&str]| {
        let (mut parts, mut is_inside) = ([String::new(), String::new()], false);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if let Some(name) = line.trim().strip_prefix('[') {
                is_inside = starts.iter().any(|start| name.starts_with(start));
            }
            parts[usize::from(!is_inside)] += &format!("{line}\n");
        }
        parts
    };
    let linters = ["mypy", "flake8", "pycodestyle", "pylint"];
    let ([kept, _], [edited, rest]) = (divide(old, &linters), divide(new, &linters));
    Ruling {
        replacement: (kept != edited).then(|| (rest + &kept).into()),
        lets_stand: divide(old, &["tool:pytest"])[0] != divide(new, &["tool:pytest"])[0],
    }
}
