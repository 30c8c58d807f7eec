//! Any command that writes JUnit XML.

use crate::support::{Project, counts};

const PASSING: &str = r#"<testsuite><testcase classname="Cart" name="adds"/></testsuite>"#;

fn copying(report: &str, command: &str) -> Project {
    Project::new(&[("app/results.txt", report), ("app/out/committed.xml", PASSING)])
        .configured(&format!("[[test]]\npath = './app/'\ncommand = '{command}'\nreport = 'out'"))
}

#[test]
fn a_command_runs_in_its_folder_with_its_variables() {
    let project = Project::new(&[("app/check.py", "import os\ndef test_a(): os.environ['MODE']")]);
    let project = project.configured(
        r#"
        [[test]]
        path = "app"
        command = "python3 -m pytest check.py --junitxml 'test results.xml'"
        report = "test results.xml"
        env = { MODE = "test" }
        "#,
    );
    project.replace("app/check.py", "MODE", "OTHER").breaks(&["check::test_a"], "KeyError");
}

#[test]
fn reports_are_read_as_tools_write_them() {
    let report = "\u{feff}<?xml version=\"1.0\"?>\r\n<testsuites><testsuite><testsuite>
        <testcase classname='Cart' name='caf&#233; &amp; tea'><system-out>hi</system-out></testcase>
        <testcase name='twin'/><testcase name='twin'/>
        <testcase name='fails'><error message='boom'/></testcase>
        <testcase name='skips'><skipped/></testcase><testcase name='off' status='notrun'/>
        </testsuite></testsuite></testsuites>";
    let project = copying(report, "cp results.txt out/a.xml");
    let failure = "<failure>1 &lt; <![CDATA[<2>]]></failure><system-out>";
    project.replace("app/results.txt", "<system-out>", failure);
    assert_eq!(counts(&project.breaks(&["Cart::café & tea"], "1 < <2>")), [3, 1, 2]);
}

#[test]
fn only_a_fresh_and_readable_report_counts() {
    copying(PASSING, "true").is_not_run("exited with 0 and no report");
    copying("ok 1 - adds", "cp results.txt out/a.xml").is_not_run("`a.xml` is unreadable");
    let project = copying(PASSING, "cp results.txt out/a.xml");
    project.write("app/results.txt", "<testsuite><testcase classname=\"Cart\" name=\"adds\">");
    project.breaks(&["Cart::adds"], "");
}

#[test]
fn a_slow_suite_says_how_to_allow_more_time() {
    let config = "timeout_seconds = 1\n[[test]]\ncommand = 'sleep 600'\nreport = 'a.xml'";
    Project::new(&[]).configured(config).is_not_run("Raise `timeout_seconds`");
}

#[test]
fn submodules_come_at_their_recorded_commit() {
    let mut project = copying(PASSING, "cp ../lib/results.txt out/a.xml");
    project.sh(
        "git init --quiet lib && cp app/results.txt lib && touch .gitmodules && cd lib
        git add . && git -c user.name=A -c user.email=a@example.com commit --quiet --no-gpg-sign -m A
        echo uncommitted > results.txt; git -C .. add lib",
    );
    project.before = project.repo.working_tree().unwrap();
    assert_eq!(project.write("README.md", "").kept().kept, 1);
}
