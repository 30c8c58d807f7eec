//! Skipping files, subtrees and bodies never changes what a check finds. The judge is ast-grep's
//! own search of the whole tree.

use ast_grep_config::{GlobalRules, RuleConfig, from_yaml_string};
use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use reflex_rules::Checker;
use serde_json::{Value, json};

/// Programs are `frame` around statements, nested in `blocks` at each `@`.
struct Grammar {
    language: SupportLang,
    path: &'static str,
    frame: &'static str,
    statements: &'static [&'static str],
    blocks: &'static [&'static str],
    /// A pattern, or the JSON of a rule. Each must match in some program.
    rules: &'static [&'static str],
}

impl Grammar {
    fn code(&self) -> impl Strategy<Value = String> + use<> {
        let blocks = self.blocks;
        let statement = prop::sample::select(self.statements).prop_map(str::to_owned);
        let nested = statement.prop_recursive(3, 12, 3, move |inner| {
            (prop::sample::select(blocks), prop::collection::vec(inner, 1..4)).prop_map(
                |(block, body)| {
                    block.replace('@', &format!("  {}", body.join("\n").replace('\n', "\n  ")))
                },
            )
        });
        let frame = self.frame;
        prop::collection::vec(nested, 1..6)
            .prop_map(move |top| frame.replace('@', &top.join("\n")) + "\n")
    }

    fn agrees_with_ast_grep(&self) {
        let pair = |written: &&str| -> (Checker, RuleConfig<SupportLang>) {
            let rule: Value =
                serde_json::from_str(written).unwrap_or(json!({ "pattern": written }));
            let mut check = if rule.get("rule").is_some() { rule } else { json!({ "rule": rule }) };
            check["language"] = self.language.to_string().into();
            let theirs =
                from_yaml_string(&check.to_string(), &GlobalRules::default()).unwrap().remove(0);
            check["kind"] = "forbidden_syntax".into();
            (crate::checker(check), theirs)
        };
        let pairs: Vec<_> = self.rules.iter().map(pair).collect();
        let matched = std::cell::RefCell::new(vec![false; pairs.len()]);
        let config = ProptestConfig {
            cases: 128,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        };
        let outcome = TestRunner::new(config).run(&self.code(), |code| {
            let tree = self.language.ast_grep(&code);
            for (at, (ours, theirs)) in pairs.iter().enumerate() {
                let mut expected: Vec<_> =
                    tree.root().find_all(&theirs.matcher).map(|m| m.range()).collect();
                expected.sort_by_key(|range| (range.start, range.end));
                let found = ours.check_file(self.path, &code).into_iter().map(|v| v.range);
                prop_assert_eq!(&Vec::from_iter(found), &expected, "{}", self.rules[at]);
                matched.borrow_mut()[at] |= !expected.is_empty();
            }
            Ok(())
        });
        outcome.unwrap();
        let idle = self.rules.iter().zip(matched.take()).filter(|(_, matched)| !matched);
        assert_eq!(Vec::from_iter(idle), [], "these rules tested nothing");
    }
}

#[test]
fn python() {
    Grammar {
        language: SupportLang::Python,
        path: "a.py",
        frame: "@",
        statements: &[
            "print(total)",
            "print (  # why\n  é)",
            "reprint('print(x)', 'a longer string')",
            "total = prices == None or 1if x else 2",
            "note = '''\nif x:\n'''",
            "global some_name_of_some_length",
            "pass  # print(x)",
            r#"note = f"{print(d['a']):{width}} print(x)" rb'\' print(x)'"#,
            r#"note = f"{d["a"] + print(x)}""#,
            "return compute_the_total(prices) + \\\ncafé",
        ],
        blocks: &[
            "def f(a):\n@",
            "async def g():\n@\n    # trailing",
            "for k in d.keys():\n@",
            "if x:\n@\nelse:\n@",
            "try:\n@\nexcept:\n  pass",
            "match x:\n case 1:\n@",
        ],
        rules: &[
            "print($A)",
            "$A == None",
            "for $K in $D.keys(): $$$B",
            "def f(a):\n  return $A",
            "if x:\n  $B\nelse:\n  $B",
            r#"{"kind": "global_statement"}"#,
            r#"{"kind": "comment", "regex": "trailing", "follows": {"kind": "return_statement"}}"#,
            r#"{"kind": "function_definition", "regex": "^async(?s:.*)café"}"#,
            r#"{"pattern": "print($A)", "not": {"inside": {"kind": "try_statement", "stopBy": "end"}}}"#,
            r#"{"pattern": "print($A)", "inside": {"has": {"field": "name", "regex": "g"}, "stopBy": "end"}}"#,
            r#"{"pattern": "def f(a): $$$B", "not": {"has": {"kind": "return_statement", "stopBy": "end"}}}"#,
            r#"{"pattern": "def f(a): $$$B", "has": {"has": {"kind": "return_statement"}}}"#,
            r#"{"kind": "pass_statement", "follows": {"has": {"pattern": "return $A", "stopBy": "end"}}}"#,
            r#"{"rule": {"pattern": "def f(a): $B"}, "constraints": {"B": {"has": {"kind": "return_statement"}}}}"#,
            r#"{"rule": {"matches": "p"}, "utils": {"p": {"pattern": "print($A)"}}}"#,
        ],
    }
    .agrees_with_ast_grep();
}

#[test]
fn javascript() {
    Grammar {
        language: SupportLang::JavaScript,
        path: "a.js",
        frame: "@",
        statements: &[
            "console.log(total);",
            "console /* } */ .log(`${a}}`);",
            "var pattern = /[}'/]{2}/, half = total / 2;",
            "Object.assign({}, defaults);",
            "Object.assign({ first: 1, second: 2, third: 3 }, defaults);",
            "await somethingThatTakesAWhile(`a${`{`}`);",
            "x = <p>it's {count} of them</p>;",
            "debugger;",
            "note = `var a; ${console.log(`${b == null}`)} debugger` + 'console.log(1)';",
            "ratio = a[0] / console.log('/') / (b) / 2; // console.log(2)",
            "if (a !== null) /'/.test(console.log(/'/));",
            "x = <p>it's {console.log(a ==!b)} it's</p>;",
        ],
        blocks: &[
            "function f() {\n@\n}",
            "items.forEach(() => {\n@\n});",
            "for (const a of b) {\n@\n}",
            "if (x) {\n@\n} else {\n@\n}",
            "try {\n@\n} catch (e) {}",
            "{\n@\n}",
        ],
        rules: &[
            "console.log($$$A)",
            "$A.forEach($$$B)",
            "$A == null",
            "$A == $B",
            "'console.log(1)'",
            "Object.assign({}, $$$A)",
            "function f() { $$$B }",
            "function f() { $ONLY }",
            "if (x) { $$$B } else { $$$B }",
            r#"{"kind": "variable_declaration"}"#,
            r#"{"kind": "debugger_statement", "inside": {"kind": "statement_block"}}"#,
            r#"{"kind": "debugger_statement", "precedes": {"kind": "statement_block"}}"#,
            r#"{"pattern": "await $A", "inside": {"kind": "for_in_statement", "stopBy": "end"}}"#,
            r#"{"pattern": "$A.forEach($$$B)", "has": {"kind": "await_expression", "stopBy": "end"}}"#,
        ],
    }
    .agrees_with_ast_grep();
}

#[test]
fn rust() {
    Grammar {
        language: SupportLang::Rust,
        path: "a.rs",
        frame: "fn main() {\n@\n}",
        statements: &[
            "value.unwrap();",
            "let pair: (&'a str, char) = (br\"\\\".unwrap(), '\"'.unwrap());",
            "let text: &'a str = r#\"\"} x.unwrap()\"#;",
            "println!(\"{}\", '}');",
            "let point = Point { x: first_coordinate, y: 2 };",
            "/* /* { */ */ compute_the_total(prices)?;",
        ],
        blocks: &[
            "unsafe {\n@\n}",
            "for a in b {\n@\n}",
            "if a {\n@\n}",
            "{\n@\n}",
            "run(|| {\n@\n}).unwrap();",
        ],
        rules: &[
            "$A.unwrap()",
            "println!($$$A)",
            "Point { x: $X, y: $Y }",
            r#"{"kind": "unsafe_block"}"#,
            r#"{"kind": "if_expression"}"#,
            r#"{"pattern": "$A.unwrap()", "inside": {"kind": "for_expression", "stopBy": "end"}}"#,
        ],
    }
    .agrees_with_ast_grep();
}

#[test]
fn go() {
    Grammar {
        language: SupportLang::Go,
        path: "a.go",
        frame: "package a\nfunc main() {\n@\n}",
        statements: &[
            "panic(err)",
            "defer file.Close()",
            "text := `}\npanic(1)` + string('{')",
            "sum := compute(prices, taxes)",
        ],
        blocks: &["for _, a := range b {\n@\n}", "if a {\n@\n}", "{\n@\n}", "go func() {\n@\n}()"],
        rules: &[
            "panic($A)",
            r#"{"kind": "go_statement"}"#,
            r#"{"pattern": "defer $A", "inside": {"kind": "for_statement", "stopBy": "end"}}"#,
        ],
    }
    .agrees_with_ast_grep();
}

#[test]
fn java() {
    Grammar {
        language: SupportLang::Java,
        path: "A.java",
        frame: "class A { void f() {\n@\n} }",
        statements: &[
            "System.out.println('}');",
            "String text = \"\"\"\n\"} new Date()\"\"\";",
            "Object now = new Date();",
        ],
        blocks: &[
            "synchronized (a) {\n@\n}",
            "run(() -> {\n@\n});",
            "new Date() { void g() {\n@\n} };",
        ],
        rules: &["System.out.println($$$A)", "new Date()", r#"{"kind": "synchronized_statement"}"#],
    }
    .agrees_with_ast_grep();
}

#[test]
fn a_fix_carries_over_a_body_that_checking_skips() {
    let mut check = crate::forbidding("javascript", "with (a) { $$$BODY }");
    check["fix"] = "{ $$$BODY }".into();
    let (checker, body) = (crate::checker(check), "work();".repeat(200));
    let text = format!("with (a) {{ {body} }}");
    let fixed = checker.fix("a.js", &text, &checker.check_file("a.js", &text)).unwrap();
    assert_eq!(fixed.text, format!("{{ {body} }}"));
}
