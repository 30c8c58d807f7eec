//! Lint and type checks: configured, or else those that a project plainly has set up.

use std::collections::BTreeSet;

use reflex_git::{Entry, Repo};
use reflex_sandbox::Registry;
use reflex_schema::CheckKind::{Lint, Types};
use toml::Table;

use super::detect::{MANIFESTS, watch_dependencies};
use super::{Result, Suite, is_touched, npm, only_touched};
use crate::config::{self, CheckCommand, Config};
use crate::environment::projects::{Files, label, outermost};

const TYPE_SCRIPTS: [&str; 4] = ["typecheck", "type-check", "check-types", "check:types"];
/// Changes to these call for any detected check, since they may change its dependencies.
const MANIFEST_EXTENSIONS: [&str; 7] = ["toml", "lock", "json", "mod", "sum", "cfg", "yaml"];

/// A command that passes by exiting with 0.
pub struct Check {
    pub name: String,
    pub suite: Suite,
}

/// The checks of `files` that a change to `paths` calls for.
pub fn touched_checks(
    repo: &Repo,
    files: &[Entry],
    config: &Config,
    paths: &[&str],
) -> Result<Vec<Check>> {
    if let Some(checks) = &config.checks {
        let is_called_for = |check: &&CheckCommand| {
            check.scope().is_ok_and(|scope| paths.iter().any(|path| scope.is_match(path)))
        };
        return Ok(checks.iter().filter(is_called_for).map(configured).collect());
    }
    let touched = only_touched(detected(repo, &Files::new(files))?, |suite, all| {
        let may_matter = |path: &&str| {
            let extension = path.rsplit('.').next().unwrap_or_default();
            suite.extensions.contains(&extension) || MANIFEST_EXTENSIONS.contains(&extension)
        };
        let paths: Vec<_> = paths.iter().copied().filter(may_matter).collect();
        !paths.is_empty() && is_touched(suite, all, &paths)
    });
    Ok(touched.into_iter().map(|suite| Check { name: suite.label.clone(), suite }).collect())
}

fn configured(check: &CheckCommand) -> Check {
    let dir = check.path.as_str();
    let mut suite = Suite {
        own_command: Some(check.command.clone()),
        kind: if check.kind == config::Kind::Types { Types } else { Lint },
        ..Suite::new(check.command.trim(), dir, check.command.clone())
    };
    suite.env.extend(check.env.clone());
    Check { name: label(check.name.trim(), dir), suite }
}

fn detected(repo: &Repo, files: &Files) -> Result<Vec<Suite>> {
    let texts =
        files.read(repo, &[&MANIFESTS[..], &["setup.cfg", "mypy.ini", ".mypy.ini"]].concat())?;
    let dirs_where = |name: &str, holds: &dyn Fn(&str) -> bool| -> BTreeSet<&str> {
        let found = texts.iter().filter(|((_, file), text)| *file == name && holds(text));
        found.map(|((dir, _), _)| *dir).collect()
    };
    let with_table =
        |name: &str, keys: &[&str]| dirs_where(name, &|text| table(text, keys).is_some());
    let mut suites = Vec::new();

    let ruff = &files.dirs_with(&["ruff.toml", ".ruff.toml"])
        | &with_table("pyproject.toml", &["tool", "ruff"]);
    for dir in outermost(ruff) {
        suites.push(python("ruff", "check --no-fix --output-format=concise .", dir));
    }
    let mypy = texts.iter().filter_map(|(&(dir, name), text)| Some((dir, mypy_keys(name, text)?)));
    let mypy: Vec<_> = mypy.collect();
    for dir in outermost(mypy.iter().map(|(dir, _)| *dir).collect()) {
        let mut keys = mypy.iter().filter(|(of, _)| *of == dir).flat_map(|(_, keys)| keys);
        let names_files = keys.any(|key| ["files", "packages", "modules"].contains(&&**key));
        suites
            .push(Suite { kind: Types, ..python("mypy", if names_files { "" } else { "." }, dir) });
    }

    for (kind, names) in [(Lint, &["lint"][..]), (Types, &TYPE_SCRIPTS)] {
        let script = |text: &str| names.iter().find_map(|n| Some((*n, npm::steps(text, n)?)));
        for dir in outermost(dirs_where("package.json", &|text| script(text).is_some())) {
            let found = script(&texts[&(dir, "package.json")]);
            suites
                .extend(found.map(|(name, steps)| Suite { kind, ..npm_script(name, &steps, dir) }));
        }
    }

    for dir in files.dirs_with(&["go.mod"]) {
        suites.push(compiled("go vet", "go vet ./...", dir, &["go"], Registry::Go));
    }
    let mut clippy = files.dirs_with(&["clippy.toml", ".clippy.toml"]);
    clippy.extend(with_table("Cargo.toml", &["lints", "clippy"]));
    clippy.extend(with_table("Cargo.toml", &["workspace", "lints", "clippy"]));
    for dir in outermost(files.dirs_with(&["Cargo.toml"])) {
        if clippy.iter().any(|inner| std::path::Path::new(inner).starts_with(dir)) {
            let script = "cargo clippy --version >/dev/null || exit 127
                cargo clippy --offline --quiet --workspace --all-targets --keep-going \
                --message-format=short -- -D warnings";
            suites.push(compiled("cargo clippy", script, dir, &["rs"], Registry::Crates));
        }
    }
    watch_dependencies(&mut suites, files, &texts);
    Ok(suites)
}

/// The keys of mypy's settings, if the file `name` holds them.
fn mypy_keys(name: &str, text: &str) -> Option<Vec<String>> {
    if name == "pyproject.toml" {
        return Some(table(text, &["tool", "mypy"])?.keys().cloned().collect());
    }
    let mut lines = text.lines().map(str::trim);
    lines.find(|line| *line == "[mypy]")?;
    let settings = lines.take_while(|line| !line.starts_with('['));
    Some(settings.filter_map(|line| Some(line.split_once('=')?.0.trim().to_owned())).collect())
}

fn table(text: &str, keys: &[&str]) -> Option<Table> {
    let inner = |mut table: Table, key: &&str| table.remove(*key)?.try_into().ok();
    keys.iter().try_fold(text.parse().ok()?, inner)
}

fn python(tool: &str, arguments: &str, dir: &str) -> Suite {
    // Not `python3 -m`, which would prefer a module of that name among the files under test.
    let script = format!("exec {tool} {arguments}");
    let (extensions, registry) = (&["py", "pyi", "ipynb"], Some(Registry::Pypi));
    Suite { kind: Lint, extensions, registry, ..Suite::new(tool, dir, script) }
}

fn npm_script(name: &str, steps: &[String], dir: &str) -> Suite {
    let command = format!("npm run {name}");
    Suite {
        extensions: &npm::EXTENSIONS,
        registry: Some(Registry::Npm),
        own_command: Some(steps.join("\n")),
        ..Suite::new(&command, dir, format!("{command} --silent"))
    }
}

fn compiled(
    name: &str,
    script: &str,
    dir: &str,
    extensions: &'static [&'static str],
    registry: Registry,
) -> Suite {
    let suite = Suite::new(name, dir, script.to_owned());
    Suite { kind: Lint, compiles: true, extensions, registry: Some(registry), ..suite }
}
