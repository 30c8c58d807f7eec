//! Each limit stops a task that passes it, by name, and lets a smaller one finish.

use std::time::Duration;

use reflex_sandbox::{Exit, Limit, Session, Task};

use crate::support::{Shell, assert_has, python, session};

#[track_caller]
fn stops(session: &Session, script: &str, limit: Limit, words: &str) {
    let outcome =
        session.run(&Task { time_limit: Duration::from_secs(120), ..Task::shell(script) }).unwrap();
    assert!(
        outcome.limit == Some(limit) && !outcome.succeeded(),
        "{}: {:.300}",
        outcome.ending(),
        outcome.output
    );
    assert_has(outcome.output.lines().last().unwrap(), words);
    session.ok("true");
}

#[test]
fn time() {
    let session = session("limits.seconds = 3");
    session.ok("sleep 0.1");
    for (asked, given) in [(1, 1), (600, 3)] {
        let task = Task {
            time_limit: Duration::from_secs(asked),
            ..Task::shell("trap '' TERM; echo so far; sleep 600")
        };
        let outcome = session.run(&task).unwrap();
        assert_eq!(
            (outcome.exit, outcome.limit, &*outcome.output),
            (Exit::TimedOut, Some(Limit::Time), "so far\n")
        );
        assert_has(outcome.ending(), &format!("the time limit of {given} s"));
    }
}

#[test]
fn memory() {
    let session = session("limits.memory = '150 MiB'");
    let hold = |mib, seconds| {
        python(&format!("import time; held = b'x' * ({mib} << 20); time.sleep({seconds})"))
    };
    session.ok(&hold(60, 1));
    stops(&session, &hold(250, 600), Limit::Memory, "the memory limit of 150.0 MiB");
    let one = hold(70, 600).replacen('\n', " &\n", 1);
    stops(&session, &format!("{one}\n{one}\n{one}\nwait"), Limit::Memory, "memory limit");
}

#[test]
fn processes() {
    let session = session("limits.processes = 20");
    session.ok("for n in $(seq 10); do sleep 0.5 & done; wait");
    stops(
        &session,
        "for n in $(seq 40); do setsid sleep 600 & done; wait",
        Limit::Processes,
        "the process limit of 20",
    );
    session.ok("sleep 1; for n in $(seq 10); do sleep 0.5 & done; wait");
}

#[test]
fn disk() {
    let session = session("limits.disk = '20 MiB'");
    session.ok("head -c 5000000 /dev/zero >small; sleep 0.5");
    let spread =
        "for dir in . ~ /tmp /dev/shm; do head -c 5000000 /dev/zero >$dir/part; done; sleep 600";
    stops(&session, spread, Limit::Disk, "the disk limit of 20.0 MiB");
    session.ok("sleep 0.5; rm -f small part ~/part /tmp/part /dev/shm/part");
    stops(
        &session,
        "head -c 30000000 /dev/zero >large || exit; sleep 600",
        Limit::Disk,
        "disk limit",
    );
}

#[test]
fn output() {
    let session = session("limits.output = '1 MiB'");
    session.ok("head -c 1000000 /dev/zero");
    stops(&session, "yes", Limit::Output, "the output limit of 1.0 MiB");
}
