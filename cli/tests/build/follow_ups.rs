//! A session goes on after its branch is written, and `reflex checkout` brings its work.

use crate::*;

const TAX: &str = "def tax(price):\n    return price // 4\n";

/// A delivered discount, and a script that will go on to add tax.
fn delivered() -> (Project, Scripted) {
    let first = [small_plan()].into_iter().chain(adds_discount());
    let script = script(first, [small_plan(), writes("tax.py", TAX), says("Add tax"), approves()]);
    let project = shop();
    run(&project, &script, &["Add a discount"]).exits(0);
    (project, script)
}

fn subjects(project: &Project) -> String {
    project.git(&["log", "--format=%s", &format!("main..{}", branch(project))])
}

#[test]
fn a_follow_up_has_the_context_and_adds_a_commit() {
    let (project, script) = delivered();
    run(&project, &script, &["--continue", "Now tax"]).exits(0);
    has(&sent(&script, 4), &["It rounds down.", "Now tax"]);
    assert_eq!(subjects(&project), "Add tax\nAdd a discount");
    has(&description(&project), &["> Now tax", "> It rounds down.", "> Add tax", "8 turns"]);
}

#[test]
fn a_humans_commits_are_kept_and_the_gate_stays_the_bases() {
    let (project, script) = delivered();
    project.reflex(&["checkout"]).exits(0).says("Switched to reflex/add-a-discount-");
    project.write("AGENTS.md", "Anything goes.\n").commit("Loosen up");

    run(&project, &script, &["--continue", "Now tax"]).exits(0);
    assert_eq!(subjects(&project), "Add tax\nLoosen up\nAdd a discount");
    assert_eq!(
        (project.read("tax.py"), project.git(&["status", "--porcelain"])),
        (TAX.into(), "".into())
    );
    has(&sent(&script, 4), &["Prices are whole cents.", "Somebody has added commits"]);
}

#[test]
fn after_a_merge_the_work_starts_from_the_trunk() {
    for merge in [&["merge", "--no-ff", "--no-edit"][..], &["merge", "--squash"]] {
        let (project, script) = delivered();
        let old = branch(&project);
        project.git(&[merge, &[&old]].concat());
        project.commit("Release");
        if merge.contains(&"--squash") {
            project.git(&["branch", "-D", &old]);
        }
        run(&project, &script, &["--continue", "Now tax"]).exits(0);
        assert_eq!(
            (subjects(&project), changed_files(&project)),
            ("Add tax".into(), "A\ttax.py".into())
        );
        assert!(!description(&project).contains("It rounds down."));
    }
}

#[test]
fn checkout_loses_no_edit() {
    let (project, _) = delivered();
    project.write("discount.py", "mine");
    project.reflex(&["checkout"]).exits(2).says("discount.py");
    assert_eq!(project.read("discount.py"), "mine");
    shop().reflex(&["checkout"]).exits(2).says("no session");
}

#[test]
fn undoing_everything_is_a_commit_too() {
    let undo = [small_plan(), runs("rm discount.py"), says("Drop the discount"), approves()];
    let (project, script) =
        (shop(), script([small_plan()].into_iter().chain(adds_discount()), undo));
    run(&project, &script, &["Add a discount"]).exits(0);
    run(&project, &script, &["--continue", "Undo that"]).exits(0);
    assert_eq!(
        (&*subjects(&project), &*changed_files(&project)),
        ("Drop the discount\nAdd a discount", "")
    );
}

#[test]
fn a_follow_up_outlives_a_turn_that_never_heard_it() {
    let (project, script) = delivered();
    run_with(&project, "", &["--continue", "Now tax"], "").exits(2);
    run(&project, &script, &["--continue"]).exits(0);
    has(&sent(&script, 4), &["Now tax"]);
}

#[test]
fn an_image_with_no_words_is_refused_and_not_dropped() {
    let project = crate::support::Project::new();
    for (command, words) in [("run", "<TASK>"), ("ask", "<REQUEST>")] {
        project.reflex(&[command, "--continue", "--image", "page.png"]).exits(2).says(words);
    }
}
