use super::*;

#[test]
fn a_correction_passes_eight_stages_and_is_then_enforced() {
    let project = corrected();

    let run = learn(&project, &["--why", "Logs are searchable"]).exits(0);

    let marks: String = run
        .stdout
        .lines()
        .filter_map(|line| line.chars().next())
        .filter(|c| "✓✗–".contains(*c))
        .collect();
    assert_eq!(marks, "✓✓✓✓✓✓–✓", "{}", run.stdout);
    run.says("Not run. Skipped with --skip-baseline")
        .says("print(order.id)")
        .says("log.info(order.id)");
    assert!(only_rule(&project).contains("rationale: Logs are searchable"));
    assert!(project.read("AGENTS.md").contains(&rule_ids(&project)[0]));
    assert_eq!(flagged(&project, "new.py", "# print(a)\nx = 'print(a)'\nprint(total)\n"), [3]);
    project.reflex(&["eval"]).exits(0);
}

#[test]
fn existing_matches_are_listed_and_do_not_block() {
    let project = corrected();
    project.write("old.py", "def old(x):\n    print(x)\n");
    project.git(&["add", "old.py"]);
    project.git(&["commit", "--quiet", "--message", "Old code"]);

    learn(&project, &[])
        .exits(0)
        .says("matches 1 place in existing code")
        .says("old.py:2  print(x)");

    project.reflex(&["check"]).exits(0);
}

#[test]
fn a_change_of_behaviour_teaches_nothing() {
    let project = corrected();
    project.write("shop.py", AGENT.replace("order.total", "order.total + order.tax"));

    learn(&project, &[]).exits(1).says("Nothing to learn");

    assert_eq!(project.git(&["status", "--porcelain"]), " M shop.py");
}

#[test]
fn line_endings_and_a_byte_order_mark_give_the_same_rule() {
    let checks = |save: fn(&str) -> String| {
        let project = Project::new();
        project.write("shöp.py", save(AGENT)).commit("Ship orders");
        learn(project.write("shöp.py", save(ACCEPTED)), &[]).exits(0);
        only_rule(&project).split("\nproof:").next().unwrap().to_owned()
    };

    assert_eq!(
        checks(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        checks(str::to_owned)
    );
}

#[test]
fn a_repository_with_no_suite_reads_not_run() {
    corrected().reflex(&["learn", "--yes"]).exits(0).says("– 7 Baseline kept    Not run.");
}

fn tested(assertion: &str) -> Project {
    let project = Project::new();
    project.write("log.py", "def info(message):\n    pass\n").write("pytest.ini", "[pytest]\n");
    project.write(
        "test_shop.py",
        format!(
            "\
from types import SimpleNamespace

from shop import ship


def test_ships(capsys):
    total = ship(SimpleNamespace(id=7, total=30))
    assert {assertion}


def test_was_failing():
    assert False
"
        ),
    );
    project.write("shop.py", AGENT).commit("Ship orders");
    project.write("shop.py", ACCEPTED);
    project
}

#[test]
fn the_repositorys_tests_are_kept_and_earlier_failures_are_counted() {
    let project = tested("total == 30");

    project
        .reflex(&["learn", "--yes"])
        .exits(0)
        .says("1 test passed before and after; 1 failed before");

    assert!(only_rule(&project).contains("1 test passed before and after"));
}

#[test]
fn a_correction_that_breaks_a_test_is_refused() {
    let project = tested("capsys.readouterr().out == '7\\n'");

    project.reflex(&["learn", "--yes"]).exits(1).says("The correction breaks").says("test_ships");

    assert_eq!(project.git(&["status", "--porcelain"]), " M shop.py");
}

#[test]
fn code_cannot_command_the_terminal() {
    let project = corrected();
    project.write("old.py", "print('\u{1b}[2J')\n");

    learn(&project, &[]).exits(0).says("old.py:1").never_says("\u{1b}");
}

#[test]
fn the_rationale_is_the_humans_words_or_else_the_rules_origin() {
    learn(&corrected(), &["--why", "Logs are searchable"]).says("Why        Logs are searchable\n");
    learn(&corrected(), &[]).says("Why        It was corrected in shop.py.\n");

    let project = corrected();
    project.commit("Log shipments\n\nWith detail");
    learn(&project, &["--after", "HEAD"]).says("corrected in shop.py, by “Log shipments”.\n");
}
