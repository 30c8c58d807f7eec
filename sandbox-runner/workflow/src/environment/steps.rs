//! The commands that install a repository's dependencies, and the files that they depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use reflex_git::{Entry, Oid, Repo, TreeEdit};
use reflex_sandbox::{Network, Registry, Result, Step, Task};
use toml::{Table, Value};

use super::Focus;
use super::projects::{
    Files, GRADLE, GRADLE_MANIFESTS, NODE_LOCKFILES, PYTHON_MANIFESTS, label, outermost, split,
};
use crate::config::{Config, SetUpCommand};

const KEPT_FOLDERS: [&str; 2] = [".venv", "node_modules"];
/// What projects call the extras and groups that their tests need.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];
const OTHER_INPUTS: [&str; 16] = [
    "uv.lock",
    "uv.toml",
    "constraints.txt",
    ".python-version",
    "package.json",
    ".npmrc",
    ".yarnrc.yml",
    "pnpm-workspace.yaml",
    "Cargo.toml",
    "Cargo.lock",
    "go.mod",
    "go.sum",
    "pom.xml",
    "gradle.properties",
    "gradle.lockfile",
    "libs.versions.toml",
];

/// The steps that `focus` needs: those configured, or else those detected that have a registry.
pub fn find(
    repo: &Repo,
    entries: &[Entry],
    config: &Config,
    focus: Focus,
    network: &Network,
) -> Result<Vec<Step>> {
    let mut steps: Vec<_> = config.setup.iter().map(configured).collect();
    if steps.is_empty() {
        let has_mirror =
            !(network.setup.is_empty() && network.private.is_empty() && network.allow.is_empty());
        steps = detected(repo, &Files::new(entries))?;
        steps.retain(|step| has_mirror || network.registries.contains(&step.registries[0]));
        steps.retain(|step| focus.registry.is_none_or(|wanted| step.registries[0] == wanted));
    }
    steps.retain(|step| focus.includes(step.task.dir.to_str().unwrap_or_default()));
    steps.iter_mut().for_each(|step| step.task.time_limit = config.timeout_seconds.0);
    Ok(steps)
}

fn configured(setup: &SetUpCommand) -> Step {
    let mut step = step(setup.command.trim(), setup.path.as_str(), &setup.command, &Registry::ALL);
    step.task.env.extend(setup.env.clone());
    step.keep.extend(setup.keep.iter().map(|folder| folder.as_str().to_owned()));
    step
}

fn detected(repo: &Repo, files: &Files) -> Result<Vec<Step>> {
    let texts = files.read(repo, &["pyproject.toml", "package.json"])?;
    let text = |dir: &str, name: &str| texts.get(&(dir, name)).cloned().unwrap_or_default();
    let mut steps = Vec::new();

    let with_uv = files.dirs_with(&["uv.lock"]);
    for dir in outermost(files.dirs_with(&PYTHON_MANIFESTS)) {
        steps.extend(if with_uv.contains(dir) {
            Some(uv(dir))
        } else {
            pip(dir, files, &text(dir, "pyproject.toml"))
        });
    }

    let mut locked = BTreeMap::new();
    for (lockfile, command) in NODE_LOCKFILES.iter().zip([
        "pnpm install --frozen-lockfile",
        "npm ci",
        "npm ci",
        "yarn install --frozen-lockfile",
    ]) {
        for dir in files.dirs_with(&[lockfile]) {
            locked.entry(dir).or_insert(command);
        }
    }
    let needs_any = |dir: &&str| {
        ["ependencies\"", "\"workspaces\""]
            .iter()
            .any(|key| text(dir, "package.json").contains(key))
    };
    let packages = files.dirs_with(&["package.json"]).into_iter().filter(needs_any);
    for dir in outermost(packages.chain(locked.keys().copied()).collect()) {
        locked.entry(dir).or_insert("npm install");
    }
    steps.extend(locked.into_iter().map(|(dir, command)| node(dir, command)));

    let crates = outermost(files.dirs_with(&["Cargo.toml"])).into_iter();
    steps.extend(crates.map(|dir| step("cargo fetch", dir, "cargo fetch", &[Registry::Crates])));
    let modules = files.dirs_with(&["go.mod"]).into_iter();
    steps.extend(
        modules.map(|dir| step("go mod download", dir, "go mod download", &[Registry::Go])),
    );
    // Both fetch their test runners only when tests run.
    let maven = "mvn --batch-mode --no-transfer-progress test -Dmaven.test.failure.ignore=true";
    let poms = outermost(files.dirs_with(&["pom.xml"])).into_iter();
    steps.extend(poms.map(|dir| step("mvn test", dir, maven, &[Registry::Maven])));
    let gradle = format!("{GRADLE} testClasses && {{ {GRADLE} test --continue || true; }}");
    let builds = outermost(files.dirs_with(&GRADLE_MANIFESTS)).into_iter();
    steps.extend(
        builds.map(|dir| step("gradle test", dir, &gradle, &[Registry::Gradle, Registry::Maven])),
    );
    Ok(steps)
}

fn node(dir: &str, command: &str) -> Step {
    let mut step = step(command, dir, command, &[Registry::Npm]);
    // Yarn 2 and later would otherwise leave no `node_modules`, and a loader that only they use.
    step.task.env.push(("YARN_NODE_LINKER".into(), "node-modules".into()));
    step
}

fn uv(dir: &str) -> Step {
    // Extras may exclude each other.
    let script = "export UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
        uv sync --frozen --all-packages --all-extras || uv sync --frozen --all-packages || exit
        .venv/bin/python -c 'import pytest' 2>/dev/null || uv pip install pytest";
    step("uv sync", dir, script, &[Registry::Pypi])
}

fn pip(dir: &str, files: &Files, pyproject: &str) -> Option<Step> {
    let project: Table = pyproject.parse().unwrap_or_default();
    let inside =
        files.0.iter().filter_map(|file| Path::new(&file.path).strip_prefix(dir).ok()?.to_str());
    let inside: BTreeSet<_> = inside.collect();
    let mut arguments = Vec::new();
    let lists = TEST_GROUPS.iter().flat_map(|g| {
        [
            format!("requirements-{g}.txt"),
            format!("{g}-requirements.txt"),
            format!("requirements/{g}.txt"),
        ]
    });
    for list in ["requirements.txt".to_owned()]
        .into_iter()
        .chain(lists)
        .filter(|list| inside.contains(&**list))
    {
        arguments.push(format!("--requirement={list}"));
    }
    let is_package = project.contains_key("build-system") || inside.contains("setup.py");
    arguments.extend(is_package.then(|| format!("--editable=.[{}]", TEST_GROUPS.join(","))));

    let at = |path: &[&str]| {
        path[1..].iter().try_fold(project.get(path[0])?, |value, key| value.get(key))
    };
    let mut named: Vec<_> =
        TEST_GROUPS.iter().map(|group| at(&["dependency-groups", group])).collect();
    if !is_package {
        named.push(at(&["project", "dependencies"]));
        named.extend(
            TEST_GROUPS.iter().map(|group| at(&["project", "optional-dependencies", group])),
        );
    }
    let named =
        named.into_iter().flatten().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    arguments.push("--".to_owned());
    arguments.extend(named.map(str::to_owned));

    // With no history to count from, setuptools-scm refuses to name a version.
    let script = r#"export PIP_DISABLE_PIP_VERSION_CHECK=1 SETUPTOOLS_SCM_PRETEND_VERSION=999
        python3 -m venv .venv && .venv/bin/python -m pip install "$@" || exit
        .venv/bin/python -c 'import pytest' 2>/dev/null || .venv/bin/python -m pip install pytest"#;
    let mut step = step("pip install", dir, script, &[Registry::Pypi]);
    let has_any = arguments.len() > 1;
    step.task.argv.extend(["pip".to_owned()].into_iter().chain(arguments).map(Into::into));
    has_any.then_some(step)
}

fn step(name: &str, dir: &str, script: &str, registries: &[Registry]) -> Step {
    Step {
        label: label(name, dir),
        task: Task {
            dir: dir.into(),
            env: vec![("CI".into(), "true".into())],
            ..Task::shell(script)
        },
        registries: registries.to_vec(),
        keep: KEPT_FOLDERS.map(str::to_owned).to_vec(),
    }
}

/// The files on which a set-up's result is taken to depend.
pub struct Inputs(Vec<String>);

impl Inputs {
    /// Manifests and lockfiles, the configured `inputs`, and any file that a command names.
    pub fn new(config: &Config) -> Self {
        let of = |setup: &SetUpCommand| -> Vec<String> {
            let words = setup.command.split(|c: char| c.is_whitespace() || "\"';&|=<".contains(c));
            let words = words
                .map(|word| word.trim_start_matches("./"))
                .filter(|word| word.contains(['.', '/']));
            let paths = words
                .filter(|word| *word != ".")
                .chain(setup.inputs.iter().map(|path| path.as_str()));
            paths
                .map(|path| {
                    Path::new(setup.path.as_str()).join(path).to_string_lossy().into_owned()
                })
                .collect()
        };
        Self(config.setup.iter().flat_map(of).collect())
    }

    /// The tree to set `version` up on, and what identifies the result.
    ///
    /// That tree is HEAD with the version's inputs. So nothing else of an untrusted version can
    /// reach a result that other versions with the same inputs will get.
    pub fn source(&self, repo: &Repo, version: &Oid, files: &[Entry]) -> Result<(Oid, String)> {
        let own = || Ok((version.clone(), version.to_string()));
        let Some(trusted) = repo.find("HEAD", "tree")? else { return own() };
        let mut edits = Vec::new();
        for change in repo.changes(&trusted, version)? {
            let [before, after] = [change.before, change.after]
                .map(|side| side.filter(|file| self.includes(&file.path)));
            let (path, content) = match (before, after) {
                (None, None) => continue,
                (Some(before), None) => (before.path, None),
                (Some(before), Some(after))
                    if before.path == after.path && after.kind.is_file() =>
                {
                    let content = repo.read_file(version, &after.path)?.unwrap_or_default();
                    (after.path, Some((after.kind, content)))
                }
                // A new project needs its own source, so the result is this version's alone.
                (_, Some(_)) => return own(),
            };
            edits.push(TreeEdit { path, content });
        }
        let inputs: Vec<_> = files.iter().filter(|file| self.includes(&file.path)).collect();
        let tree = if edits.is_empty() { trusted } else { repo.edit_tree(&trusted, &edits)? };
        Ok((tree, format!("{inputs:?}")))
    }

    pub fn includes(&self, path: &str) -> bool {
        let (dir, name) = split(path);
        let is_list = name.ends_with(".txt")
            && (name.contains("requirements") || dir.ends_with("requirements"));
        let names = [&PYTHON_MANIFESTS[..], &NODE_LOCKFILES, &GRADLE_MANIFESTS, &OTHER_INPUTS];
        is_list
            || name.ends_with(".patch")
            || dir.ends_with(".yarn/releases")
            || names.iter().any(|names| names.contains(&name))
            || self.0.iter().any(|input| Path::new(path).starts_with(input))
    }
}
