use super::*;

const SOUND: &str =
    "from money import with_tax\nassert with_tax(2) == 3, 'half a cent rounds up'\n";

fn tested(mut lesson: Value, language: &str, code: &str) -> Value {
    lesson["wording"]["test"] = json!({ "language": language, "code": code });
    proposes(&[lesson])
}

fn learn_in_sandbox(project: &Project, script: &Scripted) -> Run {
    reflex(project, &script.settings(MODELS[0]), &["learn", "--yes"]).exits(0)
}

#[test]
fn a_test_is_proved_stored_and_replayed() {
    let (project, script) =
        (corrected(), Scripted::new([tested(lesson(NO_FLOATS), "python", SOUND)]));
    let run = learn_in_sandbox(&project, &script).says("1 regression test failed by assertion");
    run.says("1 regression test passed").says("assert with_tax(2) == 3");
    project.reflex(&["eval"]).exits(0);

    // The check does not see this form of the mistake.
    project.write("money.py", "def with_tax(price):\n    return round(price * 5 / 4)\n");
    project.reflex(&["eval"]).exits(1).says("its test fails").says("half a cent rounds up");
}

#[test]
fn a_test_that_proves_nothing_is_dropped() {
    for (code, objection) in [
        ("assert True", "passes on the agent's version"),
        ("assert False", "does not pass on the accepted version"),
        ("from money import with_tax\n1 / (with_tax(2) - 2)", "crashes on the agent's version"),
        ("import money, sys\nsys.exit(97 * (money.with_tax(2) == 2))", "crashes on the agent's"),
    ] {
        let project = corrected();
        let script = Scripted::new(vec![tested(lesson(NO_FLOATS), "python", code); 3]);
        learn_in_sandbox(&project, &script).says(objection).says("the test was dropped");
        assert!(last_told(&script).contains(objection));
        assert!(!project.read(".reflex/evals/whole-cents.yml").contains("language"));
    }
}

#[test]
fn the_projects_own_assert_is_a_crash() {
    let project = correction("money.py", &format!("{AGENT}\n\nassert False\n"), ACCEPTED);
    let script =
        Scripted::new([tested(lesson(NO_FLOATS), "python", SOUND), proposes(&[lesson(NO_FLOATS)])]);
    learn_in_sandbox(&project, &script);
    assert!(last_told(&script).contains("crashes on the agent's version"));
}

#[test]
fn a_test_runs_only_in_the_sandbox_and_sees_no_key() {
    let project = corrected();
    let code =
        format!("import os\nopen('mark', 'w')\nassert 'OPENAI_API_KEY' not in os.environ\n{SOUND}");
    let script = Scripted::new(vec![tested(lesson(NO_FLOATS), "python", &code); 2]);
    learn_in_sandbox(&project, &script).says("1 regression test passed");
    assert!(!project.path("mark").exists());

    learn(&corrected(), &script, &[]).exits(0).never_says("regression test");
    assert!(last_told(&script).contains("They cannot run"));
}

#[test]
fn a_test_can_be_javascript() {
    let code = |sum| format!("export function withTax(price) {{\n  return {sum};\n}}\n");
    let project = correction(
        "money.mjs",
        &code("parseInt(price * 1.25)"),
        &code("price + ((price + 2) >> 2)"),
    );
    let mut lesson = lesson(
        "- {kind: forbidden_syntax, language: javascript, rule: {pattern: parseInt($A * $B)}}",
    );
    lesson["assertions"]["bad"] = json!([example("a.js", "parseInt(total * 0.03);")]);
    lesson["assertions"]["good"] = json!([example("a.js", "parseInt(text);")]);
    let test = |last: &str| {
        let imports = "import assert from 'node:assert';\nimport { withTax } from './money.mjs';";
        tested(lesson.clone(), "javascript", &format!("{imports}\n{last}"))
    };
    let script = Scripted::new([
        test("if (withTax(2) < 3) null.crash;"),
        test("assert.equal(await withTax(2), 3);"),
    ]);
    learn_in_sandbox(&project, &script).says("1 regression test passed");
    assert!(last_told(&script).contains("TypeError"));
    project.reflex(&["eval"]).exits(0);
}
