use crate::support::{Project, changes, counts};

const TESTS: &str = r#"package calc

import "testing"

func TestSums(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Fatalf("got %d", got)
	}
}

func TestTable(t *testing.T) {
	for _, name := range []string{"one", "two"} {
		t.Run(name, func(t *testing.T) {})
	}
}

func TestOldName(t *testing.T) { Add(0, 0) }
func TestAlwaysFailed(t *testing.T) { t.Fail() }
func TestWaits(t *testing.T) { t.Skip() }
"#;

// One test, so that the standard library is compiled once.
#[test]
fn each_version_is_built_and_judged() {
    let (code, tests) = ("svc/calc/calc.go", "svc/calc/calc_test.go");
    let project = Project::new(&[
        ("svc/go.mod", "module shop\r\n\r\ngo 1.20\r\n"),
        (code, "package calc\n\nfunc Add(a, b int) int { return a + b }\n"),
        (tests, TESTS),
    ]);
    project.replace(tests, "TestOldName", "TestNewName").replace(tests, r#", "two""#, "");
    let comparison = project.kept();
    assert_eq!(counts(&comparison), [5, 1, 1]);
    assert_eq!(
        changes(&comparison),
        [
            "shop/calc.TestOldName -> shop/calc.TestNewName",
            "shop/calc.TestTable Rewritten",
            "shop/calc.TestTable/one Rewritten",
            "shop/calc.TestTable/two Removed",
        ]
    );

    project.undo().replace(code, "a + b", "a - b").breaks(&["shop/calc.TestSums"], "got -1");

    let all = ["Sums", "Table/one", "Table/two", "Table", "OldName"];
    let all = all.map(|name| format!("shop/calc.Test{name}"));
    let all = all.each_ref().map(String::as_str);
    project.undo().replace(code, "a + b", "c").breaks(&all, "undefined: c");
    project.undo().replace(tests, "TestOldName", "TestNewName");
    project.replace(code, "return a + b", r#"panic("no database")"#).breaks(&all, "no database");
}
