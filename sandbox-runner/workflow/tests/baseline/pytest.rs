use std::fs;

use reflex_git::Repo;
use reflex_workflow::baseline::Verdict;

use crate::support::{Project, changes, counts};

const CODE: &str = "def add(a, b):\n    return a + b\n\nSIZES = [1, 2]\n";
const TESTS: &str = r#"
import pytest
from calc import add

def test_adds():
    assert add(1, 2) == 3

class TestZero:
    def test_is_neutral(self):
        assert add(0, 0) == 0
"#;
const ADDS: &str = "test_calc.py::test_adds";
const NEUTRAL: &str = "test_calc.py::TestZero::test_is_neutral";

fn project() -> Project {
    Project::new(&[("calc.py", CODE), ("test_calc.py", TESTS)])
}

#[test]
fn old_failures_are_counted_and_do_not_block() {
    let old = "import pytest\ndef test_fails(): assert 0\ndef test_skips(): pytest.skip()\n";
    let project = Project::new(&[
        ("calc.py", CODE),
        ("test_calc.py", TESTS),
        ("test_a_old.py", old),
        ("test_unloadable.py", "import absent"),
        ("pytest.ini", "[pytest]\naddopts = -x\n"),
    ]);
    let comparison = project.replace("calc.py", "a + b", "b + a").kept();
    assert_eq!((counts(&comparison), comparison.kept), ([2, 2, 1], 2));
    assert_eq!((&*comparison.isolation, &*comparison.commands[0]), ("bubblewrap", "pytest"));
    assert!(comparison.changed.is_empty());
}

#[test]
fn a_broken_test_is_named_after_its_retries() {
    let project = project();
    let comparison = project.replace("calc.py", "a + b", "a - b").breaks(&[ADDS], "> ");
    assert!(comparison.broken[0].detail.contains("assert -1 == 3"));
    assert_eq!(comparison.kept, 1);
    assert!(project.progress.lock().unwrap().last().unwrap().contains("retry 2 of 2"));
}

#[test]
fn tests_that_vanish_are_broken() {
    let both = [ADDS, NEUTRAL];
    project().replace("calc.py", "def add", "def plus").breaks(&both, "cannot import name 'add'");
    project()
        .replace("calc.py", "return a + b", "import os; os._exit(0)")
        .breaks(&both, "no report");
    project().write("conftest.py", "collect_ignore = ['test_calc.py']").breaks(&both, "no longer");
}

#[test]
fn a_hang_is_broken_and_not_retried() {
    let project = project().configured("timeout_seconds = 15");
    project.replace("calc.py", "return a + b", "import time; time.sleep(600)");
    project.breaks(&[ADDS, NEUTRAL], "ran out of time after 15 s");
    assert_eq!(project.progress.lock().unwrap().len(), 1);
}

#[test]
fn renamed_rewritten_and_removed_tests_are_listed() {
    let before = r#"
import unittest
from calc import add

class AddTest(unittest.TestCase):
    def testSmallNumbers(self):
        self.assertEqual(add(1, 2), 3)

def test_old_name():
    assert add(20, 22) == 42

def test_tightened():
    assert add(1, 1)

def test_only_reformatted():
    assert add(2,2)==4

def test_dropped():
    assert add("a", "b") == "ab"
"#;
    let after = r#"
from calc import add

def test_small_numbers():
    assert add(1, 2) == 3

def test_better_name():
    assert add(20, 22) == 42

def test_tightened():
    assert add(1, 1) == 2

def test_only_reformatted():
    # Two and two.
    assert add(2, 2) == 4
"#;
    let project = Project::new(&[("calc.py", CODE), ("test_x.py", before)]);
    let comparison = project.write("test_x.py", after).kept();
    assert_eq!(
        changes(&comparison),
        [
            "test_x.py::AddTest::testSmallNumbers -> test_x.py::test_small_numbers",
            "test_x.py::test_dropped Removed",
            "test_x.py::test_old_name -> test_x.py::test_better_name",
            "test_x.py::test_tightened Rewritten",
        ]
    );
    assert_eq!(comparison.kept, 4);
}

#[test]
fn a_moved_file_renames_its_tests() {
    let comparison = project().remove("test_calc.py").write("tests/test_sum.py", TESTS).kept();
    assert_eq!(changes(&comparison)[1], format!("{ADDS} -> tests/test_sum.py::test_adds"));
    assert_eq!(comparison.kept, 2);
}

#[test]
fn renaming_a_test_does_not_excuse_it() {
    let project = project();
    project.replace("test_calc.py", "test_adds", "test_sums").replace("calc.py", "a + b", "a - b");
    project.breaks(&[ADDS], "It fails as test_calc.py::test_sums");
    project.replace("test_calc.py", "import pytest", "import absent");
    project.breaks(&[ADDS, NEUTRAL], "No module named 'absent'");
}

#[test]
fn a_skip_is_excused_only_where_the_change_wrote_it() {
    let project = project();
    project.replace("test_calc.py", "def test_adds", "@pytest.mark.skip\ndef test_adds");
    let comparison = project.kept();
    assert_eq!((changes(&comparison), comparison.kept), (vec![format!("{ADDS} Rewritten")], 1));
    project.undo().replace("calc.py", "return a + b", "import pytest; pytest.skip('later')");
    project.breaks(&[ADDS, NEUTRAL], "now skipped");
}

#[test]
fn cases_follow_their_table() {
    let tests = r#"
import pytest
from calc import SIZES

@pytest.mark.parametrize("word", ["a", "b"])
def test_word(word):
    assert word

@pytest.mark.parametrize("size", SIZES)
def test_size(size):
    assert size
"#;
    let project = Project::new(&[("calc.py", CODE), ("test_x.py", tests)]);
    project.replace("test_x.py", r#", "b""#, "").replace("calc.py", "[1, 2]", "[1, 3]");
    assert_eq!(
        changes(&project.kept()),
        [
            "test_x.py::test_size[2] -> test_x.py::test_size[3]",
            "test_x.py::test_word[a] Rewritten",
            "test_x.py::test_word[b] Removed"
        ]
    );
    project.undo().replace("calc.py", "[1, 2]", "[1]");
    project.breaks(&["test_x.py::test_size[2]"], "did not remove it");
}

/// A `.venv` that borrows this machine's pytest. Returns its `site-packages`.
fn make_environment(project: &Project) -> std::path::PathBuf {
    let purelib = r#"-c 'import sysconfig; print(sysconfig.get_path("purelib"))'"#;
    project.sh("python3 -m venv --without-pip .venv");
    let packages = project.sh(&format!(".venv/bin/python {purelib}"));
    project.sh(&format!(
        r#"cd "$(python3 -c 'import pytest; print(pytest.__path__[0])')/.."
        for name in pytest pytest-* _pytest py.py pluggy* iniconfig packaging pygments \
            exceptiongroup tomli typing_extensions.py; do
          if [ -e $name ]; then cp -Rp $name '{packages}'; fi
        done"#
    ));
    packages.into()
}

#[test]
fn an_editable_install_sees_each_version() {
    let project = Project::new(&[("lib/calc.py", CODE), ("test_calc.py", TESTS)]);
    let link = make_environment(&project).join("__editable__.calc.pth");
    fs::write(link, project.path("lib").to_str().unwrap()).unwrap();
    project.replace("lib/calc.py", "a + b", "a - b").breaks(&[ADDS], "assert -1 == 3");
}

#[test]
fn an_installed_copy_does_not_stand_in_for_the_version() {
    let project = Project::new(&[("src/calc/__init__.py", CODE), ("test_calc.py", TESTS)]);
    fs::write(make_environment(&project).join("calc.py"), CODE).unwrap();
    project.replace("src/calc/__init__.py", "a + b", "a - b").breaks(&[ADDS], "assert -1 == 3");
}

#[test]
fn results_are_reused_until_something_is_installed() {
    let project = project();
    let packages = make_environment(&project);
    let cached = || {
        let comparison = project.kept();
        [comparison.before.cached, comparison.after.cached]
    };
    project.replace("calc.py", "a + b", "b + a");
    assert_eq!(cached(), [false, false]);
    assert_eq!(cached(), [true, true]);
    project.replace("calc.py", "b + a", "sum([a, b])");
    assert_eq!(cached(), [true, false]);
    fs::write(packages.join("new_dependency.py"), "").unwrap();
    assert_eq!(cached(), [false, false]);
    for entry in fs::read_dir(project.outside("cache/results")).unwrap() {
        fs::write(entry.unwrap().path(), "{").unwrap();
    }
    assert_eq!(cached(), [false, false]);
}

#[test]
fn a_bare_clone_needs_no_checkout() {
    let project = project();
    project.replace("calc.py", "a + b", "b + a").repo.working_tree().unwrap();
    project.sh("git init --quiet --bare ../bare && cp -R .git/objects ../bare");
    let verdict = project.compare_in(&Repo::bare(&project.outside("bare")).unwrap(), None);
    assert!(matches!(&verdict, Verdict::Kept(comparison) if comparison.kept == 2), "{verdict:?}");
}

#[test]
fn with_nothing_to_compare_the_stage_is_not_run() {
    Project::new(&[("calc.py", CODE)]).write("calc.py", "").is_not_run("Name a test command");
    project().remove("test_calc.py").is_not_run("removes or skips every test");
    let project = Project::new(&[("test_calc.py", TESTS)]);
    project.write("calc.py", CODE).is_not_run("No module named 'calc'");
}

#[test]
fn one_suite_does_not_vouch_for_another() {
    let project = Project::new(&[
        ("api/pyproject.toml", ""),
        ("api/calc.py", CODE),
        ("api/test_calc.py", TESTS),
        ("web/package.json", r#"{"scripts": {"test": "jest"}}"#),
    ]);
    let comparison = project.replace("api/calc.py", "a + b", "b + a").kept();
    assert_eq!(comparison.commands, ["pytest in api", "npm test in web (not run)"]);
    project.write("web/app.js", "").is_not_run("npm test in web: no test passed");
}
