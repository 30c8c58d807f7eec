//! Budgets, failures and Ctrl-C end a session honestly, and lose none of its work.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::*;

#[test]
fn a_provider_failure_is_reported_and_the_session_goes_on_later() {
    let project = shop();
    let [write, answer, review] = adds_discount();
    let binary = runs(r"printf '\0\377' >logo.bin; chmod +x price.py");
    let script =
        Scripted::new([small_plan(), write, binary, json!({ "error": "billing" }), answer, review]);
    run(&project, &script, &["Add a discount"]).exits(2).says("has no credit").says("is saved");
    assert!(branches(&project).is_empty());

    project.reflex(&["checkout"]).exits(0).says("not verified");
    assert_eq!(project.read("discount.py"), DISCOUNT);
    project.git(&["switch", "--quiet", "main"]);

    run(&project, &script, &["--continue"]).exits(0);
    assert_eq!(changed_files(&project), "A\tdiscount.py\nA\tlogo.bin\nM\tprice.py");
}

#[test]
fn a_used_up_budget_leaves_a_draft_and_a_follow_up_gets_a_new_one() {
    let project = shop();
    let [write, answer, review] = adds_discount();
    let script = Scripted::new([small_plan(), write, runs("true"), small_plan(), answer, review]);
    let settings = script.settings(MODELS[0]) + "budget.turns = 3\n";
    run_with(&project, &settings, &["Add a discount"], "").exits(1);
    has(&description(&project), &["## Draft", "budget of 3 turns"]);

    run_with(&project, &settings, &["--continue", "Finish it"], "").exits(0);
    assert!(!description(&project).contains("Draft"));
    let message = project.git(&["log", "-1", "--format=%B", &branch(&project)]);
    assert!(message.starts_with("Add a discount") && !message.contains("Draft"), "{message}");
}

#[test]
fn checks_that_run_out_of_time_have_not_passed() {
    let project = shop();
    let slow = "import time\n\n\ndef test_slow():\n    time.sleep(600)\n";
    let script =
        Scripted::new([small_plan(), writes("test_slow.py", slow), says("Add a test"), approves()]);
    let settings = script.settings(MODELS[0]) + "budget.verify_seconds = 2\n";
    run_with(&project, &settings, &["Add a test"], "").exits(1).says("– 4 Verify");
    has(&description(&project), &["## Draft", "**Not run**", "time ran out"]);
}

#[test]
fn ctrl_c_stops_any_phase_and_pushes_nothing() {
    let hangs = json!({ "say": "Thinking about it", "then": "hang" });
    let slow_test = "import time\n\n\ndef test_slow():\n    time.sleep(600)\n";
    let [write, answer, _] = adds_discount();
    let cases = [
        ("✓ 1 Branch", "2 Plan", vec![hangs.clone()]),
        ("shell sleep", "3 Implement", vec![small_plan(), write.clone(), runs("sleep 600")]),
        (
            "✓ 3 Implement",
            "4 Verify",
            vec![small_plan(), writes("test_slow.py", slow_test), answer.clone()],
        ),
        ("✓ 4 Verify", "5 Review", vec![small_plan(), write, answer, hangs]),
    ];
    for (cue, phase, steps) in cases {
        let (project, script) = (shop(), Scripted::new(steps));
        let mut command = command(&project, &script.settings(MODELS[0]), &["Add a discount"]);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains(cue)), "{cue}");
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();

        let rest: Vec<_> = lines.collect();
        assert!(
            rest.iter().any(|line| line.contains(phase) && line.contains("Cancelled")),
            "{rest:?}"
        );
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(branches(&project).is_empty());
        project.reflex(&["checkout"]).exits(if phase == "2 Plan" { 2 } else { 0 });
    }
}
