use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Project, Run, run};
use crate::{Agent, CORRECTED, MISTAKE, assert_holds, started};

const TYPED: &str = "No, use our logger instead of print";

fn learn(project: &Project) -> Run {
    project.reflex(&["learn", "--yes", "--skip-baseline"])
}

/// The text of the one rule, which must stop a fresh `print`.
#[track_caller]
fn rule_against_print(project: &Project) -> String {
    project.write("fresh.py", "def pay(card):\n    print(\"paying\", card)\n");
    project.reflex(&["check", "fresh.py"]).exits(1);
    std::fs::remove_file(project.path("fresh.py")).unwrap();
    let rules: Vec<_> = project.path(".reflex/rules").read_dir().unwrap().collect();
    assert_eq!(rules.len(), 1);
    std::fs::read_to_string(rules[0].as_ref().unwrap().path()).unwrap()
}

#[test]
fn an_edit_by_hand_is_found() {
    let project = started();
    Agent::of(&project).turn("Add refunds", "refunds.py", MISTAKE);
    project.write("refunds.py", CORRECTED);

    learn(&project).exits(0).says("the agent's version").says("the working tree");
    assert!(!rule_against_print(&project).contains("Add refunds"));
}

#[test]
fn an_edit_by_hand_is_found_behind_later_turns_and_commits() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    project.write("refunds.py", CORRECTED).commit("Add refunds");
    project.git(&["switch", "--create", "more"]);
    agent.turn("Add stock", "stock.py", "def count(items):\n    return len(items)\n");
    agent.turn(
        "Count each item once",
        "stock.py",
        "def count(items):\n    return len(set(items))\n",
    );
    agent.prompt("/reflex-learn");

    learn(&project).exits(0).says("your edit");
    rule_against_print(&project);
}

#[test]
fn a_typed_correction_is_found_and_its_words_are_the_rationale() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn(&format!("{TYPED}\n\nThe log: token=hunter2"), "refunds.py", CORRECTED);
    agent.turn("Add stock", "stock.py", "def count(items):\n    return len(items)\n");

    learn(&project).exits(0).says(TYPED);
    let rule = rule_against_print(&project);
    assert_holds(&rule, TYPED);
    assert!(!rule.contains("hunter2"));
    learn(&project).exits(0).says("Already in force");
}

#[test]
fn a_correction_typed_in_another_language_is_found() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Füge Erstattungen hinzu", "refunds.py", MISTAKE);
    agent.turn("Nimm dafür bitte unseren Logger", "refunds.py", CORRECTED);

    learn(&project).exits(0);
    assert_holds(&rule_against_print(&project), "Nimm dafür bitte unseren Logger");
}

#[test]
fn a_correction_that_interrupts_the_agent_is_found() {
    let project = started();
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    project.write("refunds.py", MISTAKE);
    agent.turn(TYPED, "refunds.py", CORRECTED);

    learn(&project).exits(0);
    assert_holds(&rule_against_print(&project), TYPED);
}

#[test]
fn why_takes_the_place_of_the_typed_words() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn(TYPED, "refunds.py", CORRECTED);

    project
        .reflex(&["learn", "--yes", "--skip-baseline", "--why", "We use the log store"])
        .exits(0);
    assert!(!rule_against_print(&project).contains(TYPED));
}

#[test]
fn plain_work_is_no_correction() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn("Add stock", "stock.py", "def count(items):\n    return len(items)\n");

    learn(&project).exits(2).says("there is no correction");
    assert!(!project.path(".reflex").exists());
}

#[test]
fn a_snapshot_taken_by_hand_outranks_the_turns() {
    let project = started();
    Agent::of(&project).turn("Add stock", "stock.py", "STOCK = 1\n");
    project.write("refunds.py", MISTAKE).reflex(&["snapshot"]).exits(0);
    project.write("refunds.py", CORRECTED);

    learn(&project).exits(0).says("the snapshot of");
    rule_against_print(&project);
}

#[test]
fn typed_words_reach_no_git_object_and_no_other_user() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn(TYPED, "refunds.py", CORRECTED);

    let objects = project.git(&["cat-file", "--batch-all-objects", "--batch"]);
    assert_holds(&objects, "log.info");
    assert!(!objects.contains("our logger"));
    let journal = project.path(".git/reflex/turns.json");
    assert_eq!(journal.metadata().unwrap().permissions().mode() & 0o077, 0);

    project.reflex(&["init", "--undo"]).exits(0);
    assert!(!journal.exists());
}

#[test]
fn the_turns_survive_garbage_collection() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn(TYPED, "refunds.py", CORRECTED);
    project.git(&["gc", "--prune=now"]);

    learn(&project).exits(0);
}

/// Two typed corrections, and the words of the later one.
fn corrected_twice() -> (Project, &'static str) {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    agent.turn(TYPED, "refunds.py", CORRECTED);
    agent.turn("Add a clock", "clock.py", "def stamp(order):\n    order.at = datetime.now()\n");
    let words = "Always use our clock, never datetime.now";
    agent.turn(words, "clock.py", "def stamp(order):\n    order.at = clock.current()\n");
    (project, words)
}

#[test]
fn a_second_run_finds_the_correction_before() {
    let (project, words) = corrected_twice();

    learn(&project).exits(0).says(words).never_says(TYPED);
    learn(&project).exits(0).says(TYPED);
    assert_eq!(project.path(".reflex/rules").read_dir().unwrap().count(), 2);
}

#[test]
fn the_learn_command_ends_as_its_skill_says() {
    let project = started();
    Agent::of(&project).turn("Add refunds", "refunds.py", MISTAKE);
    project.write("refunds.py", CORRECTED).reflex(&["init"]).exits(0);

    assert_holds(&project.read(".agents/skills/reflex-learn/SKILL.md"), "\"Nobody answered\"");
    project.reflex(&["learn"]).exits(1).says("in 1 file").says("Nobody answered");
    assert!(!project.path(".reflex").exists());
}

#[test]
fn undo_forgets_the_words_of_every_worktree() {
    let project = started();
    let linked = project.outside("linked");
    project.git(&["worktree", "add", "--detach", linked.to_str().unwrap()]);
    let event = json!({ "cwd": linked, "prompt": TYPED }).to_string();
    project.reflex_with_input(&["hook", "prompt"], &event).exits(0);
    let journal = ".git/worktrees/linked/reflex/turns.json";
    assert_holds(&project.read(journal), TYPED);

    project.reflex(&["init", "--undo"]).exits(0);

    assert!(!project.path(journal).exists());
}

/// An agent commits `mistake` in two files, and a person corrects each.
fn correct_twice_in_the_log(project: &Project, extension: &str, mistake: &str, corrected: &str) {
    for path in ["pack", "ship"].map(|name| format!("{name}.{extension}")) {
        project.write(&path, mistake).commit("Add a step\n\nAssisted-by: Codex");
        project.write(&path, corrected).commit("Tidy");
    }
}

#[test]
fn the_history_tells_apart_the_same_name_in_two_languages() {
    let project = started();
    let go = |call| format!("package shop\n\nfunc step(id int) {{\n\t{call}(id)\n}}\n");
    correct_twice_in_the_log(&project, "py", MISTAKE, CORRECTED);
    correct_twice_in_the_log(&project, "go", &go("print"), &go("log.Info"));
    let learn_best =
        || project.reflex(&["learn", "--history", "--top", "1", "--yes", "--skip-baseline"]);

    learn_best().exits(0).says("2. Use `log.info").says("Go files").never_says("4 places");
    learn_best().exits(0).says("Python files");
    learn_best().exits(1).says("No new correction");
}

#[test]
fn the_history_reads_the_same_under_any_settings_of_git() {
    let project = Project::new();
    correct_twice_in_the_log(&project, "py", MISTAKE, CORRECTED);
    project.git(&["config", "log.showRoot", "false"]);
    project.git(&["config", "blame.coloring", "highlightRecent"]);
    project.git(&["config", "i18n.logOutputEncoding", "UTF-16"]);

    project.reflex(&["learn", "--history", "--top", "0"]).exits(1).says("2 places");
}

#[test]
fn a_secret_in_a_typed_correction_is_neither_stored_nor_committed() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    let prompt = format!("{TYPED}, which leaked correcthorse and sk-example-abcdefghijklmnop");
    let mut hook = project.reflex_command();
    hook.args(["hook", "prompt"]).env("SHOP_TOKEN", "correcthorse");
    run(&mut hook, &json!({ "session_id": "one", "prompt": prompt }).to_string()).exits(0);
    project.write("refunds.py", CORRECTED);
    agent.stop();

    learn(&project).exits(0);
    for stored in [rule_against_print(&project), project.read(".git/reflex/turns.json")] {
        assert_holds(&stored, "which leaked [redacted] and [redacted]");
    }
}

#[test]
fn a_correction_that_was_turned_down_gives_way_to_the_one_before() {
    let (project, words) = corrected_twice();
    let refuse = || project.reflex_with_input(&["learn", "--skip-baseline"], "n\n").exits(1);

    refuse().says(words);
    refuse().says(TYPED);
    refuse().says("1 that you turned down").never_says("Keep this rule?");
    project.reflex(&["learn", "--yes", "--skip-baseline", "--reconsider"]).exits(0).says(words);
}

#[test]
fn a_suggestion_that_was_turned_down_leaves_the_history() {
    let project = started();
    correct_twice_in_the_log(&project, "py", MISTAKE, CORRECTED);
    let search = || project.reflex_with_input(&["learn", "--history", "--skip-baseline"], "n\n");

    search().exits(1).says("Keep this rule?");
    search().exits(1).says("No new correction");
}
