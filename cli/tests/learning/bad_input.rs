use super::*;

#[test]
fn outside_a_repository() {
    let project = Project::without_git();

    learn(&project, &[]).exits(2).says("not in a git working tree");
    project.reflex(&["snapshot"]).exits(2).says("git init");
}

#[test]
fn with_no_commit_and_no_snapshot() {
    learn(Project::new().write("shop.py", ACCEPTED), &[]).exits(2).says("reflex snapshot");
}

#[test]
fn an_unknown_revision() {
    for option in ["--base", "--before", "--after"] {
        learn(&corrected(), &[option, "nope"]).exits(2).says("`nope` is not a revision");
    }
}

#[test]
fn no_difference() {
    learn(corrected().write("shop.py", AGENT), &[]).exits(2).says("there is no correction between");
}

#[test]
fn only_a_binary_difference() {
    let project = corrected();
    project.write("shop.py", AGENT).write("logo.png", b"\x89PNG\0\x01");

    learn(&project, &[]).exits(2).says("binary");
}

#[test]
fn too_many_files() {
    let project = corrected();
    for number in 0..2_000 {
        project.write(&format!("data/{number}.txt"), "x");
    }

    learn(&project, &[]).exits(2).says("2001 files, and the limit is 2000");
}

#[test]
fn a_broken_rule_file() {
    let project = corrected();
    project.write(".reflex/rules/old.yml", "id: [\n");

    learn(&project, &[]).exits(2).says(".reflex/rules/old.yml is broken");

    assert_eq!(rule_ids(&project), ["old"]);
}

#[test]
fn a_link_that_leaves_the_repository() {
    for link in [".reflex", ".agents", "AGENTS.md"] {
        let project = corrected();
        std::fs::create_dir(project.outside("elsewhere")).unwrap();
        std::os::unix::fs::symlink(project.outside("elsewhere"), project.path(link)).unwrap();

        learn(&project, &[]).exits(2).says("leaves the repository");

        assert_eq!(std::fs::read_dir(project.outside("elsewhere")).unwrap().count(), 0);
        assert_eq!(project.git(&["status", "--porcelain"]), format!(" M shop.py\n?? {link}"));
    }
}
