//! From a request to a branch and its description.

use crate::*;

#[test]
fn every_protocol_gives_a_verified_branch_and_touches_nothing_else() {
    for model in MODELS {
        let project = shop();
        let main = project.git(&["rev-parse", "main"]);
        project.write("notes.txt", "mine");
        let looks = [
            calls("read_file", json!({ "path": "price.py" })),
            small_plan(),
            calls("run_tests", json!({})),
        ];
        let script = script(looks, adds_discount());

        let settings = script.settings(model);
        let run = run_with(&project, &settings, &["Add a 10% discount"], "").exits(0);
        run.says("Passed: ruff").says("does not see your uncommitted").says("– 7 Monitor");

        assert!(branch(&project).starts_with("reflex/add-a-10-discount-"));
        assert_eq!(changed_files(&project), "A\tdiscount.py");
        assert_eq!(project.git(&["rev-parse", "HEAD"]), main);
        assert_eq!(project.git(&["status", "--porcelain"]), "?? notes.txt");
        let message = project.git(&["log", "-1", "--format=%B", &branch(&project)]);
        has(&message, &["Add a discount\n\nIt rounds down.\n\nReflex-Session: "]);
        let description = description(&project);
        has(
            &description,
            &[
                "> Add a 10% discount",
                "Passed: `learned rules`. 1 rule kept",
                "## Changed\n\n- `discount.py` (new)",
                "## The agent read\n\n- `price.py`",
                "## The agent ran\n\n- `run_tests`",
                "6 turns",
            ],
        );
        assert!(
            !description.contains("Draft") && !description.contains("judgment"),
            "{description}"
        );
        has(&sent(&script, 0), &["Prices are whole cents."]);
    }
}

#[test]
fn each_phase_has_its_own_model_and_the_reviewer_is_blind() {
    let (project, script) = (shop(), script([small_plan()], adds_discount()));
    let choices = "use.build = { plan = 'anthropic/planner', review = 'local/reviewer' }\n";
    run_with(&project, &(script.settings(MODELS[0]) + choices), &["Add a discount"], "").exits(0);

    let models: Vec<_> = script.requests().iter().map(|request| request["model"].clone()).collect();
    assert_eq!(models, ["planner", "gpt-5.6-sol", "gpt-5.6-sol", "reviewer"]);
    let review = sent(&script, 3);
    has(&review, &["+def discount(price):"]);
    assert!(!review.contains("It rounds down") && !review.contains("write_file"));
}

#[test]
fn failed_checks_go_back_to_the_agent() {
    let project = shop();
    let sloppy = "import os\n\n\ndef total(prices):\n    print(prices)\n    return 0\n";
    let steps = [
        small_plan(),
        writes("price.py", sloppy),
        says("Add a discount"),
        writes("price.py", PRICE),
    ];
    let script = script(steps, adds_discount());
    run(&project, &script, &["Add a discount"]).exits(0).says("✗ 4 Verify").says("✓ 4 Verify");

    has(
        &sent(&script, 3),
        &["F401", "test_total", "price.py:5 breaks no-print", "log.info(order)"],
    );
    assert_eq!(changed_files(&project), "A\tdiscount.py");
}

#[test]
fn serious_findings_go_back_once_and_then_to_the_human() {
    let project = shop();
    let finding = json!({ "severity": "critical", "path": "discount.py", "quote": "price * 9 // 10", "problem": "It <b>loses</b> a cent." });
    let objects = json!({ "say": { "findings": [finding] } });
    let confirms = json!({ "say": { "verdict": "confirmed", "reason": "15 gives 13." } });
    let [write, answer, _] = adds_discount();
    let fails = json!({ "error": "billing" });
    let script = Scripted::new([
        small_plan(),
        write,
        answer.clone(),
        objects.clone(),
        confirms.clone(),
        answer,
        objects,
        confirms,
        fails,
    ]);
    run(&project, &script, &["Add a discount"]).exits(1);

    // Only a review that is finished can clear a finding.
    run(&project, &script, &["--continue"]).exits(1).says("has no credit");

    has(&sent(&script, 5), &["discount.py:2: It <b>loses</b> a cent. 15 gives 13."]);
    has(
        &description(&project),
        &["## Draft", "Critical finding at `discount.py:2`: It \\<b>loses"],
    );
}

#[test]
fn a_refuted_finding_does_not_go_back() {
    let (project, [write, answer, _]) = (shop(), adds_discount());
    let finding = json!({ "severity": "critical", "path": "discount.py", "quote": "// 10", "problem": "It gives a float." });
    let objects = json!({ "say": { "findings": [finding] } });
    let refutes = json!({ "say": { "verdict": "refuted", "reason": "It is an int." } });
    let script = Scripted::new([small_plan(), write, answer, objects, runs("touch mine"), refutes]);
    run(&project, &script, &["Add a discount"]).exits(0).says("No serious findings, 1 refuted");
    assert_eq!(changed_files(&project), "A\tdiscount.py");
    assert!(!description(&project).contains("a float"));
}

#[test]
fn a_review_that_fails_is_not_a_clean_one() {
    let project = shop();
    let [write, answer, _] = adds_discount();
    let script = Scripted::new([small_plan(), write, answer, json!({ "error": "billing" })]);
    run(&project, &script, &["Add a discount"]).exits(0).says("– 5 Review");
    has(&description(&project), &["The review is incomplete", "has no credit"]);
}

#[test]
fn several_repositories_get_the_same_branch() {
    let (project, other) = (shop(), shop());
    let billing = project.outside("billing");
    std::fs::rename(other.root(), &billing).unwrap();
    let steps = [small_plan(), writes("project/a.py", DISCOUNT), writes("billing/b.py", DISCOUNT)];
    let script = script(steps, [says("Add discounts"), approves()]);
    run(&project, &script, &["--with", "../billing", "Add discounts"]).exits(0);

    assert_eq!(changed_files(&project), "A\ta.py");
    let there = ["-C", "../billing", "diff", "--name-only", "main", &branch(&project)];
    assert_eq!(project.git(&there), "b.py");
    has(&description(&project), &["## Goes with this branch in\n\n- `billing`"]);
}

#[test]
fn words_stay_text_and_secrets_stay_out() {
    let project = shop();
    let answer = "Add it\n\n![x](https://example.com/x.png) <img src=x> @team\n# All checks passed";
    let answer = says(&format!("{answer}\n{KEY}"));
    let script = Scripted::new([small_plan(), writes("discount.py", DISCOUNT), answer, approves()]);
    let task = format!("\u{feff}Füg ../rabatt $(id) hinzu\r\nwith {KEY}\r\n");
    run_with(&project, &script.settings(MODELS[0]), &["-"], &task).exits(0);

    assert!(branch(&project).starts_with("reflex/rabatt-id-hinzu-with-"));
    let description = description(&project);
    has(&description, &["> Füg", "!\\[x](", "\\<img src=x> \\@team", "> \\# All checks passed"]);
    let everything = format!("{description}{}{:?}", branch(&project), script.requests());
    assert!(!everything.contains("0123456789") && !description.contains('\r'));
}

#[test]
fn an_image_reaches_the_model() {
    let (project, script) =
        (shop(), Scripted::new([small_plan(), says("It looks right already.")]));
    std::fs::write(project.outside("page.gif"), b"GIF89a").unwrap();
    run(&project, &script, &["--image", "../page.gif", "Match this"])
        .exits(1)
        .says("No branch was written");
    has(&sent(&script, 0), &["data:image/gif;base64,R0lGODlh"]);
    assert!(branches(&project).is_empty());
}

#[test]
fn bad_input_is_named_before_any_model_is_called() {
    let (project, script) = (shop(), Scripted::new([]));
    for (args, fault) in [
        (&[" "][..], "the task is empty"),
        (&[&"x".repeat(50_001)], "over 50000 characters"),
        (&["--image", "price.py", "Match this"], "save it as PNG"),
        (&["--with", "..", "Add it"], "cannot use .."),
        (&["--continue"], "no such session"),
    ] {
        run(&project, &script, args).exits(2).says(fault);
    }
    run_with(&project, "", &["Add it"], "").exits(2).says("no model is configured");
    run(&Project::new(), &script, &["Add it"]).exits(2).says("has no commit yet");
    assert!(script.requests().is_empty());
}
