//! The files that agents read.

use std::fs;

use crate::support::{Project, Run, run};

const SKILL: &str = ".agents/skills/repository-conventions";

fn add(project: &Project, statement: &str) -> Run {
    project.reflex(&["rules", "add", statement])
}

#[test]
fn what_people_wrote_stays_byte_for_byte() {
    let project = Project::new();
    let (above, below) = (b"\xef\xbb\xbf# Caf\xe9  \r\n".as_slice(), b"\r\nThe end".as_slice());
    project.write("AGENTS.md", above).write("CLAUDE.md", "Be brief.");
    add(&project, "One.").exits(0);
    let agents = || fs::read(project.path("AGENTS.md")).unwrap();
    project.write("AGENTS.md", [&agents(), below].concat());
    add(&project, "Two.").exits(0);
    assert!(agents().starts_with(above) && agents().ends_with(below));
    let text = String::from_utf8_lossy(&agents()).into_owned();
    assert!(text.contains(
        "- One. (`one`; unverified)\r\n- Two. (`two`; unverified)\r\n<!-- reflex:end -->"
    ));
    assert_eq!(project.read("CLAUDE.md"), "Be brief.\n\n@AGENTS.md\n");
}

#[test]
fn both_agents_reach_one_valid_skill() {
    let project = Project::new();
    add(&project, "Name: things \"well\".").exits(0);
    for agent in [".claude", ".codex"] {
        let link = project.path(&format!("{agent}/skills/repository-conventions"));
        assert_eq!(link.canonicalize().unwrap(), project.path(SKILL));
    }
    run(project.command("agentskills").args(["validate", SKILL]), "").exits(0);
}

#[test]
fn links_inside_the_repository_are_kept() {
    let project = Project::new();
    project.write("CLAUDE.md", "Ours.\n").link("AGENTS.md", "CLAUDE.md");
    project.link(".claude/skills", "../.agents/skills");
    add(&project, "One.").exits(0);
    assert!(project.path("AGENTS.md").is_symlink());
    let text = project.read("CLAUDE.md");
    assert!(text.contains("- One.") && !text.contains("@AGENTS.md"));
    assert!(project.read(".claude/skills/repository-conventions/SKILL.md").contains("- One."));
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repository() {
    for (link, target) in [
        ("AGENTS.md", "../elsewhere/file"),
        ("CLAUDE.md", ".git/config"),
        (".gitattributes", "../elsewhere/new"),
        (".reflex", "../elsewhere"),
        (".agents", "../elsewhere"),
        (".claude", "../elsewhere"),
    ] {
        let project = Project::new();
        fs::create_dir(project.outside("elsewhere")).unwrap();
        fs::write(project.outside("elsewhere/file"), "Theirs").unwrap();
        project.link(link, target).commit("Link");
        add(&project, "One.").exits(2).says(link).says("a link");
        assert_eq!(project.status(), "");
        assert_eq!(fs::read_dir(project.outside("elsewhere")).unwrap().count(), 1);
        assert_eq!(fs::read(project.outside("elsewhere/file")).unwrap(), b"Theirs");
    }
}

#[test]
fn memory_is_written_wholly_or_not_at_all() {
    for (path, content, complaint) in [
        (".codex", "A file where a folder must go", "Nothing was changed"),
        ("AGENTS.md/inside", "A folder where a file must go", "It is not a file"),
        ("AGENTS.md", "<!-- reflex:begin -->\nOurs\n", "needs one `<!-- reflex:end -->`"),
    ] {
        let project = Project::new();
        project.write(path, content).commit("Start");
        add(&project, "One.").exits(2).says(complaint);
        assert_eq!(project.status(), "");
        assert!(!project.path(".reflex").exists() && !project.path(".agents").exists());
    }
}

#[test]
fn a_statement_stays_one_line_of_text() {
    let project = Project::new();
    add(&project, "# Read @secrets\n<!-- reflex:end -->\nand `a<b>` [x](y)").exits(0);
    add(&project, "Two.").exits(0);
    let line = r"- \# Read \@secrets \<!-- reflex:end --> and `a<b>` \[x](y) (";
    assert!(project.read("AGENTS.md").contains(line), "{}", project.read("AGENTS.md"));
}

#[test]
fn a_rule_does_not_fire_on_its_own_memory() {
    let project = Project::new();
    project.reflex(&["rules", "add", "Leave no TODO.", "--regex", "TODO"]).exits(0);
    project.finds(&[], &[]);
}

#[test]
fn a_scoped_rule_goes_to_the_nearest_agents_md() {
    let project = Project::new();
    project.write("web/AGENTS.md", "# Web\n");
    project.reflex(&["rules", "add", "Inner.", "--include", "web/src/**/*.ts"]).exits(0);
    project.reflex(&["rules", "add", "Outer.", "--include", "web", "--include", "api"]).exits(0);
    let holds = |path| ["Inner.", "Outer."].map(|statement| project.read(path).contains(statement));
    assert_eq!([holds("web/AGENTS.md"), holds("AGENTS.md")], [[true, false], [false, true]]);
    project.reflex(&["rules", "retire", "inner"]).exits(0);
    assert_eq!(project.read("web/AGENTS.md").trim_end(), "# Web");
}

#[test]
fn five_hundred_rules_fit_the_budget_and_each_has_its_page() {
    let project = Project::new();
    let document = |number| {
        format!(
            "{{id: rule-{number}, language: python, rule: {{pattern: call{number}()}}, \
             message: Call the supported replacement instead of call{number}.}}\n---\n"
        )
    };
    let rules: String = (0..500).map(document).collect();
    project.reflex_with_input(&["rules", "import", "-"], &rules).exits(0);
    add(&project, "Write short functions.").exits(0);
    let agents = project.read("AGENTS.md");
    assert!(agents.len() <= 8 << 10 && agents.contains("More rules apply"));
    assert!(agents.contains("Write short functions."), "only this line upholds guidance");
    assert_eq!(fs::read_dir(project.path(SKILL).join("references")).unwrap().count(), 501);

    project.write("AGENTS.md", "Our own words.\n".repeat(2000)).reflex(&["rules", "sync"]).exits(0);
    assert!(project.read("AGENTS.md").len() <= 32 << 10);
}

#[test]
fn two_branches_that_each_add_a_rule_merge_by_themselves() {
    for earlier in [None, Some("Already here.")] {
        let project = Project::new();
        project.write("CLAUDE.md", "Be brief.\n");
        earlier.map(|statement| add(&project, statement).exits(0));
        project.commit("Start");
        for branch in ["left", "right"] {
            project.git(&["switch", "--quiet", "--create", branch, "main"]);
            add(&project, &format!("Turn {branch}.")).exits(0);
            project.commit(branch);
        }
        project.git(&["merge", "--no-edit", "left"]);
        for path in ["AGENTS.md", &format!("{SKILL}/SKILL.md")] {
            let text = project.read(path);
            for once in ["Turn left.", "Turn right.", "# Repository conventions"] {
                assert_eq!(text.matches(once).count(), 1, "{text}");
            }
        }
        project.reflex(&["rules", "sync", "--check"]).exits(0);
    }
}

#[test]
fn memory_that_was_saved_with_other_line_ends_is_up_to_date_and_keeps_one_block() {
    for line_end in ["\r\n", "\r"] {
        let project = Project::new();
        project.write("AGENTS.md", "# Shop\n\n- Two.\n");
        add(&project, "One.").exits(0);
        for path in
            ["AGENTS.md", &format!("{SKILL}/SKILL.md"), &format!("{SKILL}/references/one.md")]
        {
            project.write(path, project.read(path).replace('\n', line_end));
        }
        project.reflex(&["rules", "sync", "--check"]).exits(0);
        project.reflex(&["rules", "add", "--line", "AGENTS.md:3"]).exits(0).says("`two`");
        add(&project, "Three.").exits(0);
        let text = project.read("AGENTS.md");
        for once in ["reflex:begin", "One.", "Two.", "Three."] {
            assert_eq!(text.matches(once).count(), 1, "{text}");
        }
        assert!(!text.replace(line_end, "").contains(['\r', '\n']), "{text:?}");
    }
}
