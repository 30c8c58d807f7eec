//! Telling a repository's test commands from its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use reflex_git::{Entry, Repo};
use reflex_sandbox::{REPORTS_DIR, Registry};

use super::{FILTER, Result, Suite, filter_after, npm};
use crate::environment::projects::{
    Files, GRADLE, GRADLE_MANIFESTS, NODE_LOCKFILES, PYTHON_MANIFESTS, outermost, split,
};

const PYTEST_FOUND_NO_TESTS: u8 = 5;
/// A project with one of these in its folder gets its dependencies by itself,
const OWN_DEPENDENCIES: [&str; 4] = ["requirements.txt", "uv.lock", "Cargo.lock", "go.mod"];
/// unless one of these leads out of the folder.
pub const MANIFESTS: [&str; 5] =
    ["requirements.txt", "pyproject.toml", "package.json", "Cargo.toml", "go.mod"];

pub fn suites(repo: &Repo, entries: &[Entry]) -> Result<Vec<Suite>> {
    let files = Files::new(entries);
    let python_tests = files.0.iter().filter(|file| is_python_test(split(&file.path).1));
    let python_tests: Vec<_> = python_tests.map(|file| Path::new(&file.path)).collect();
    let mut projects =
        outermost(files.dirs_with(&[&PYTHON_MANIFESTS[..], &["pytest.ini", "tox.ini"]].concat()));
    projects.retain(|dir| python_tests.iter().any(|test| test.starts_with(dir)));
    if projects.is_empty() && !python_tests.is_empty() {
        projects.insert("");
    }
    let mut suites: Vec<_> = projects.into_iter().map(|dir| pytest(dir, &files.0)).collect();
    suites.extend(outermost(files.dirs_with(&["Cargo.toml"])).into_iter().map(cargo));
    suites.extend(outermost(files.dirs_with(&["pom.xml"])).into_iter().map(maven));
    suites.extend(outermost(files.dirs_with(&GRADLE_MANIFESTS)).into_iter().map(gradle));

    let manifests = files.read(repo, &MANIFESTS)?;
    let mut packages = Vec::new();
    for (&(dir, name), content) in &manifests {
        match name {
            "go.mod" => suites.push(go(dir, content)),
            "package.json" => packages.extend(npm::suite(dir, content)),
            _ => {}
        }
    }
    let outer = outermost(packages.iter().map(|suite| suite.dir.as_str()).collect());
    let outer: Vec<_> = outer.into_iter().map(str::to_owned).collect();
    suites.extend(packages.into_iter().filter(|suite| outer.contains(&suite.dir)));

    watch_dependencies(&mut suites, &files, &manifests);
    Ok(suites)
}

/// Makes each suite that may depend on the rest of the repository watch all of it.
pub fn watch_dependencies(
    suites: &mut [Suite],
    files: &Files,
    manifests: &BTreeMap<(&str, &str), String>,
) {
    let self_served = files.dirs_with(&[OWN_DEPENDENCIES, NODE_LOCKFILES].concat());
    let has_go_workspace = files.named(&["go.work"]).next().is_some();
    for suite in suites {
        let leads_out = manifests
            .iter()
            .any(|((dir, _), text)| Path::new(dir).starts_with(&suite.dir) && text.contains("../"));
        if leads_out || has_go_workspace || !self_served.contains(&*suite.dir) {
            suite.watch.push(String::new());
        }
    }
}

fn pytest(dir: &str, files: &[&Entry]) -> Suite {
    let src = Path::new(dir).join("src");
    let packages = files.iter().filter(|file| split(&file.path).1 == "__init__.py");
    let packages: BTreeSet<_> = packages.map(|file| Path::new(split(&file.path).0)).collect();
    let has_src_layout = !packages.contains(src.as_path())
        && packages.iter().any(|package| package.parent() == Some(&src));
    // Otherwise a copy that `pip install .` once made would be tested in place of this version.
    let import_path = if has_src_layout { r#"PYTHONPATH="$PWD/src" "# } else { "" };
    let script = format!(
        "case ${FILTER} in '') ;; */* | *::*) set -- \"${{{FILTER}#\"$REFLEX_DIR/\"}}\" ;;
           *) set -- -k \"${FILTER}\" ;; esac
         {import_path}python3 -m pytest \"$@\" --rootdir=. --maxfail=0 --continue-on-collection-errors \
         -o junit_family=xunit1 -o junit_logging=no --junitxml={REPORTS_DIR}/report.pytest
         status=$?; [ $status = {PYTEST_FOUND_NO_TESTS} ] || exit $status"
    );
    // A fixed seed, so that tests parametrized by a set have the same names in both runs.
    Suite {
        extensions: &["py"],
        registry: Some(Registry::Pypi),
        ..Suite::new("pytest", dir, script)
    }
    .with_env("PYTHONHASHSEED", "0")
    .with_env("REFLEX_DIR", dir)
}

fn cargo(dir: &str) -> Suite {
    // A lone test thread prints each name and result apart, and a child's output lands between.
    let script = format!(
        "[ \"$(nproc)\" -gt 1 ] || export RUST_TEST_THREADS=\"${{RUST_TEST_THREADS:-2}}\"
        cargo test --workspace --no-fail-fast {filter} >{REPORTS_DIR}/report.cargo 2>&1
        status=$?; tail -n 40 {REPORTS_DIR}/report.cargo; exit $status",
        filter = filter_after("-- ")
    );
    Suite {
        compiles: true,
        extensions: &["rs"],
        registry: Some(Registry::Crates),
        ..Suite::new("cargo test", dir, script)
    }
    .with_env("CARGO_NET_OFFLINE", "true")
    .with_env("CARGO_TERM_QUIET", "false")
    .with_env("CARGO_TERM_COLOR", "never")
    .with_env("CARGO_PROFILE_DEV_DEBUG", "false")
}

fn go(dir: &str, manifest: &str) -> Suite {
    let module = manifest.lines().find_map(|line| line.trim().strip_prefix("module"));
    let module = module.and_then(|rest| rest.split_whitespace().next());
    let filter = filter_after("-run=");
    let script = format!("go test -json -count=1 {filter} ./... >{REPORTS_DIR}/report.go");
    Suite {
        compiles: true,
        extensions: &["go"],
        registry: Some(Registry::Go),
        go_module: module.map(|name| name.trim_matches('"').to_owned()),
        ..Suite::new("go test", dir, script)
    }
}

fn maven(dir: &str) -> Suite {
    let filter = filter_after("-Dsurefire.failIfNoSpecifiedTests=false -Dtest=");
    let command =
        format!("mvn --batch-mode --offline test -Dmaven.test.failure.ignore=true {filter}");
    on_the_jvm("mvn test", dir, &command, "surefire-reports", Registry::Maven)
}

fn gradle(dir: &str) -> Suite {
    on_the_jvm(
        "gradle test",
        dir,
        &format!("{GRADLE} --offline test --continue {}", filter_after("--tests=")),
        "test-results",
        Registry::Gradle,
    )
}

fn on_the_jvm(name: &str, dir: &str, command: &str, folder: &str, registry: Registry) -> Suite {
    let reports = format!(
        "find . -type f -path '*/target/{folder}/TEST-*.xml' -o -type f -path '*/build/{folder}/*/TEST-*.xml'"
    );
    // Committed reports are removed first, or they could stand in for a run that wrote none.
    let script = format!(
        r#"{reports} | while read -r report; do rm -- "$report"; done
        {command}
        status=$?
        {reports} | sort | while read -r report; do cp -- "$report" "{REPORTS_DIR}/$((number = number + 1)).junit"; done
        exit $status"#
    );
    let extensions = &["java", "kt", "scala", "groovy"];
    Suite { extensions, registry: Some(registry), ..Suite::new(name, dir, script) }
}

fn is_python_test(name: &str) -> bool {
    (name.starts_with("test_") && name.ends_with(".py"))
        || name.ends_with("_test.py")
        || ["conftest.py", "pytest.ini"].contains(&name)
}
