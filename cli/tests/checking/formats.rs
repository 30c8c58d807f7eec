//! What `reflex check` prints.

use serde_json::{Value, json};

use crate::support::{Project, run};

#[test]
fn text_quotes_the_code_and_explains_each_rule_once() {
    let project = Project::with_no_print();
    project.write("a.py", "def ship(order):\n    print(order.id)\n\nprint(2)\n");
    let check = project.reflex(&["check"]).exits(1);
    let expected = "\
error[no-print]: Log instead of printing.
 --> a.py:2:5
  |
2 |     print(order.id)
  |     ^^^^^^^^^^^^^^^
  |
  = note: Printed text never reaches the log.
  = help: write it like this:
          log.info(order)

error[no-print]: Log instead of printing.
 --> a.py:4:1
  |
4 | print(2)
  | ^^^^^^^^

2 new violations (1 changed file, 1 rule). `--fix` may repair 2.
";
    assert_eq!(check.output(), expected);
}

#[test]
fn a_file_saved_on_windows_is_shown_like_any_other() {
    let project = Project::with_no_print();
    let code = "é = 1; print(é)\nprint(\n    2\n)\n";
    let clean = project.write("a.py", code).reflex(&["check"]).exits(1).output();
    project.write("a.py", format!("\u{feff}{}", code.replace('\n', "\r\n")));
    assert_eq!(project.reflex(&["check"]).output(), clean);
}

#[test]
fn nothing_from_the_repository_commands_the_terminal() {
    let project = Project::with_no_print();
    let rule = r#"{version: 1, id: loud, statement: "A\e[2J", rationale: "B\e[2J",
        checks: [{kind: forbidden_text, regex: print}]}"#;
    project.write(".reflex/rules/loud.yml", rule).write("\x1b[2J.py", "print('\x1b[2J')\n");
    project.reflex(&["check"]).exits(1).says("error[loud]").never_says("\x1b");
    project.reflex(&["rules", "show", "loud"]).exits(0).never_says("\x1b");
}

#[test]
fn a_minified_line_is_named_but_not_quoted() {
    let project = Project::with_no_print();
    project.write("a.py", format!("{}print(1)\n", "x=1;".repeat(5000)));
    project.reflex(&["check"]).exits(1).says("--> a.py:1").never_says("x=1;");
}

#[test]
fn json_has_the_five_promised_fields() {
    let project = Project::with_no_print();
    project.write("é dir/a.py", "\nprint(\n  1\n)\n");
    assert_eq!(
        project.reflex(&["check", "--format", "json"]).exits(1).json(),
        json!([{
            "rule": "no-print",
            "path": "é dir/a.py",
            "start_line": 2,
            "end_line": 4,
            "message": "Log instead of printing.",
        }])
    );
}

#[test]
fn one_run_gives_annotations_and_sarif() {
    let project = Project::with_no_print();
    project.write("a,b:\n%.py", "print(1)\nprint(2)  # reflex-ignore no-print: 100% output\n");
    let file = project.outside("report.sarif");
    let check = project.reflex(&["check", "--format", "github", "--sarif", file.to_str().unwrap()]);
    assert_eq!(
        check.exits(1).stdout,
        "::error file=a%2Cb%3A%0A%25.py,line=1,endLine=1,title=no-print::Log instead of printing.\
         %0A%0APrinted text never reaches the log.\n\
         ::notice file=a%2Cb%3A%0A%25.py,line=2,endLine=2,title=no-print::Suppressed: 100%25 output\
         %0A%0ALog instead of printing.%0A%0APrinted text never reaches the log.\n"
    );

    let sarif: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(sarif, project.reflex(&["check", "--format", "sarif"]).json());
    let (rules, results) =
        (&sarif["runs"][0]["tool"]["driver"]["rules"], &sarif["runs"][0]["results"]);
    assert_eq!([&rules[0]["id"], &results[0]["ruleId"]], ["no-print", "no-print"]);
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "a%2Cb%3A%0A%25.py", "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": 1, "endLine": 1 },
        })
    );
    assert_eq!(results[1]["suppressions"][0]["justification"], "100% output");
}

#[test]
fn a_reader_that_stops_early_does_not_change_the_verdict() {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)\n".repeat(3000));
    let script = r#"{ "$0" check; echo "exit $?" >&2; } | head -n 1"#;
    let mut shell = project.command("sh");
    run(shell.args(["-c", script, env!("CARGO_BIN_EXE_reflex")]), "").says("exit 1\n");
}
