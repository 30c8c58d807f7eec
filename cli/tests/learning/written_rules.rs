//! `reflex learn --rule`: every kind of rule faces the same stages.

use super::*;

type Files = &'static [(&'static str, &'static str)];

struct Case {
    /// The rule, without its version, id and statement.
    rule: &'static str,
    agent: (Files, &'static str),
    accepted: (Files, &'static str),
}

/// Each version is one commit on the same base.
fn prove(case: &Case, [before, after]: [&str; 2]) -> Run {
    let project = Project::new();
    project.write("app.py", "x = 1\n").write("schema.lock", "1\n").write("CHANGELOG.md", "News\n");
    project.commit("Start");
    for (branch, (files, message)) in [("agent", case.agent), ("accepted", case.accepted)] {
        project.git(&["switch", "--quiet", "--create", branch, "main"]);
        for (path, text) in files {
            project.write(path, text);
        }
        project.commit(message);
    }
    let file = project.outside("rule.yml");
    std::fs::write(&file, format!("version: 1\nid: ours\nstatement: Do it our way\n{}", case.rule))
        .unwrap();
    let run =
        learn(&project, &["--rule", file.to_str().unwrap(), "--before", before, "--after", after]);
    if run.code == Some(0) {
        assert!(only_rule(&project).contains("\nproof:"));
        project.reflex(&["eval"]).exits(0);
    }
    run
}

#[track_caller]
fn holds_one_way(case: Case) {
    prove(&case, ["agent", "accepted"]).exits(0);
    prove(&case, ["accepted", "agent"]).exits(1).says("✗ 4 Fails before");
}

#[test]
fn forbidden_syntax() {
    holds_one_way(Case {
        rule: "checks: [{kind: forbidden_syntax, language: python, rule: {pattern: eval($A)}}]
examples: {bad: [{path: a.py, code: eval(text)}], good: [{path: a.py, code: int(text)}]}",
        agent: (&[("app.py", "x = eval(raw)\n")], "Parse"),
        accepted: (&[("app.py", "x = int(raw)\n")], "Parse"),
    });
}

#[test]
fn missing_examples_come_from_the_correction() {
    let check = "checks: [{kind: forbidden_syntax, language: python, rule: {pattern: print($A)}}]";
    for (given, bad, good) in [
        ("", "print(order.id)", "log.info(order.id)"),
        ("examples: {good: [{path: a.py, code: say(a)}]}", "print(order.id)", "say(a)"),
        ("examples: {bad: [{path: a.py, code: print(a)}]}", "print(a)", "log.info(order.id)"),
    ] {
        let project = corrected();
        let file = project.outside("rule.yml");
        let rule = format!("version: 1\nid: ours\nstatement: Log it\n{check}\n{given}");
        std::fs::write(&file, rule).unwrap();

        learn(&project, &["--rule", file.to_str().unwrap()])
            .exits(0)
            .says(&format!("Bad        {bad}\n  Good       {good}\n"));
    }
}

#[test]
fn the_examples_are_of_code_that_was_replaced_and_not_only_removed() {
    let case = Case {
        rule: "checks: [{kind: forbidden_syntax, language: python, rule: {pattern: print($A)}}]",
        agent: (&[("app.py", "x = 1\nprint(x)\ny = 2\nprint(y)\n")], "Add"),
        accepted: (&[("app.py", "x = 1\ny = 2\nlog(y)\n")], "Add"),
    };
    prove(&case, ["agent", "accepted"]).exits(0).says("Bad        print(y)\n  Good       log(y)\n");
}

#[test]
fn required_syntax() {
    holds_one_way(Case {
        rule: "checks: [{kind: required_syntax, language: python, rule: {kind: future_import_statement}}]
examples:
  bad: [{path: a.py, code: x = 1}]
  good: [{path: a.py, code: from __future__ import annotations}]",
        agent: (&[("new.py", "'''Docs'''\n\n\nx = 2\n")], "Add"),
        accepted: (&[("new.py", "'''Docs'''\n\nfrom __future__ import annotations\n\nx = 2\n")], "Add"),
    });
}

#[test]
fn forbidden_text() {
    holds_one_way(Case {
        rule: "checks: [{kind: forbidden_text, regex: ':latest'}]
examples: {bad: [{path: Dockerfile, code: 'FROM a:latest'}], good: [{path: Dockerfile, code: 'FROM a:1'}]}",
        agent: (&[("Dockerfile", "FROM python:latest\n")], "Pack"),
        accepted: (&[("Dockerfile", "FROM python:3.13\n")], "Pack"),
    });
}

#[test]
fn naming() {
    holds_one_way(Case {
        rule: "scope: {include: [tests]}
checks: [{kind: required_path, regex: '/test_\\w+\\.py$'}]
examples: {bad: [{path: tests/a_test.py}], good: [{path: tests/test_a.py}]}",
        agent: (&[("tests/app_test.py", "def test():\n    assert 1\n")], "Test"),
        accepted: (&[("tests/test_app.py", "def test():\n    assert 1\n")], "Test"),
    });
}

#[test]
fn protected_path() {
    holds_one_way(Case {
        rule: "scope: {include: ['*.lock']}
checks: [{kind: protected}]
examples: {bad: [{path: schema.lock}], good: [{path: app.py}]}",
        agent: (&[("app.py", "x = 2\n"), ("schema.lock", "2\n")], "Bump"),
        accepted: (&[("app.py", "x = 2\n")], "Bump"),
    });
}

#[test]
fn files_that_change_together() {
    holds_one_way(Case {
        rule: "scope: {include: ['*.py']}
checks: [{kind: change_together, with: [CHANGELOG.md]}]
examples: {bad: [{path: app.py}], good: [{path: app.py, changed_with: [CHANGELOG.md]}]}",
        agent: (&[("app.py", "x = 2\n")], "Bump"),
        accepted: (&[("app.py", "x = 2\n"), ("CHANGELOG.md", "News\nBumped\n")], "Bump"),
    });
}

#[test]
fn commit_message() {
    holds_one_way(Case {
        rule: "checks: [{kind: required_message, of: commit, regex: '\\A(fix|feat): '}]
examples: {bad: [{message: Stuff}], good: [{message: 'fix: stuff'}]}",
        agent: (&[("app.py", "x = 2\n")], "Bump"),
        accepted: (&[("app.py", "x = 2\n")], "fix: bump"),
    });
}

#[test]
fn command() {
    holds_one_way(Case {
        rule: "checks: [{kind: command, run: sort -c words.txt}]",
        agent: (&[("words.txt", "b\na\n")], "List"),
        accepted: (&[("words.txt", "a\nb\n")], "List"),
    });
}

#[test]
fn each_stage_refuses_its_own_fault() {
    let examples =
        "examples: {bad: [{path: a.py, code: eval(a)}], good: [{path: a.py, code: 'b = 1'}]}";
    let syntax = |pattern| {
        format!("{{kind: forbidden_syntax, language: python, rule: {{pattern: '{pattern}'}}}}")
    };
    for (rule, refusal) in [
        ("checks: [{kind: protected}]".to_owned(), "✗ 3 Write eval       It needs a bad example"),
        (examples.to_owned(), "✗ 3 Write eval       It has no check"),
        (
            format!("checks: [{}, {}]\n{examples}", syntax("eval($A)"), syntax("exec($A)")),
            "✗ 4 Fails before     Assertion 2",
        ),
        (format!("checks: [{}]\n{examples}", syntax("$F($A)")), "✗ 5 Passes after"),
        (
            format!("checks: [{}]\n{examples}", syntax("eval(raw)")),
            "✗ 6 Holds elsewhere  It misses",
        ),
    ] {
        let case = Case {
            rule: rule.leak(),
            agent: (&[("app.py", "x = eval(raw)\n")], "Parse"),
            accepted: (&[("app.py", "x = int(raw)\n")], "Parse"),
        };

        prove(&case, ["agent", "accepted"]).exits(1).says(refusal).says("– 8 Remember");
    }
}
