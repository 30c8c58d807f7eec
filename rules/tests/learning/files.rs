//! Corrections that span files, and files that cannot teach.

use reflex_rules::learn::MAX_LEARNED_FILE_BYTES;

use super::*;

fn renamed(old: &str, new: &str) -> Vec<Rule> {
    let content = || Some("content\n".to_owned());
    let changes = [
        FileChange { path: old.into(), before: content(), after: None },
        FileChange { path: new.into(), before: None, after: content() },
    ];
    learn::learn(&changes, None).candidates.into_iter().map(|found| found.rule).collect()
}

#[test]
fn a_renamed_file_teaches_how_to_name_its_neighbours() {
    for (old, new, statement, wrong, right) in [
        (
            "src/userCard.ts",
            "src/user-card.ts",
            "Name files in kebab-case.",
            "src/a/NavBar.ts",
            "lib/navBar.ts",
        ),
        (
            "web/user_card.js",
            "web/userCard.js",
            "Name files in camelCase.",
            "web/a_b.js",
            "web/a_b/c.js",
        ),
        (
            "t/cart.spec.ts",
            "t/cart.test.ts",
            "Name files `*.test.ts`, not `*.spec.ts`.",
            "t/a.spec.ts",
            "t/spec.ts",
        ),
        (
            "t/my_cart_test.py",
            "t/test_my_cart.py",
            "Name files `test_*.py`, not `*_test.py`.",
            "t/a_test.py",
            "t/conftest.py",
        ),
        (
            "t/test_my_cart.py",
            "t/my_cart_test.py",
            "Name files `*_test.py`, not `test_*.py`.",
            "t/test_a.py",
            "t/a.py",
        ),
        ("ci.yaml", "ci.yml", "Name files `*.yml`, not `*.yaml`.", "b.yaml", "chart/b.yaml"),
    ] {
        let rules = renamed(old, new);

        assert_eq!(rules.iter().map(|rule| &rule.statement).collect::<Vec<_>>(), [statement]);
        assert_eval_holds(&rules[0]);
        assert_eq!(flagged(&rules, wrong, ""), [1], "{wrong}");
        assert_eq!(flagged(&rules, right, ""), [0; 0], "{right}");
    }
}

#[test]
fn another_name_or_folder_teaches_nothing() {
    assert_eq!(renamed("src/cart.ts", "src/basket.ts"), []);
    assert_eq!(renamed("src/cart.ts", "lib/cart.ts"), []);
}

#[test]
fn one_edit_in_two_files_is_one_lesson() {
    let edit = |path| change(path, "def f(a):\n    print(a)\n", "def f(a):\n    log.info(a)\n");

    let learning = learn::learn(&[edit("b.py"), edit("a.py")], Some("We use the logger."));

    let [Candidate { rule, sites }] = &learning.candidates[..] else { panic!("{learning:#?}") };
    assert_eq!(sites.iter().map(|site| &site.path).collect::<Vec<_>>(), ["a.py", "b.py"]);
    assert_eq!((learning.edits, &*rule.rationale), (2, "We use the logger."));
}

#[test]
fn an_attribute_is_a_header_once_two_files_gain_it() {
    let edit = |path| change(path, "fn a() {}\n", "#![forbid(unsafe_code)]\nfn a() {}\n");

    assert_eq!(learn::learn(&[edit("a.rs")], None).candidates, []);
    assert_eq!(learn::learn(&[edit("a.rs"), edit("b.rs")], None).candidates.len(), 1);
}

#[test]
fn an_oversized_file_is_skipped_with_its_reason() {
    let padding = "#\n".repeat(MAX_LEARNED_FILE_BYTES / 2);
    let edit = change("a.py", &format!("print(a)\n{padding}"), &format!("log.info(a)\n{padding}"));

    let learning = learn::learn(&[edit], None);

    assert_eq!(learning.candidates, []);
    assert_eq!(learning.skipped[0].reason, "the file is larger than 2 MiB");
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let nested = |call| format!("a = {}{call}(b){}\n", "[".repeat(3000), "]".repeat(3000));

    let learning = learn::learn(&[change("a.js", &nested("old"), &nested("fresh"))], None);

    assert_eq!((learning.edits, learning.skipped.len()), (1, 1));
}

#[test]
fn a_syntax_error_elsewhere_changes_nothing() {
    for (path, broken, function) in [
        ("a.py", "def broken(:\n    pass\n", "def f(a):\n    @(a)\n"),
        ("a.js", "function broken() { let = ; }\n", "function f(a) { @(a); }\n"),
        ("a.go", "func broken() { a := }\n", "package a\nfunc f(a int) { @(a) }\n"),
        ("a.rs", "fn broken() { let = ; }\n", "fn f(a: u8) { @(a); }\n"),
        ("A.java", "class B { int = ; }\n", "class A { void f(int a) { @(a); } }\n"),
    ] {
        let lesson = |end: &str| {
            let [before, after] = ["show", "record"].map(|name| function.replace('@', name) + end);
            only_lesson(path, &before, &after)
        };

        assert_eq!(lesson(broken), lesson(""), "{path}");
    }
}

#[test]
fn words_state_a_convention_or_ask_for_one_change() {
    for general in
        ["Use our logger", "never call print here", "We prefer pathlib.", "use `a` instead of `b`"]
    {
        assert!(learn::states_convention(general), "{general}");
    }
    for particular in ["Fix the rounding", "This always fails on Mondays", "Use 5 instead, for now"]
    {
        assert!(!learn::states_convention(particular), "{particular}");
    }
}

#[test]
fn the_demo_teaches_four_lessons() {
    let read = |version: &str, path: &str| {
        std::fs::read_to_string(format!("{}/../demo/{version}/{path}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    let changes = ["shop/refunds.py", "tests/test_refunds.py"]
        .map(|path| change(path, &read("agent", path), &read("accepted", path)));

    let learning = learn::learn(&changes, None);

    let statements: Vec<_> = learning.candidates.iter().map(|own| &own.rule.statement).collect();
    assert_eq!(
        statements,
        [
            "Use `assert x == y` instead of `self.assertEqual(x, y)`.",
            "Use `log.info(…)` instead of `print(…)`.",
            "Use `pytest.raises(…)` instead of `self.assertRaises(…)`.",
            "Write plain functions instead of subclassing `unittest.TestCase`.",
        ]
    );
}

#[test]
fn a_line_that_is_added_to_a_marked_comment_teaches_nothing() {
    let comment = |more: &str| format!("/* @flow strict\n{more}*/\nf();\n");
    let edit = change("a.js", &comment(""), &comment("   ignore this\n"));
    assert_eq!(learn::learn(&[edit], None).candidates, []);
}
