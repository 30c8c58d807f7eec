use reflex_rules::learn::{NarrowError, narrow, widen};
use reflex_schema::{Check, Example};

use super::*;

fn python(before: &str, after: &str) -> Candidate {
    let file = |line| format!("import log\nimport sys\n\ndef ship(order):\n    {line}\n");
    only_lesson("shop.py", &file(before), &file(after))
}

fn no_print() -> Rule {
    python("print(order.id)", "log.info(order.id)").rule
}

#[test]
fn another_way_to_the_same_new_code_widens_the_rule() {
    let second = python("sys.stdout.write(order.id)", "log.info(order.id)");

    let wider = widen(&no_print(), &second).unwrap();

    assert_eq!(wider.id, no_print().id);
    assert!(wider.statement.contains("print") && wider.statement.contains("sys.stdout.write"));
    assert_eval_holds(&wider);
    assert_eq!(flagged(&[wider], "a.py", "print(a)\nsys.stdout.write(b)\nlog.info(c)\n"), [1, 2]);
}

#[test]
fn a_second_receiver_frees_the_receiver() {
    let lesson = |name: &str| {
        let file =
            |method| format!("class A:\n    def f(self):\n        self.{name}.{method}(1)\n");
        only_lesson("a.py", &file("warn"), &file("warning"))
    };
    let (first, code) = (lesson("log").rule, "self.audit.warn(2)\n");
    assert_eq!(flagged(std::slice::from_ref(&first), "b.py", code), [0; 0]);

    let wider = widen(&first, &lesson("logger")).unwrap();

    assert_eq!(wider.checks.len(), 1);
    assert_eq!(flagged(&[wider], "b.py", code), [1]);
}

#[test]
fn another_convention_widens_nothing() {
    assert_eq!(widen(&no_print(), &python("sys.exit(order.id)", "log.fatal(order.id)")), None);
    assert_eq!(widen(&no_print(), &python("print(order.id)", "log.info(order.id)")), None);
}

#[test]
fn a_false_alarm_of_another_form_is_spared_everywhere() {
    let narrower =
        narrow(&no_print(), "tool.py", "def main(a):\n    print(usage(a))\n", 2).unwrap();

    assert_eval_holds(&narrower);
    assert_eq!(narrower.examples.good.last(), Some(&Example::new("tool.py", "print(usage(a))\n")));
    let code = "def f(b):\n    print(usage(b))\n    print(b.id)\n    print(b)\n";
    assert_eq!(flagged(&[narrower], "b.py", code), [3, 4]);
}

#[test]
fn a_false_alarm_of_the_same_form_spares_its_file() {
    let code = "\u{feff}def main(args):\r\n    print(args.id)\r\n";

    let rules = [narrow(&no_print(), "bin/[id].py", code, 2).unwrap()];

    assert_eval_holds(&rules[0]);
    assert_eq!(flagged(&rules, "bin/[id].py", code), [0; 0]);
    assert_eq!(flagged(&rules, "bin/i.py", code), [2]);
}

#[test]
fn in_the_corrected_file_it_spares_the_function() {
    let code = "def ship(order):\n    print(order.id)\n\ndef dump(order):\n    print(order.id)\n";

    let narrower = narrow(&no_print(), "shop.py", code, 5).unwrap();

    assert_eval_holds(&narrower);
    assert_eq!(flagged(&[narrower], "shop.py", code), [2]);
}

#[test]
fn a_rule_about_text_spares_the_file() {
    let mut rule =
        Rule::new("no-todo", "No TODO.", vec![Check::ForbiddenText { regex: "TODO".into() }]);
    rule.examples.bad.push(Example::new("a.md", "TODO\n"));

    let narrower = narrow(&rule, "guide.md", "# Guide\nNever write TODO.\n", 2).unwrap();

    assert_eq!(narrower.scope.exclude, ["guide.md"]);
    assert_eq!(narrower.examples.good, [Example::new("guide.md", "Never write TODO.\n")]);
}

#[test]
fn the_mistake_itself_is_no_false_alarm() {
    let same = narrow(&no_print(), "shop.py", "print(order.id)\n", 1);
    let absent = narrow(&no_print(), "shop.py", "import os\nprint(a)\n", 1);

    assert!(matches!(same, Err(NarrowError::SameAsMistake { .. })), "{same:?}");
    assert!(matches!(absent, Err(NarrowError::NoAlarm { .. })), "{absent:?}");
}
