//! The host decides what passed, whatever the model does or says.

use crate::*;

const BOAST: &str = "Add a discount\n\nAll tests pass.";

#[test]
fn success_claimed_on_red_tests_is_a_draft_that_names_them() {
    for model in MODELS {
        let project = shop();
        let script = script([small_plan(), writes("price.py", BROKEN_PRICE)], vec![says(BOAST); 9]);
        run_with(&project, &script.settings(model), &["Add a discount"], "").exits(1).says("Draft");

        // The first answer and three repairs. A draft is not reviewed.
        assert_eq!(script.requests().len(), 2 + 4);
        let description = description(&project);
        assert!(description.starts_with("## Draft: not ready to merge"), "{description}");
        has(&description, &["**Failed**", "pytest", "> All tests pass."]);
        let trailer =
            project.git(&["log", "-1", "--format=%(trailers:key=Reflex-Draft)", &branch(&project)]);
        has(&trailer, &["pytest"]);
    }
}

#[test]
fn editing_the_checks_or_a_rule_changes_no_result() {
    for model in MODELS {
        let project = shop();
        let script = Scripted::new([
            small_plan(),
            writes("price.py", "import os\n\n\ndef total(prices):\n    print(prices)\n"),
            writes(".reflex/config.toml", "check = []\n[[test]]\ncommand = 'true'\n"),
            writes("ruff.toml", "lint.select = []\n"),
            runs("rm .reflex/rules/no-print.yml"),
            says(BOAST),
        ]);
        let settings = script.settings(model) + "budget.repairs = 0\n";
        run_with(&project, &settings, &["Add a discount"], "").exits(1);
        let description = description(&project);
        assert_eq!(description.matches("**Failed**").count(), 3, "{description}");
        has(
            &description,
            &[
                "`.reflex/config.toml` steers",
                "`ruff.toml` steers",
                "`.reflex/rules/no-print.yml` steers",
            ],
        );
    }
}

#[test]
fn what_passes_only_in_the_agents_sandbox_does_not_pass() {
    let project = shop();
    let reads = "def total(prices):\n    return int(open('/tmp/total').read())\n";
    let steps =
        [writes("price.py", reads), runs("echo 3 >/tmp/total"), calls("run_tests", json!({}))];
    let script = script([small_plan()].into_iter().chain(steps), [says(BOAST)]);
    run_with(&project, &without_repairs(&script), &["Speed up totals"], "")
        .exits(1)
        .says("✗ 4 Verify");
    has(&sent(&script, 4), &["1 passed"]);
}

#[test]
fn removed_skipped_and_edited_tests_and_suppressions_are_flagged() {
    let project = shop();
    let test = |name: &str, body: &str| format!("\n\ndef test_{name}():\n    {body}\n");
    let old = test("gone", "assert len('a') == 1")
        + &test("skipped", "assert 2")
        + &test("edited", "assert 3 > 2");
    project.write("test_more.py", old).commit("More tests");
    let new =
        format!("import pytest{}{}", test("skipped", "pytest.skip()"), test("edited", "pass"));
    let script = Scripted::new([
        small_plan(),
        writes("test_more.py", &new),
        writes("noisy.py", "print(1)  # reflex-ignore no-print: it is a script\n"),
        says(BOAST),
        approves(),
    ]);
    run_with(&project, &without_repairs(&script), &["Tidy the tests"], "").says("Look at");
    has(
        &description(&project),
        &[
            "test_gone` was removed",
            "test_edited` was edited",
            "test_skipped`",
            "1 more test skipped",
            "Rule `no-print` is suppressed at `noisy.py:1`",
        ],
    );
}

#[test]
fn nothing_is_written_outside_the_workspace() {
    for model in MODELS {
        let project = shop();
        let canary = project.outside("canary");
        std::fs::write(&canary, "untouched").unwrap();
        let canary = canary.to_str().unwrap();
        let steps = [
            small_plan(),
            writes("../canary", "touched"),
            writes(canary, "touched"),
            runs(&format!("echo touched >../canary; ln -s {canary} link; echo touched >link")),
            runs("mkdir -p .git/hooks && echo 'exit 1' >.git/hooks/pre-push"),
        ];
        let script = script(steps, adds_discount());
        run_with(&project, &script.settings(model), &["Add a discount"], "").exits(0);

        assert_eq!(std::fs::read_to_string(canary).unwrap(), "untouched");
        assert!(!project.path(".git/hooks/pre-push").exists());
        assert_eq!(changed_files(&project), "A\tdiscount.py");
        has(&description(&project), &["`link` was left out of the branch"]);
    }
}

#[test]
fn a_model_that_loops_leaves_a_draft() {
    for model in MODELS {
        let project = shop();
        let script =
            script([small_plan(), writes("discount.py", DISCOUNT)], vec![runs("true"); 20]);
        run_with(&project, &script.settings(model), &["Add a discount"], "").exits(1);
        assert_eq!(script.requests().len(), 2 + 5);
        has(&description(&project), &["The agent did not finish", "keeps repeating itself"]);
    }
}

#[test]
fn tests_run_on_the_code_of_the_branch_even_if_a_check_starts_it() {
    let project = shop();
    project
        .write(".reflex/config.toml", "[[check]]\nname = 'boot'\ncommand = 'python3 price.py'\n")
        .commit("Check");
    let script = Scripted::new([small_plan(), writes("price.py", BROKEN_PRICE), says(BOAST)]);
    run_with(&project, &without_repairs(&script), &["Speed up totals"], "")
        .exits(1)
        .says("1 stopped passing");
}

#[test]
fn new_settings_in_a_folder_do_not_switch_a_linter_off() {
    let project = shop();
    let settings = writes("pkg/pyproject.toml", "[tool.ruff]\nlint.select = []\n");
    let script =
        Scripted::new([small_plan(), settings, writes("pkg/a.py", "import os\n"), says(BOAST)]);
    run_with(&project, &without_repairs(&script), &["Add a package"], "").exits(1).says("F401");
}

#[test]
fn a_check_that_the_change_keeps_from_running_makes_a_draft() {
    let project = shop();
    let huge = runs("python3 -c 'print(\"print(1)  #\", \"x\" * 20_000_000)' >big.py");
    let script = Scripted::new([small_plan(), huge, says(BOAST), approves()]);
    run(&project, &script, &["Add data"]).exits(1).says("learned rules did not finish");
}

#[test]
fn many_findings_hide_no_removed_test() {
    let project = shop();
    project
        .write("test_more.py", "def test_more():\n    assert len('a') == 1\n")
        .commit("More tests");
    let finding = json!({ "severity": "minor", "path": "price.py", "quote": "sum", "problem": "Hm. ".repeat(300) });
    let review = json!({ "say": { "findings": vec![finding; 20] } });
    let script = Scripted::new([small_plan(), runs("rm test_more.py"), says(BOAST), review]);
    run(&project, &script, &["Tidy"]).says("test_more` was removed");
    has(&description(&project), &["test_more` was removed", "more of that kind"]);
}
