//! Telling a repository's test commands from its files.

use std::collections::BTreeSet;
use std::path::Path;

use reflex_git::{Entry, Repo};
use reflex_sandbox::REPORTS_DIR;

use super::{Result, Suite, npm};

/// Projects in these folders are other people's, or input for tests.
const NOT_OURS: [&str; 8] = [
    "__fixtures__",
    "examples",
    "fixtures",
    "node_modules",
    "site-packages",
    "testdata",
    "third_party",
    "vendor",
];
const PYTHON_MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
const PYTEST_FOUND_NO_TESTS: u8 = 5;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub fn suites(repo: &Repo, files: &[Entry]) -> Result<Vec<Suite>> {
    let ours = |file: &&Entry| !file.path.split('/').any(|part| NOT_OURS.contains(&part));
    let files: Vec<_> = files.iter().filter(|file| file.kind.is_file()).filter(ours).collect();
    let named = |names: &'static [&str]| {
        files.iter().copied().filter(move |file| names.contains(&split(file).1))
    };
    let dirs_with = |names| named(names).map(|file| split(file).0);

    let python_tests = files.iter().filter(|file| is_python_test(split(file).1));
    let python_tests: Vec<_> = python_tests.map(|file| Path::new(&file.path)).collect();
    let mut projects = outermost(dirs_with(&PYTHON_MANIFESTS).collect());
    projects.retain(|dir| python_tests.iter().any(|test| test.starts_with(dir)));
    if projects.is_empty() && !python_tests.is_empty() {
        projects.insert("");
    }
    let mut suites: Vec<_> = projects.into_iter().map(|dir| pytest(dir, &files)).collect();
    suites.extend(outermost(dirs_with(&["Cargo.toml"]).collect()).into_iter().map(cargo));

    let manifests: Vec<_> = named(&["go.mod", "package.json"]).collect();
    let mut packages = Vec::new();
    let blobs = manifests.iter().map(|file| &file.oid);
    repo.read_blobs(blobs, MAX_MANIFEST_BYTES, |position, content| {
        let content = String::from_utf8_lossy(&content);
        let content = content.trim_start_matches('\u{feff}');
        match split(manifests[position]) {
            (dir, "go.mod") => suites.push(go(dir, content)),
            (dir, _) => packages.extend(npm::suite(dir, content)),
        }
    })?;
    let outer = outermost(packages.iter().map(|suite| suite.dir.as_str()).collect());
    let outer: Vec<_> = outer.into_iter().map(str::to_owned).collect();
    suites.extend(packages.into_iter().filter(|suite| outer.contains(&suite.dir)));
    Ok(suites)
}

fn pytest(dir: &str, files: &[&Entry]) -> Suite {
    let src = Path::new(dir).join("src");
    let packages = files.iter().filter(|file| split(file).1 == "__init__.py");
    let packages: BTreeSet<_> = packages.map(|file| Path::new(split(file).0)).collect();
    let has_src_layout = !packages.contains(src.as_path())
        && packages.iter().any(|package| package.parent() == Some(&src));
    // Otherwise a copy that `pip install .` once made would be tested in place of this version.
    let import_path = if has_src_layout { r#"PYTHONPATH="$PWD/src" "# } else { "" };
    let script = format!(
        "{import_path}python3 -m pytest --rootdir=. --maxfail=0 --continue-on-collection-errors \
         -o junit_family=xunit1 -o junit_logging=no --junitxml={REPORTS_DIR}/report.pytest
         status=$?; [ $status = {PYTEST_FOUND_NO_TESTS} ] || exit $status"
    );
    // A fixed seed, so that tests parametrized by a set have the same names in both runs.
    Suite { extensions: &["py"], ..Suite::new("pytest", dir, script) }
        .with_env("PYTHONHASHSEED", "0")
}

fn cargo(dir: &str) -> Suite {
    // A lone test thread prints each name and result apart, and a child's output lands between.
    let script = format!(
        "[ \"$(nproc)\" -gt 1 ] || export RUST_TEST_THREADS=\"${{RUST_TEST_THREADS:-2}}\"
        cargo test --workspace --no-fail-fast >{REPORTS_DIR}/report.cargo 2>&1
        status=$?; tail -n 40 {REPORTS_DIR}/report.cargo; exit $status"
    );
    Suite { compiles: true, extensions: &["rs"], ..Suite::new("cargo test", dir, script) }
        .with_env("CARGO_TERM_QUIET", "false")
        .with_env("CARGO_TERM_COLOR", "never")
        .with_env("CARGO_PROFILE_DEV_DEBUG", "false")
}

fn go(dir: &str, manifest: &str) -> Suite {
    let module = manifest.lines().find_map(|line| line.trim().strip_prefix("module"));
    let module = module.and_then(|rest| rest.split_whitespace().next());
    let script = format!("go test -json -count=1 ./... >{REPORTS_DIR}/report.go");
    Suite {
        compiles: true,
        extensions: &["go"],
        go_module: module.map(|name| name.trim_matches('"').to_owned()),
        ..Suite::new("go test", dir, script)
    }
}

fn is_python_test(name: &str) -> bool {
    (name.starts_with("test_") && name.ends_with(".py"))
        || name.ends_with("_test.py")
        || ["conftest.py", "pytest.ini"].contains(&name)
}

/// A file's folder and name.
fn split(file: &Entry) -> (&str, &str) {
    file.path.rsplit_once('/').unwrap_or(("", &file.path))
}

/// Those of `dirs` that lie in none of the others.
fn outermost(dirs: BTreeSet<&str>) -> BTreeSet<&str> {
    let is_inner = |dir: &str| {
        let mut above = Path::new(dir).ancestors().skip(1).filter_map(Path::to_str);
        above.any(|outer| dirs.contains(outer))
    };
    dirs.iter().copied().filter(|dir| !is_inner(dir)).collect()
}
