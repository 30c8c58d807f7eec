//! A larger task stops at its plan, and an unclear one at a question.

use crate::*;

fn large_plan() -> Value {
    plans("large", "Rework all the prices.")
}

#[test]
fn nothing_is_written_before_approval() {
    let project = shop();
    let eager = [writes("early.py", DISCOUNT), runs("touch early.txt"), large_plan()];
    let script = script(eager, adds_discount());
    run(&project, &script, &["Rework prices"])
        .exits(1)
        .says("Rework all the prices.")
        .says("It waits");
    has(&sent(&script, 2), &["There is no tool named write_file", "There is no tool named shell"]);
    assert_eq!((script.requests().len(), branches(&project).len()), (3, 0));

    run(&project, &script, &["--continue", "--yes"]).exits(0);
    assert_eq!(changed_files(&project), "A\tdiscount.py");
}

#[test]
fn an_edited_plan_is_the_one_that_is_followed() {
    let (project, script) = (shop(), script([small_plan()], adds_discount()));
    let mut command = command(&project, &script.settings(MODELS[0]), &["--plan", "Add a discount"]);
    command.env("VISUAL", "sed -i 's/beside the totals/in a file of its own/'");
    support::run(&mut command, "e\n").exits(0).says("Edited and approved");
    has(&sent(&script, 1), &["Add it in a file of its own."]);
}

#[test]
fn a_plan_can_be_sent_back_and_rejected() {
    let (project, script) = (shop(), Scripted::new([large_plan(), plans("small", "Only totals.")]));
    let sent_back =
        run_with(&project, &script.settings(MODELS[0]), &["Rework prices"], "Do less\nn\n");
    sent_back.exits(1).says("Only totals.").says("No branch was written");
    run(&project, &script, &["--continue"]).exits(1).says("It waits");
    has(&sent(&script, 1), &["Do less"]);
    assert_eq!((script.requests().len(), branches(&project).len()), (2, 0));
}

#[test]
fn a_question_waits_for_its_answer_even_under_yes() {
    let project = shop();
    let asks =
        json!({ "say": { "question": "How large a discount?", "size": "small", "plan": "" } });
    let script = script([asks, small_plan()], adds_discount());
    run(&project, &script, &["--yes", "Add a discount"]).exits(1).says("How large a discount?");
    run(&project, &script, &["--continue", "A tenth"]).exits(0);
    has(&description(&project), &["> Add a discount\n\n> A tenth"]);
}

#[test]
fn a_follow_up_after_a_failure_is_planned_too() {
    let (project, script) =
        (shop(), Scripted::new([small_plan(), json!({ "error": "billing" }), large_plan()]));
    run(&project, &script, &["Add a discount"]).exits(2);
    run(&project, &script, &["--continue", "Rework it all"]).exits(1).says("It waits");
}
