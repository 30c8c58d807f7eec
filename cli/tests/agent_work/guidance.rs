use std::os::unix::fs::symlink;

use serde_json::json;

use crate::{build, call, project_of};

#[test]
fn instructions_and_skills_come_from_the_base() {
    let skill = "\u{feff}---\r\nname: deploy\r\ndescription: >\r\n  How to\r\n  deploy.\r\n---\r\nShip on Monday.\r\n";
    let project = project_of(&[
        ("docs/agents.txt", "\u{feff}Be brief.\r\nBe kind.\r\n"),
        ("CLAUDE.md", "Beside an AGENTS.md."),
        ("api/CLAUDE.md", "Version every route."),
        (".agents/skills/deploy/SKILL.md", skill),
        (".agents/skills/deploy/notes/steps.md", "Tag first."),
        ("shared/review/SKILL.md", "---\ndescription: Use when: reviewing\n---\n"),
    ]);
    symlink("docs/agents.txt", project.path("AGENTS.md")).unwrap();
    symlink("../../shared/review", project.path(".agents/skills/review")).unwrap();
    std::fs::write(project.outside("private.md"), "Not the repository's.").unwrap();
    symlink(project.outside("private.md"), project.path("docs/AGENTS.md")).unwrap();
    project.commit("Link them");

    let rewrite = json!({ "path": ".agents/skills/deploy/SKILL.md", "content": "Ship on Friday." });
    let seen = build(
        &project,
        &[
            call("write_file", rewrite),
            call("read_skill", json!({ "name": "deploy" })),
            call("read_skill", json!({ "name": "deploy", "file": "notes/steps.md" })),
            call("read_skill", json!({ "name": "deploy", "file": "no such 7" })),
        ],
        &[],
    );
    for told in [
        "<instructions path=\"AGENTS.md\">\nBe brief.\nBe kind.\n</instructions>",
        "<instructions path=\"api/CLAUDE.md\">\nVersion every route.",
        "- deploy: How to deploy.\n- review: Use when: reviewing\n",
    ] {
        assert!(seen.instructions.contains(told), "{}", seen.instructions);
    }
    for untold in ["Beside an", "Monday", "Not the repository's"] {
        assert!(!seen.instructions.contains(untold), "{}", seen.instructions);
    }
    assert!(seen.outputs[1].contains("Ship on Monday."), "{}", seen.outputs[1]);
    assert_eq!(seen.outputs[2], "1\tTag first.\n");
    assert!(seen.outputs[3].starts_with("Error: There is no"), "{}", seen.outputs[3]);
}

#[test]
fn instructions_past_the_budget_are_named() {
    let long = "Mind the gap. ".repeat(2000);
    let project =
        project_of(&[("AGENTS.md", &long), ("a/AGENTS.md", &long), ("b/c/AGENTS.md", "Short.")]);
    let instructions = build(&project, &[call("list_files", json!({}))], &[]).instructions;
    assert_eq!(instructions.matches("Mind the gap.").count(), 2000);
    assert!(instructions.contains("Short.") && instructions.contains("- \"a/AGENTS.md\"\n"));
}
