use super::*;

const BY_AGENT: &str = "Add a step\n\nCo-authored-by: Claude <noreply@anthropic.com>";

fn step(name: &str, call: &str) -> String {
    format!("import log\n\n\ndef {name}(order):\n    {call}(order.{name}_id)\n    return order\n")
}

/// Commits a mistake under `first`, then its correction under `second`.
fn correct(project: &Project, name: &str, first: &str, second: &str) {
    let path = format!("{name}.py");
    project.write(&path, step(name, "print")).commit(first);
    project.write(&path, step(name, "log.info")).commit(second);
}

#[test]
fn an_edit_seen_twice_is_proved() {
    let project = Project::new();
    correct(&project, "pack", BY_AGENT, "Tidy");
    learn(&project, &["--history"]).exits(1).says("No new correction");
    correct(&project, "ship", BY_AGENT, "Tidy");

    learn(&project, &["--history"]).exits(0).says("2 places of an agent's code in 2 commits");

    assert_eq!(flagged(&project, "new.py", "print(order.id)\n"), [1]);
    learn(&project, &["--history"]).exits(1).says("No new correction");
}

#[test]
fn one_edit_is_enough_when_its_message_states_a_convention() {
    let project = Project::new();
    correct(&project, "pack", BY_AGENT, "Always use the logger instead of print");

    learn(&project, &["--history"]).exits(0).says("stated as a convention");

    assert!(only_rule(&project).contains("rationale: Always use the logger instead of print"));
}

#[test]
fn corrections_of_peoples_code_are_left_out() {
    let project = Project::new();
    for name in ["pack", "ship"] {
        let path = format!("{name}.py");
        project.write(&path, step(name, "print")).commit("Add a step");
        project.write(&path, step(name, "print") + "\n\nLIMIT = 3\n").commit(BY_AGENT);
        project.write(&path, step(name, "log.info") + "\n\nLIMIT = 3\n").commit("Tidy");
    }

    learn(&project, &["--history"])
        .exits(1)
        .says("2 by agents, 2 follow-ups")
        .says("No new correction");
}

#[test]
fn a_squashed_pull_request_is_found_through_its_ref() {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    for (number, name) in [(1, "pack"), (2, "ship")] {
        project.git(&["switch", "--quiet", "--detach"]);
        correct(&project, name, BY_AGENT, "Address review");
        project.git(&["update-ref", &format!("refs/pull/{number}/head"), "HEAD"]);
        project.git(&["switch", "--quiet", "main"]);
        project.write(&format!("{name}.py"), step(name, "log.info")).commit("Add a step");
    }

    learn(&project, &["--history", "--top", "0"])
        .exits(1)
        .says("in 2 commits")
        .never_says("git fetch");
    assert!(rule_ids(&project).is_empty());
    learn(&project, &["--history"]).exits(0);
}

#[test]
fn a_rebased_correction_counts_once() {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    project.git(&["switch", "--quiet", "--create", "draft"]);
    correct(&project, "pack", BY_AGENT, "Tidy");
    project.git(&["switch", "--quiet", "main"]);
    project.write("LICENSE", "Free\n").commit("Add a licence");
    correct(&project, "pack", BY_AGENT, "Tidy");

    learn(&project, &["--history"]).exits(1).says("No new correction");
}
