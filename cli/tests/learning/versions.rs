use super::*;

#[test]
fn head_is_the_agents_version_when_there_is_no_snapshot() {
    learn(&corrected(), &[]).exits(0).says("Comparing HEAD (").says("with the working tree");
}

#[test]
fn a_snapshot_holds_a_patch_that_was_never_committed() {
    let project = Project::new();
    project.write("shop.py", AGENT).reflex(&["snapshot"]).exits(0);

    learn(project.write("shop.py", ACCEPTED), &[]).exits(0).says("Comparing the snapshot");

    assert_eq!(project.git(&["ls-files"]), "");
}

#[test]
fn a_snapshot_of_another_branch_is_left_alone() {
    let project = corrected();
    project.reflex(&["snapshot"]).exits(0);
    project.git(&["switch", "--quiet", "--create", "other"]);

    learn(&project, &[]).exits(0).says("Comparing HEAD (");
}

#[test]
fn the_agents_version_may_be_a_root_commit() {
    let project = Project::new();
    project.write("shop.py", AGENT).commit("Ship orders");
    project.write("shop.py", ACCEPTED).commit("Log");

    learn(&project, &["--before", "HEAD~1", "--after", "HEAD", "--no-model"]).exits(0);
}

#[test]
fn a_commit_alone_is_compared_with_its_parent() {
    let project = corrected();
    project.commit("Log");

    learn(&project, &["--after", "HEAD"]).exits(0).says("Comparing HEAD^ (");
}

#[test]
fn it_works_from_a_subfolder() {
    let project = corrected();
    project.write("docs/index.md", "Docs\n");
    let mut command = project.reflex_command();
    command.current_dir(project.path("docs")).args(["learn", "--skip-baseline", "--yes"]);

    support::run(&mut command, "").exits(0);

    assert_eq!(rule_ids(&project).len(), 1);
}
