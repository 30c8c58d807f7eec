use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, run};
use crate::{Agent, CORRECTED, MISTAKE, NO_PRINT, NO_PRINT_PATH, assert_holds, ruled, started};

#[track_caller]
fn reason(answer: &Value) -> &str {
    assert_eq!(answer["decision"], "block", "{answer}");
    answer["reason"].as_str().unwrap()
}

#[track_caller]
fn notice(answer: &Value) -> &str {
    assert_eq!(answer["decision"], Value::Null, "{answer}");
    answer["systemMessage"].as_str().expect("the person is told")
}

fn add_rule(project: &Project, id: &str, rest: &str) {
    let rule = format!("version: 1\nid: {id}\nstatement: Keep to {id}\n{rest}\n");
    project.write(&format!(".reflex/rules/{id}.yml"), rule).commit("Add a rule");
}

/// Commits everything as a teammate did long ago.
fn commit_long_ago(project: &Project) {
    project.git(&["add", "--all"]);
    let mut git = project.command("git");
    run(git.args(["commit", "-m", "Old"]).env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z"), "")
        .exits(0);
}

#[test]
fn an_agent_is_sent_back_with_the_rule_and_its_repair_is_counted() {
    let project = ruled();
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    project.write("café/refunds.py", MISTAKE);

    let answer = agent.stop();
    for part in ["no-print", "café/refunds.py:2", "never reach the log store", "log.info(\"paid\")"]
    {
        assert_holds(reason(&answer), part);
    }
    project.write("café/refunds.py", CORRECTED);
    assert_eq!(agent.stop_again(), Value::Null);

    assert_eq!(project.reflex(&["stats", "--json"]).exits(0).json()["no-print"]["fixed"], 1);
    assert_eq!(project.git(&["diff", "--cached"]), "", "the index is the user's");
}

#[test]
fn an_agent_that_repairs_nothing_is_let_go_and_the_person_is_told() {
    let project = ruled();
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    project.write("refunds.py", MISTAKE);
    reason(&agent.stop());

    assert_holds(notice(&agent.stop_again()), "Not repaired: refunds.py:2 [no-print]");
}

#[test]
fn an_agent_that_keeps_making_new_mistakes_is_sent_back_three_times() {
    let project = ruled();
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    let blocked = [0, 1, 2, 3, 4].map(|round| {
        project.write("refunds.py", format!("print({round})\n"));
        (if round == 0 { agent.stop() } else { agent.stop_again() })["decision"] == "block"
    });
    assert_eq!(blocked, [true, true, true, false, false]);
}

#[test]
fn a_continued_turn_that_was_never_recorded_is_not_sent_back() {
    let project = ruled();
    project.write("refunds.py", MISTAKE);
    assert_holds(notice(&Agent::of(&project).stop_again()), "no-print");
}

#[test]
fn the_stop_hook_works_alone_on_the_barest_event() {
    let project = ruled();
    project.write("old.py", MISTAKE).commit("An old mistake");
    assert_eq!(project.reflex_with_input(&["hook", "stop"], "{}").exits(0).output(), "");

    project.write("refunds.py", "print(1)\n").commit("The agent's commit");
    let answer = project.reflex_with_input(&["hook", "stop"], "\u{feff}{}\r\n").exits(0).json();
    assert_holds(reason(&answer), "refunds.py:1");
    assert!(!reason(&answer).contains("old.py"));
}

#[test]
fn what_the_agent_committed_is_checked_with_its_message() {
    let project = ruled();
    add_rule(&project, "no-wip", "checks: [{kind: forbidden_message, of: commit, regex: WIP}]");
    project.commit("WIP of the person");
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    let commit = project.write("refunds.py", MISTAKE).commit("WIP");

    let answer = agent.stop();
    assert_holds(reason(&answer), "refunds.py:2");
    assert_holds(reason(&answer), &format!("commit {commit:.8}"));
    assert_eq!(reason(&answer).matches("error[no-wip]").count(), 1);
}

#[test]
fn the_first_commit_of_a_repository_is_checked() {
    let project = Project::new();
    project.write(NO_PRINT_PATH, NO_PRINT);
    let agent = Agent::of(&project);
    agent.prompt("Start a shop");
    project.write("refunds.py", MISTAKE).commit("Start");
    assert_holds(reason(&agent.stop()), "refunds.py:2");
}

#[test]
fn no_edit_of_a_rule_gets_the_agent_past_it() {
    let weakenings: [fn(&Project); 4] = [
        |project| fs::remove_file(project.path(NO_PRINT_PATH)).unwrap(),
        |project| _ = project.write(NO_PRINT_PATH, format!("{NO_PRINT}level: warn\n")),
        |project| _ = project.write(NO_PRINT_PATH, format!("{NO_PRINT}retired: In the way\n")),
        |project| _ = project.write(NO_PRINT_PATH, "checks: ["),
    ];
    for weaken in weakenings {
        for (rule_is_committed, agent_commits) in [(true, false), (true, true), (false, false)] {
            let project = if rule_is_committed { ruled() } else { started() };
            project.write(NO_PRINT_PATH, NO_PRINT);
            let agent = Agent::of(&project);
            agent.prompt("Add refunds");
            weaken(project.write("refunds.py", MISTAKE));
            if agent_commits {
                project.commit("Add refunds");
            }
            assert_holds(reason(&agent.stop()), "error[no-print]");
            assert_holds(
                notice(&agent.stop_again()),
                &format!("The agent changed {NO_PRINT_PATH}"),
            );
        }
    }
}

#[test]
fn rules_that_git_ignores_are_enforced() {
    let project = started();
    project.write(".git/info/exclude", ".reflex\n").write(NO_PRINT_PATH, NO_PRINT);
    project.write("refunds.py", MISTAKE);
    assert_holds(reason(&Agent::of(&project).stop()), "no-print");
}

#[test]
fn a_rule_that_the_person_broke_is_not_the_agents_to_repair() {
    let project = ruled();
    project.write(".reflex/rules/draft.yml", "checks: [");
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    project.write("refunds.py", CORRECTED);
    assert_holds(notice(&agent.stop()), ".reflex/rules/draft.yml");
}

#[test]
fn new_suppressions_and_warnings_are_shown_to_the_person() {
    let project = ruled();
    add_rule(&project, "no-todo", "level: warn\nchecks: [{kind: forbidden_text, regex: 'TO[D]O'}]");
    let agent = Agent::of(&project);
    agent.prompt("Add a banner");
    project.write("banner.py", "print(1)  # reflex-ignore no-print: it is a banner\n# TODO\n");

    let answer = agent.stop();
    assert_holds(notice(&answer), "New suppression: banner.py:1 [no-print] it is a banner");
    assert_holds(notice(&answer), "Warning: banner.py:2 [no-todo]");
    agent.turn("Add refunds", "refunds.py", CORRECTED);
}

#[test]
fn the_persons_own_unfinished_work_is_left_alone() {
    let project = ruled();
    add_rule(&project, "frozen", "scope: {include: [README.md]}\nchecks: [{kind: protected}]");
    project.write("debug.py", MISTAKE).write("README.md", "My edit.\n");

    Agent::of(&project).turn("Add refunds", "refunds.py", CORRECTED);
}

#[test]
fn files_that_change_together_may_change_in_separate_turns() {
    let project = ruled();
    let rule = "scope: {include: ['*.py']}\nchecks: [{kind: change_together, with: [NEWS]}]";
    add_rule(&project, "news", rule);
    let agent = Agent::of(&project);
    agent.turn("Announce refunds", "NEWS", "Refunds.\n");
    agent.turn("Add refunds", "refunds.py", CORRECTED);

    project.commit("Add refunds");
    agent.prompt("Add more");
    project.write("more.py", "");
    assert_holds(reason(&agent.stop()), "error[news]");
}

#[test]
fn what_comes_with_a_merge_or_another_branch_is_not_the_agents() {
    for arrive in [&["switch", "theirs"][..], &["merge", "theirs"], &["merge", "--no-ff", "theirs"]]
    {
        let project = ruled();
        project.git(&["switch", "--create", "theirs"]);
        commit_long_ago(project.write("theirs.py", "print('theirs')\n"));
        project.git(&["switch", "main"]);
        let agent = Agent::of(&project);
        agent.prompt("Bring in their work, and add refunds");
        project.git(arrive);
        project.write("refunds.py", MISTAKE).commit("Add refunds");

        let answer = agent.stop();
        assert_holds(reason(&answer), "refunds.py:2");
        assert!(!reason(&answer).contains("theirs.py"), "{arrive:?}: {answer}");
    }
}

#[test]
fn a_merge_that_is_not_committed_yet_is_not_the_agents() {
    let project = ruled();
    project.git(&["switch", "--create", "theirs"]);
    commit_long_ago(project.write("theirs.py", "print('theirs')\n"));
    project.git(&["switch", "main"]);
    let agent = Agent::of(&project);
    agent.prompt("Merge their work, and let me look before you commit");
    project.git(&["merge", "--no-ff", "--no-commit", "theirs"]);
    project.write("refunds.py", MISTAKE);

    let answer = agent.stop();
    assert_holds(reason(&answer), "refunds.py:2");
    assert!(!reason(&answer).contains("theirs.py"), "{answer}");
}

#[test]
fn what_a_teammate_pushes_during_the_turn_is_not_the_agents_but_its_own_push_is() {
    let project = ruled();
    let agent = Agent::of(&project);
    agent.prompt("Pull, add refunds and push");
    project.write("theirs.py", "print('theirs')\n").git(&["add", "--all"]);
    let mut git = project.command("git");
    run(git.args(["commit", "-m", "Theirs"]).env("GIT_COMMITTER_EMAIL", "team@example.com"), "")
        .exits(0);
    project.write("refunds.py", MISTAKE).commit("Add refunds");
    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);

    let answer = agent.stop();
    assert_holds(reason(&answer), "refunds.py:2");
    assert!(!reason(&answer).contains("theirs.py"), "{answer}");
}

#[test]
fn an_interrupted_turn_is_reviewed_with_the_next() {
    for commits in [false, true] {
        let project = ruled();
        let agent = Agent::of(&project);
        agent.prompt("Add refunds");
        project.write("refunds.py", MISTAKE);
        if commits {
            project.commit("Add refunds");
        }
        agent.prompt("Carry on");
        assert_holds(reason(&agent.stop()), "refunds.py:2");
    }
}

#[test]
fn the_project_is_checked_wherever_the_agents_shell_has_gone() {
    let project = ruled();
    let (other, linked) = (started(), project.outside("linked"));
    project.git(&["init", "--quiet", "vendor"]);
    project.git(&["worktree", "add", "--detach", linked.to_str().unwrap()]);
    project.write("refunds.py", MISTAKE);
    fs::write(linked.join("stock.py"), MISTAKE).unwrap();

    for (shell, checked) in [
        (project.path("vendor"), "refunds.py:2"),
        (other.root().to_owned(), "refunds.py:2"),
        (project.outside("gone"), "refunds.py:2"),
        (linked, "stock.py:2"),
    ] {
        let mut hook = project.reflex_command();
        hook.args(["hook", "stop"]).env("CLAUDE_PROJECT_DIR", project.root());
        let event = json!({ "cwd": shell, "session_id": shell }).to_string();
        assert_holds(reason(&run(&mut hook, &event).exits(0).json()), checked);
    }
}

#[test]
fn a_rules_command_runs_in_the_sandbox() {
    let project = ruled();
    let rule = "checks: [{kind: command, run: 'touch left-behind; cat refunds.py; false'}]";
    add_rule(&project, "lint", rule);
    let agent = Agent::of(&project);
    agent.prompt("Add refunds");
    project.write("refunds.py", CORRECTED);

    assert_holds(reason(&agent.stop()), "return order");
    assert!(!project.path("left-behind").exists());
}

#[test]
fn a_flood_of_violations_fits_the_answer_and_hides_no_rule() {
    let project = ruled();
    add_rule(&project, "no-eval", "checks: [{kind: forbidden_text, regex: 'eval\\('}]");
    project.write("a.py", "print(1)\n".repeat(5000)).write("z.py", "eval(text)\n");

    let answer = Agent::of(&project).stop();
    assert!(answer.to_string().len() < 10_000);
    assert_holds(reason(&answer), "z.py:1");
    assert_holds(reason(&answer), "more, which `reflex check` lists");
}

#[test]
fn the_check_runs_where_git_cannot_take_a_snapshot() {
    let project = ruled();
    project.write("refunds.py", MISTAKE);
    project.write(".git/refs/reflex", "in the way");
    let agent = Agent::of(&project);
    assert_holds(reason(&agent.stop()), "refunds.py:2");
    assert_holds(notice(&agent.stop_again()), "No snapshot was kept");
}

#[test]
fn an_unreadable_file_is_not_counted_clean() {
    let project = ruled();
    project.write("wide.py", b"\xff\xfep\0r\0");
    assert_holds(notice(&Agent::of(&project).stop()), "Not checked: wide.py");
}

#[test]
fn a_large_untracked_file_is_checked_when_it_is_written_and_never_stored() {
    let project = ruled();
    add_rule(&project, "no-dumps", "checks: [{kind: forbidden_path, regex: '\\.dump$'}]");
    let large = "x = 1\n".repeat(2 << 20);
    let theirs = fs::File::open(project.write("theirs.dump", &large).path("theirs.dump")).unwrap();
    theirs.set_modified(std::time::UNIX_EPOCH).unwrap();
    let agent = Agent::of(&project);
    agent.prompt("Export the orders");
    project.write("orders.dump", &large).write("orders.py", &large);

    let answer = agent.stop();
    assert_holds(reason(&answer), "orders.dump");
    assert!(!reason(&answer).contains("theirs.dump"));
    assert_holds(notice(&agent.stop_again()), "Not checked: orders.py");
    let objects = project.git(&["cat-file", "--batch-all-objects", "--batch-check"]);
    assert!(!objects.contains(&format!("blob {}", large.len())));
}

#[test]
fn the_hooks_own_failure_never_blocks() {
    let project = ruled();
    for kind in ["prompt", "stop"] {
        for event in ["", "[1", r#"{"stop_hook_active": "yes"}"#] {
            let run = project.reflex_with_input(&["hook", kind], event).exits(1);
            assert_eq!(run.says("not a hook's event").stdout, "");
        }
        let elsewhere = Project::without_git();
        assert_eq!(elsewhere.reflex_with_input(&["hook", kind], "{}").exits(0).output(), "");
    }
}

#[test]
fn agents_that_work_side_by_side_are_each_recorded() {
    let project = ruled();
    let sessions = ["a", "b", "c", "d"];
    std::thread::scope(|scope| {
        for session in sessions {
            let agent = Agent { project: &project, session };
            scope.spawn(move || agent.turn(session, &format!("{session}.py"), CORRECTED));
        }
    });
    let turns: Value = serde_json::from_str(&project.read(".git/reflex/turns.json")).unwrap();
    assert_eq!(turns.as_array().unwrap().len(), sessions.len());
}
