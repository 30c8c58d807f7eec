use super::*;

fn with_guidance() -> Project {
    let project = Project::new();
    project.write("AGENTS.md", "# Shop\n\n- Keep money in whole cents.\n").write("money.py", AGENT);
    project.commit("Start");
    project
}

fn draft(project: &Project, settings: &str) -> Run {
    reflex(project, settings, &["rules", "add", "--line", "AGENTS.md:3", "--draft"])
}

fn drafts(assertions: Value) -> Value {
    json!({ "say": { "assertions": assertions, "remark": "It misses division." } })
}

#[test]
fn a_line_of_guidance_becomes_a_check() {
    let project = with_guidance();
    let idle = format!("{NO_FLOATS}- {{kind: forbidden_text, regex: never}}");
    let script = Scripted::new([drafts(assertions(&idle)), drafts(assertions(NO_FLOATS))]);
    let run = draft(&project, &script.settings(MODELS[0])).exits(0).says("It misses division.");
    run.says("(unproven)").says("matches 1 place in existing code");
    assert!(last_told(&script).contains("Assertion 2 fires on no bad example"));
    let briefing = script.requests()[0]["input"].to_string();
    assert!(briefing.contains("whole cents") && briefing.contains("money.py"));
    assert!(!briefing.contains("with_tax"));

    project.reflex(&["eval"]).exits(0).says("1 passed");
    project.write("tips.py", "tip = round(0.1 * bill)\n");
    project.reflex(&["check"]).exits(1).says("Keep money in whole cents.");
}

#[test]
fn without_a_sound_check_nothing_is_written() {
    let wrong = drafts(assertions("- {kind: forbidden_text, regex: fee}"));
    for (steps, reason) in
        [(vec![drafts(Value::Null)], "nothing to check"), (vec![wrong; 3], "wrong answer")]
    {
        let project = with_guidance();
        draft(&project, &Scripted::new(steps).settings(MODELS[1])).exits(2).says(reason);
        assert_eq!(project.git(&["status", "--short"]), "");
    }
    draft(&with_guidance(), "").exits(2).says("needs a model");
}
