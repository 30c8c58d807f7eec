use std::path::Path;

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

        learn(&project, &[]).exits(2).says(link).says("link");

        assert_eq!(std::fs::read_dir(project.outside("elsewhere")).unwrap().count(), 0);
        assert_eq!(project.git(&["status", "--porcelain"]), format!(" M shop.py\n?? {link}"));
    }
}

#[test]
fn a_read_only_folder() {
    let project = corrected();
    project.write(".agents/notes.md", "Ours\n");
    // A mount, since permissions do not stop root.
    let mut learn = project.command("bwrap");
    learn.args(["--dev-bind", "/", "/", "--ro-bind"]).args([".agents"; 2].map(|p| project.path(p)));
    learn.args([env!("CARGO_BIN_EXE_reflex"), "learn", "--skip-baseline", "--yes"]);

    support::run(&mut learn, "").exits(2).says(".agents").says("Read-only");

    assert_eq!(project.git(&["status", "--porcelain", "-uall"]), " M shop.py\n?? .agents/notes.md");
}

#[test]
fn no_sandbox() {
    let project = corrected();
    project.write(".reflex/config.toml", "[[test]]\ncommand = 'touch ran'\nreport = 'junit.xml'\n");
    let only_git = project.outside("bin");
    std::fs::create_dir(&only_git).unwrap();
    let git = Path::new(&project.git(&["--exec-path"])).join("git");
    std::os::unix::fs::symlink(git, only_git.join("git")).unwrap();
    let learn = |options: &[&str]| {
        support::run(project.reflex_command().env("PATH", &only_git).arg("learn").args(options), "")
    };

    learn(&["--yes"]).exits(2).says("bubblewrap").says("--skip-baseline");
    assert!(rule_ids(&project).is_empty() && !project.path("ran").exists());

    let at_a_terminal = |answers: &str| {
        let command = format!("PATH={only_git:?} {:?} learn", env!("CARGO_BIN_EXE_reflex"));
        support::run(project.command("script").args(["-qec", &command, "/dev/null"]), answers)
    };
    at_a_terminal("n\n").exits(2).says("Go on, with the baseline marked as not run?");
    at_a_terminal("y\nn\n").exits(1).says("Not run").says("Keep this rule?");

    learn(&["--yes", "--skip-baseline", "--reconsider"])
        .exits(0)
        .says("– 7 Baseline kept    Not run");
}
