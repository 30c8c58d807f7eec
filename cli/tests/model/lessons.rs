use super::*;

#[test]
fn a_models_lesson_is_proved_and_enforced() {
    for name in MODELS {
        let project = corrected();
        let script = Scripted::new([proposes(&[lesson(&format!("{NO_FLOATS}  fix: '0'"))])]);
        let run = reflex(&project, &script.settings(name), &["learn", "--yes", "--skip-baseline"]);
        let run = run.exits(0).says("proposed 1 lesson: 1 turn, 1130 tokens, cost unknown");
        let first_line = run.stdout.lines().next().unwrap();
        assert!(first_line.starts_with(name) && first_line.ends_with("will see the diff"));
        assert!(script.requests()[0].to_string().contains("-    return round(price * 1.25)"));

        let rule = project.read(".reflex/rules/whole-cents.yml");
        assert!(rule.contains("Floats round") && rule.contains("proof:") && !rule.contains("fix"));
        project.write("tips.py", "tip = round(0.1 * bill)\n").reflex(&["check"]).exits(1);
        project.reflex(&["eval"]).exits(0);
    }
}

#[test]
fn the_model_hears_the_objection_and_mends_its_lesson() {
    let too_narrow = NO_FLOATS.replace("kind: float", "pattern: '1.25'");
    let script = Scripted::new([proposes(&[lesson(&too_narrow)]), proposes(&[lesson(NO_FLOATS)])]);
    learn(&corrected(), &script, &[]).exits(0).says("2 turns").never_says("refused");
    let objection = last_told(&script);
    assert!(objection.contains("It misses a variant") && objection.contains("total * 0.03"));
}

#[test]
fn a_vacuous_or_unsafe_lesson_is_refused_after_three_tries() {
    let text = |regex: &str| format!("- {{kind: forbidden_text, regex: '{regex}'}}");
    let with = |checks: &str, field: &str, examples: Value| {
        let mut lesson = lesson(checks);
        lesson["assertions"][field] = examples;
        lesson
    };
    let copy = json!([example("money.py", "round(price * 1.25)")]);
    let mut untried = with(NO_FLOATS, "good", json!([example("notes.txt", "x")]));
    untried["assertions"]["include"] = json!(["*.py"]);
    for (lesson, objection) in [
        (lesson("[]"), "It has no check"),
        (lesson("- kind: [oops"), "cannot be read"),
        (lesson(&text("(")), "whole-cents"),
        (lesson("- {kind: command, run: 'grep -q divmod money.py'}"), "may not write a command"),
        (lesson(&text("never written")), "does not fire"),
        (lesson(&text("return")), "still fires on the accepted version"),
        (with(&text(r"round\(price \* 1\.25\)"), "bad", copy), "if `price` is renamed"),
        (untried, "no good example with code in its scope"),
    ] {
        let (project, script) = (corrected(), Scripted::new(vec![proposes(&[lesson]); 4]));
        let run = learn(&project, &script, &[]).exits(1).says("The proof does not hold");
        let told = last_told(&script);
        assert!(told.contains(objection) && run.output().contains(objection), "{}", run.output());
        assert_eq!(script.requests().len(), 3);
        assert!(!project.path(".reflex").exists());
    }
}

#[test]
fn a_model_may_find_nothing() {
    learn(&corrected(), &Scripted::new([proposes(&[])]), &[]).exits(1).says("Nothing to learn");
}

#[test]
fn the_learners_lesson_is_reworded_and_not_repeated() {
    let code = |call| format!("import log\n\n\ndef ship(order):\n    {call}(order.id)\n");
    let project = || correction("shop.py", &code("print"), &code("log.info"));
    let alone = project();
    alone.reflex(&["learn", "--yes", "--skip-baseline"]).exits(0);
    let id =
        alone.reflex(&["rules", "list", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();

    let mut again =
        lesson("- {kind: forbidden_syntax, language: python, rule: {pattern: print($X)}}");
    again["assertions"]["bad"] = json!([example("a.py", "print(1)")]);
    let answer = json!({ "rewordings": [wording(&id)], "lessons": [again, lesson("[]")] });
    let (project, script) = (project(), Scripted::new(vec![json!({ "say": answer }); 3]));
    learn(&project, &script, &["--why", "Prints get lost."]).exits(0).says("1 lesson refused");
    let rules = project.reflex(&["rules", "list", "--json"]).json();
    assert_eq!(rules.as_array().unwrap().len(), 1);
    assert_eq!(rules[0]["statement"], "Keep money in whole cents.");
    assert_eq!(rules[0]["rationale"], "Prints get lost.");
    assert!(script.requests()[0].to_string().contains(&format!("id: {id}")));
}

#[test]
fn a_model_replaces_no_rule_and_the_same_lesson_twice_changes_nothing() {
    let project = corrected();
    project
        .reflex(&["rules", "add", "No TODOs.", "--id", "whole-cents", "--regex", "TODO"])
        .exits(0);
    let earlier = project.read(".reflex/rules/whole-cents.yml");
    let script = Scripted::new(vec![proposes(&[lesson(NO_FLOATS), lesson(NO_FLOATS)]); 2]);
    learn(&project, &script, &[]).exits(0).says("1 rule written");
    assert_eq!(project.read(".reflex/rules/whole-cents.yml"), earlier);
    learn(&project, &script, &[]).exits(0).says("Already in force");
}

#[test]
fn a_providers_failure_is_reported_as_one() {
    let project = corrected();
    let run = learn(&project, &Scripted::new([json!({ "error": "billing" })]), &[]);
    run.exits(2).says("has no credit").says("--no-model").never_says("Nothing to learn");
    assert!(!project.path(".reflex").exists());
}
