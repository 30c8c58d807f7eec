//! Each kind of check, and the paths that it covers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reflex_rules::{Checker, export_ast_grep, parse_rule, rule_yaml};
use reflex_schema::Example;
use serde_json::json;

use crate::{checker, forbidding, lines, rule};

#[test]
fn forbidden_syntax_ignores_strings_comments_and_other_languages() {
    let checker = checker(forbidding("python", "print($A)"));
    let code = "print(1)\n# print(2)\n'print(3)'\npprint(4)\nx.print(5)\nprint (\n6)\n";
    assert_eq!(lines(&checker, "a.py", code), [1, 6]);
    assert_eq!(lines(&checker, "a.py", &code.replace('\n', "\r")), [1, 6]);
    assert!(lines(&checker, "a.js", code).is_empty());
}

#[test]
fn typescript_covers_tsx_and_javascript_covers_scripts_in_html() {
    let typescript = checker(forbidding("typescript", "eval($A)"));
    assert_eq!(lines(&typescript, "a.tsx", "const a = <b>{eval(x)}</b>"), [1]);
    let javascript = checker(forbidding("javascript", "eval($A)"));
    assert_eq!(lines(&javascript, "a.html", "<p>eval(x)</p>\n<script>\neval(x)\n</script>"), [3]);
}

#[test]
fn what_is_required_and_missing_is_reported_on_the_first_line() {
    let syntax = json!({ "kind": "required_syntax", "language": "python", "rule": { "pattern": "import log" } });
    for check in [syntax, json!({ "kind": "required_text", "regex": "^import log$" })] {
        let checker = checker(check);
        assert_eq!(lines(&checker, "a.py", "\n# import log\n"), [1]);
        assert_eq!(lines(&checker, "a.py", ""), [1]);
        assert!(lines(&checker, "a.py", "\u{feff}import log\r\nx = 1\r\n").is_empty());
    }
}

#[test]
fn a_range_counts_the_bytes_of_the_file_as_saved() {
    let text = "\u{feff}é\r\n\r\nx TODO\r\n";
    let found =
        checker(json!({ "kind": "forbidden_text", "regex": "TODO$" })).check_file("a", text);
    assert_eq!((&text[found[0].range.clone()], found[0].start_line), ("TODO", 3));
}

#[test]
fn an_example_can_describe_a_whole_change() {
    let fires = |check, example: &Example| !checker(check).check_example(example).is_empty();
    let alone = Example { message: Some("WIP".into()), ..Example::new("a.py", "") };
    let paired = Example { changed_with: vec!["docs/a.md".into()], ..Example::new("a.py", "") };
    for check in [
        json!({ "kind": "change_together", "with": ["docs"] }),
        json!({ "kind": "forbidden_message", "of": "commit", "regex": "WIP" }),
    ] {
        assert!(fires(check.clone(), &alone) && !fires(check, &paired));
    }
}

#[test]
fn globs_mean_what_the_manual_says() {
    let paths = ["a.py", "src/a.py", "src/deep/a.py", "lib/src/a.py", "src2/a.txt"];
    for (glob, expected) in [
        ("*.py", &paths[..4]),
        ("a.py", &paths[..1]),
        ("src", &paths[1..3]),
        ("./src/", &paths[1..3]),
        ("src/*.py", &paths[1..2]),
        ("src/**/*.py", &paths[1..3]),
        ("**/src", &paths[1..4]),
        ("{lib,src2}", &paths[3..]),
    ] {
        let mut rule = rule(json!({ "kind": "forbidden_path", "regex": "." }));
        rule.scope.include.push(glob.to_owned());
        let checker = Checker::new(&[rule]).unwrap();
        let covered = paths.into_iter().filter(|path| !checker.check_file(path, "").is_empty());
        assert_eq!(Vec::from_iter(covered), expected, "{glob}");
    }
}

#[test]
fn an_export_keeps_only_a_fix_that_every_match_can_fill() {
    for (other_branch, kept) in [("echo($A)", true), ("print($$$ALL)", false)] {
        let rule = rule(json!({
            "kind": "forbidden_syntax",
            "language": "python",
            "rule": { "any": [{ "pattern": "print($A)" }, { "pattern": other_branch }] },
            "fix": "repr($A)",
        }));
        assert_eq!(export_ast_grep(&[&rule]).contains("repr($A)"), kept);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_a_rule_file(
        text in r#"(null|yes|1e3|0x1|---|\.\.\.|[ \t\r\n:#'"\\&*!|>%@`,\[\]{}~é\x00\x1b\x{85}\x{2028}\x{feff}a-]){0,12}"#
    ) {
        let mut rule = rule(forbidding("python", "x"));
        rule.checks.push(reflex_schema::Check::ForbiddenSyntax(reflex_schema::SyntaxCheck {
            rule: json!({ "pattern": text }),
            ..Default::default()
        }));
        rule.examples.bad.push(Example::new("a.py", &text));
        rule.rationale = text;
        prop_assert_eq!(parse_rule(&rule_yaml(&rule)).unwrap(), rule);
    }
}
