use super::*;

#[test]
fn the_same_lesson_twice_changes_nothing() {
    let project = corrected();
    project.commit("Log");
    learn(&project, &["--after", "HEAD", "--commit"]).exits(0);

    let again = project.reflex(&["learn", "--after", "HEAD~1", "--skip-baseline"]);

    again.exits(0).says("Already in force").never_says("Keep this rule?");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_second_lesson_keeps_the_first() {
    let project = corrected();
    learn(&project, &[]).exits(0);
    let first = only_rule(&project);
    let first_id = rule_ids(&project).remove(0);
    project
        .write(
            "cart.js",
            "function count(cart) {\n  var total = cart.length;\n  return total;\n}\n",
        )
        .commit("Count");
    project.write("cart.js", project.read("cart.js").replace("var", "const"));

    learn(&project, &["--why", "Always use const"]).exits(0);

    assert_eq!(rule_ids(&project).len(), 2);
    assert_eq!(project.read(&format!(".reflex/rules/{first_id}.yml")), first);
    assert!(rule_ids(&project).iter().all(|id| project.read("AGENTS.md").contains(id)));
}

#[test]
fn a_retired_rule_comes_back_under_its_own_id() {
    let project = corrected();
    learn(&project, &[]).exits(0);
    project.reflex(&["rules", "retire", &rule_ids(&project)[0], "--reason", "Too strict"]).exits(0);

    learn(&project, &[]).exits(0).says("Replaces");

    assert!(!only_rule(&project).contains("retired"));
}

#[test]
fn a_second_correction_widens_the_rule() {
    let project = corrected();
    learn(&project, &[]).exits(0);
    let other = "import log\nimport sys\n\n\ndef fail(error):\n    sys.stdout.write(error)\n";
    assert_eq!(flagged(&project, "fail.py", other), [0; 0], "the first rule already covers it");
    project.commit("Report errors");
    project.write("fail.py", other.replace("sys.stdout.write(error)", "log.info(error)"));

    learn(&project, &[]).exits(0).says("revising a rule");

    assert_eq!(rule_ids(&project).len(), 1);
    assert_eq!(flagged(&project, "new.py", "print(a)\nsys.stdout.write(b)\n"), [1, 2]);
    project.reflex(&["eval"]).exits(0);
}

#[test]
fn a_false_alarm_narrows_the_rule_and_joins_its_examples() {
    let project = corrected();
    learn(&project, &[]).exits(0);
    let tool = "def main():\n    print(usage())\n";
    assert_eq!(flagged(&project, "tool.py", tool), [2]);

    learn(&project, &["--false-alarm", "tool.py:2"]).exits(0).says("Still fires on the mistakes");

    assert_eq!(flagged(&project, "tool.py", tool), [0; 0]);
    assert_eq!(flagged(&project, "new.py", "def pay(bill):\n    print(bill.id)\n"), [2]);
    assert!(only_rule(&project).contains("print(usage())"));
    project.reflex(&["eval"]).exits(0);
}

#[test]
fn a_false_alarm_must_be_an_alarm() {
    let project = corrected();
    learn(&project, &[]).exits(0);

    learn(&project, &["--false-alarm", "shop.py:1"]).exits(2).says("no rule fires at shop.py:1");
    learn(&project, &["--false-alarm", "absent.py:1"])
        .exits(2)
        .says("not a file of this repository");
    learn(&project, &["--false-alarm", "shop.py"]).exits(2).says("src/app.py:12");
}
