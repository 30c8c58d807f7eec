//! A fix leaves code that parses and has every name that it uses, or it is not applied.

use serde_json::{Value, json};

use crate::{checker, forbidding};

fn rewriting(language: &str, pattern: &str, fix: &str) -> Value {
    let mut check = forbidding(language, pattern);
    check["fix"] = fix.into();
    check
}

fn needing(mut check: Value, name: &str, import: Option<&str>) -> Value {
    check["fix_needs"] = json!([{ "name": name, "import": import }]);
    check
}

#[track_caller]
fn fixed(check: &Value, path: &str, text: &str) -> Option<String> {
    let checker = checker(check.clone());
    let violations = checker.check_file(path, text);
    assert!(!violations.is_empty(), "nothing to fix in {text}");
    checker.fix(path, text, &violations).map(|fixed| fixed.text)
}

#[test]
fn a_missing_import_goes_where_the_language_wants_it() {
    for (language, path, pattern, fix, name, import, before, after) in [
        (
            "python",
            "a.py",
            "print($A)",
            "log.info($A)",
            "log",
            "from shop import log",
            "#!/bin/python\n\"\"\"Doc.\"\"\"\n\nprint(1)\nprint(2)\n",
            "#!/bin/python\n\"\"\"Doc.\"\"\"\n\nfrom shop import log\n\nlog.info(1)\nlog.info(2)\n",
        ),
        (
            "python",
            "a.py",
            "print($A)",
            "log.info($A)",
            "log",
            "from shop import log",
            "\u{feff}import os\r\n\r\nprint(1)\r\n",
            "\u{feff}import os\r\nfrom shop import log\r\n\r\nlog.info(1)\r\n",
        ),
        (
            "typescript",
            "a.ts",
            "alert($A)",
            "toast($A)",
            "toast",
            "import { toast } from 'ui';",
            "'use client';\n\nalert(1);\n",
            "'use client';\n\nimport { toast } from 'ui';\n\ntoast(1);\n",
        ),
        (
            "go",
            "a.go",
            "panic($A)",
            "log.Fatal($A)",
            "log",
            "import \"log\"",
            "// Package a.\npackage a\n\nfunc f() { panic(1) }\n",
            "// Package a.\npackage a\n\nimport \"log\"\n\nfunc f() { log.Fatal(1) }\n",
        ),
        (
            "rust",
            "a.rs",
            "HashMap::new()",
            "BTreeMap::new()",
            "BTreeMap",
            "use std::collections::BTreeMap;",
            "//! Doc.\n\n/// F.\nfn f() { HashMap::new(); }\n",
            "//! Doc.\n\nuse std::collections::BTreeMap;\n\n/// F.\nfn f() { BTreeMap::new(); }\n",
        ),
        (
            "java",
            "A.java",
            "Arrays.asList($A)",
            "List.of($A)",
            "List",
            "import java.util.List;",
            "package a;\n\nclass A { Object o = Arrays.asList(1); }\n",
            "package a;\n\nimport java.util.List;\n\nclass A { Object o = List.of(1); }\n",
        ),
    ] {
        let check = needing(rewriting(language, pattern, fix), name, Some(import));
        assert_eq!(fixed(&check, path, before).as_deref(), Some(after));
    }
}

#[test]
fn an_import_is_not_repeated_and_a_namesake_is_not_taken_for_it() {
    let check = needing(
        rewriting("python", "print($A)", "log.info($A)"),
        "log",
        Some("from shop import log"),
    );
    let after = fixed(&check, "a.py", "from shop import db, log\nprint(1)\n");
    assert_eq!(after.unwrap(), "from shop import db, log\nlog.info(1)\n");
    for namesake in [
        "from math import log\nprint(1)\n",
        "from shop.math import log\nprint(1)\n",
        "def f(log):\n    print(1)\n",
        "log = open('x')\nprint(1)\n",
    ] {
        assert_eq!(fixed(&check, "a.py", namesake), None, "{namesake}");
    }
}

#[test]
fn a_name_with_no_import_must_be_in_scope() {
    let plain = rewriting("python", "print($A)", "log.info($A)");
    for check in [needing(plain.clone(), "log", None), plain] {
        assert_eq!(fixed(&check, "a.py", "print(1)\n"), None);
        assert_eq!(fixed(&check, "a.py", "print('log')\n"), None);
        assert_eq!(fixed(&check, "a.py", "print(x.log)\n"), None);
        assert_eq!(
            fixed(&check, "a.py", "log = L()\nprint(x)\n").unwrap(),
            "log = L()\nlog.info(x)\n"
        );
        let two_scopes = "def f(log):\n    print(1)\ndef g():\n    print(2)\n";
        assert_eq!(
            fixed(&check, "a.py", two_scopes).unwrap(),
            two_scopes.replace("print(1)", "log.info(1)")
        );
    }
}

#[test]
fn go_loses_the_import_that_the_fix_left_unused() {
    let check = rewriting("go", "", "io.ReadAll($A)");
    let mut check = needing(check, "io", Some("import \"io\""));
    let call =
        json!({ "context": "func f() { ioutil.ReadAll($A) }", "selector": "call_expression" });
    check["rule"]["pattern"] = call;
    let file = |imports: &str, body: &str| {
        format!("package a\n\nimport (\n{imports})\n\nfunc f() {{ {body} }}\n")
    };
    let (both, one) = ("\t\"io\"\n\t\"io/ioutil\"\n", "\t\"io\"\n");
    let after = fixed(&check, "a.go", &file(both, "ioutil.ReadAll(r)"));
    assert_eq!(after.unwrap(), file(one, "io.ReadAll(r)"));
    let after = fixed(&check, "a.go", &file(both, "ioutil.ReadAll(r); ioutil.TempDir()"));
    assert_eq!(after.unwrap(), file(both, "io.ReadAll(r); ioutil.TempDir()"));
}

#[test]
fn a_rust_module_does_not_see_the_imports_around_it() {
    let check = needing(rewriting("rust", "old()", "new()"), "new", Some("use shop::new;"));
    assert_eq!(fixed(&check, "a.rs", "mod tests { fn f() { old(); } }\n"), None);
    assert_eq!(fixed(&check, "a.rs", "use shop::new;\nmod tests { fn f() { old(); } }\n"), None);
    let open = "use shop::new;\nmod tests { use super::*; fn f() { old(); } }\n";
    assert_eq!(fixed(&check, "a.rs", open).unwrap(), open.replace("old", "new"));
}

#[test]
fn only_the_fix_that_would_break_the_syntax_is_withheld() {
    let check = rewriting("python", "breakpoint()", "");
    let after = fixed(&check, "a.py", "breakpoint()\nif x:\n    breakpoint()\ny = 1\n");
    assert_eq!(after.unwrap(), "\nif x:\n    breakpoint()\ny = 1\n");
}

#[test]
fn a_fix_that_would_regroup_an_expression_is_withheld() {
    let check = rewriting("python", "len($A) == 0", "not $A");
    assert_eq!(fixed(&check, "a.py", "x = len(a.b) == 0\n").unwrap(), "x = not a.b\n");
    assert_eq!(fixed(&check, "a.py", "x = len(a or b) == 0\n"), None);
    let check = rewriting("javascript", "Math.pow($A, $B)", "$A ** $B");
    assert_eq!(fixed(&check, "a.js", "f(Math.pow(a, 2))").unwrap(), "f(a ** 2)");
    assert_eq!(fixed(&check, "a.js", "Math.pow(a + 1, 2)"), None);
    assert_eq!(fixed(&check, "a.js", "Math.pow(a, b).toFixed()"), None);
}

#[test]
fn a_fix_is_withheld_where_the_match_leaves_its_variables_unbound() {
    let mut check = rewriting("python", "", "repr($A)");
    check["rule"] = json!({ "any": [{ "pattern": "print($A)" }, { "pattern": "print($$$ALL)" }] });
    assert_eq!(fixed(&check, "a.py", "print(1)\nprint(2, 3)\n").unwrap(), "repr(1)\nprint(2, 3)\n");
    check["transform"] = json!({ "B": { "substring": { "source": "$A" } } });
    check["fix"] = "repr($B)".into();
    assert_eq!(fixed(&check, "a.py", "print(1)\nprint(2, 3)\n").unwrap(), "repr(1)\nprint(2, 3)\n");
    let none_is_bound = rewriting("python", "print($$$A)", "repr($$$A)");
    assert_eq!(fixed(&none_is_bound, "a.py", "print()").unwrap(), "repr()");
}

#[test]
fn a_fix_that_repairs_nothing_is_withheld() {
    assert_eq!(fixed(&rewriting("python", "str($A)", "str(str($A))"), "a.py", "str(1)"), None);
}

#[test]
fn a_relative_import_is_added_only_beside_a_good_example() {
    let check =
        needing(rewriting("python", "print($A)", "log($A)"), "log", Some("from .out import log"));
    let mut rule = crate::rule(check);
    rule.examples.good.push(reflex_schema::Example::new("shop/a.py", "log(1)"));
    let checker = reflex_rules::Checker::new(&[rule]).unwrap();
    let fixes =
        |path| checker.fix(path, "print(1)", &checker.check_file(path, "print(1)")).is_some();
    assert!(fixes("shop/b.py") && !fixes("shop/deep/b.py"));
}
