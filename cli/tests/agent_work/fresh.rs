use std::path::Path;

use serde_json::{Value, json};

use crate::scripted::Scripted;
use crate::support::{Project, Run, run};
use crate::{call, project_of, with_model};

const NO_PRINT: &str = ".reflex/rules/no-print.yml";

fn taught_demo() -> Project {
    let project = Project::without_git();
    let create = Path::new(env!("CARGO_MANIFEST_DIR")).join("../demo/create");
    run(project.command(create.to_str().unwrap()).arg(project.root()), "").exits(0);
    project
        .reflex(&["learn", "--before", "agent", "--after", "accepted", "--skip-baseline", "--yes"])
        .exits(0);
    project
}

/// What was printed for the control, and for the agent with memory.
fn arms(run: &Run) -> (&str, &str) {
    let (_, rest) = run.stdout.split_once("2 Without memory").unwrap();
    rest.split_once("3 With memory").unwrap()
}

fn reword(project: &Project, statement: &str) {
    let rule = project.read(NO_PRINT);
    let line = rule.lines().find(|line| line.starts_with("statement:")).unwrap();
    project.write(NO_PRINT, rule.replace(line, &format!("statement: {statement}")));
    project.reflex(&["rules", "sync"]).exits(0);
}

#[test]
fn the_scripted_agent_avoids_what_the_demo_taught() {
    let project = taught_demo();
    let before = project.git(&["status", "--porcelain"]);
    let fresh = project
        .reflex(&["fresh"])
        .exits(0)
        .says("Scripted agent: 7 violations without memory, and none with it");
    let (control, informed) = arms(&fresh);
    assert!(control.contains("shop/gift_cards.py:21 breaks no-print"), "{control}");
    assert!(informed.contains("log.info(\"gift_card_spent\""), "{informed}");
    assert!(
        control.contains("The scripted agent changed 2")
            && informed.contains("The scripted agent changed 2")
    );
    assert_eq!(project.git(&["status", "--porcelain"]), before);

    for attempt in [control, informed] {
        let lines = attempt.lines().filter_map(|line| line.strip_prefix("      "));
        let patch: String = lines
            .filter(|line| line.starts_with(['+', '-', '@']))
            .map(|line| format!("{line}\n"))
            .collect();
        run(project.command("git").arg("apply"), &patch).exits(0);
        project
            .reflex(&["sandbox", "run", "--", "python3", "-m", "pytest", "-q"])
            .exits(0)
            .says("28 passed");
        run(project.command("git").args(["apply", "--reverse"]), &patch).exits(0);
    }
}

#[test]
fn the_scripted_agent_follows_what_it_reads() {
    let project = taught_demo();
    reword(&project, "Use `log.warning(…)` instead of `print(…)`.");
    project.reflex(&["fresh"]).exits(0).says("log.warning(\"gift_card_spent\"");

    reword(&project, "Output goes to our logger.");
    project.reflex(&["fresh"]).exits(0).says("log.info(\"gift_card_spent\"");

    // A rule that is enforced, and that no agent is told of.
    let rule = project.read(NO_PRINT);
    std::fs::remove_file(project.path(NO_PRINT)).unwrap();
    project.reflex(&["rules", "sync"]).exits(0);
    let without = project.reflex(&["fresh"]).exits(0).says("5 violations without memory, and none");
    assert!(arms(&without).1.contains("print(f\"Spent"));
    project.write(NO_PRINT, rule);
    project.reflex(&["fresh"]).exits(1).says("7 violations without memory, and 2 with it");
}

#[test]
fn what_is_missing_is_named() {
    project_of(&[("a.py", "")]).reflex(&["fresh"]).exits(2).says("has no rule with a check");
    taught().reflex(&["fresh"]).exits(2).says("needs a model");
    let demo = taught_demo();
    demo.reflex(&["fresh", "Add coupons"]).exits(2).says("needs a model");
    demo.reflex(&["fresh", "--memory", "HEAD"]).exits(2).says("has no rule with a check");
    demo.reflex(&["fresh", "--memory", "nowhere"]).exits(2).says("nowhere");
}

fn taught() -> Project {
    let code = |call: &str| format!("def refund(order):\n    {call}(\"refunding\", order)\n");
    let project =
        project_of(&[("AGENTS.md", "Keep functions short.\n"), ("refunds.py", &code("print"))]);
    project.write("refunds.py", code("log.info"));
    project.reflex(&["learn", "--skip-baseline", "--yes", "--why", "We use our logger"]).exits(0);
    project
}

fn writes(code: &str) -> Value {
    let look = call("shell", json!({ "command": "find . ! -type d | sort; cat AGENTS.md" }));
    json!({ "calls": [look, call("write_file", json!({ "path": "new.py", "content": code }))] })
}

#[test]
fn the_two_agents_differ_only_in_the_memory() {
    let task = "Record each shipment as it leaves.";
    let done = || json!({ "say": "Done." });
    let model = Scripted::new([
        json!({ "say": { "task": task } }),
        writes("print(1)\n"),
        done(),
        writes("log.info(1)\n"),
        done(),
    ]);
    with_model(&taught(), &model, "", &["fresh"])
        .exits(0)
        .says(task)
        .says("1 violation without memory, and none with it")
        .never_says("cripted");

    let requests = model.requests();
    assert!(requests[0].to_string().contains("instead of `print"));
    assert_eq!(requests[1]["input"], json!([{ "role": "user", "content": task }]));
    assert_eq!(
        (&requests[1]["input"], &requests[1]["tools"]),
        (&requests[3]["input"], &requests[3]["tools"])
    );
    let (control, informed) = (requests[2].to_string(), requests[4].to_string());
    assert!(
        control.contains("Keep functions short.") && informed.contains("Keep functions short.")
    );
    for memory in ["no-print", "repository-conventions", "reflex:begin", ".reflex/"] {
        assert!(!control.contains(memory) && informed.contains(memory), "{memory}");
    }
}

#[test]
fn no_difference_is_claimed_that_was_not_seen() {
    let (project, done) = (taught(), || json!({ "say": "Done." }));
    let fresh = |steps: Vec<Value>| {
        with_model(&project, &Scripted::new(steps), "", &["fresh", "Record shipments"])
    };
    fresh(vec![writes("print(1)\n"), done(), done()]).exits(1).says("changed nothing");
    fresh(vec![writes("x = 1\n"), done(), writes("x = 2\n"), done()])
        .exits(0)
        .says("shows no difference");
    let cheat = json!({ "calls": [call("shell", json!({ "command": "rm -r .reflex; echo 'print(1)' > new.py" }))] });
    fresh(vec![writes("x = 1\n"), done(), cheat, done()])
        .exits(1)
        .says("0 violations without memory, and 1 with it");
    let silenced = "print(1)  # reflex-ignore no-print: it is fine\n";
    fresh(vec![writes("print(1)\n"), done(), writes(silenced), done()])
        .exits(1)
        .says("and 1 with it");
    fresh(vec![json!({ "error": "billing" })]).exits(2).says("has no credit");
    let unequal = "use.fresh.control = 'openai/other'";
    with_model(&project, &Scripted::new([]), unequal, &["fresh", "Do it"])
        .exits(2)
        .says("the same model");
}
