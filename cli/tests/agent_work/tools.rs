use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::scripted::Scripted;
use crate::support::{Project, run};
use crate::{SECRET, build, call, model_command, project_of, with_model};

/// Makes each call, and holds its output to the text beside it: the whole, or with `…` its parts.
#[track_caller]
fn expect(project: &Project, more_args: &[&str], cases: &[(&str, Value, &str)]) {
    let calls: Vec<_> = cases.iter().map(|(tool, input, _)| call(tool, input.clone())).collect();
    let outputs = build(project, &calls, more_args).outputs;
    assert_eq!(outputs.len(), cases.len());
    for ((tool, input, expected), output) in cases.iter().zip(outputs) {
        let parts: Vec<_> = expected.split('…').map(regex::escape).collect();
        let pattern = regex::Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap();
        assert!(pattern.is_match(output.trim_end()), "{tool} {input} gave:\n{output:.2000}");
    }
}

fn delivered(project: &Project, path: &str) -> Vec<u8> {
    let branch = project.git(&["branch", "--format=%(refname)", "--list", "reflex/*"]);
    project.command("git").args(["show", &format!("{branch}:{path}")]).output().unwrap().stdout
}

#[test]
fn files_are_read_in_pages() {
    let long: String = (1..=2500).map(|number| format!("l{number}\n")).collect();
    let wide = format!("{}\n", "é".repeat(5000));
    let project = project_of(&[
        ("windows.txt", "\u{feff}café\r\ntwo\r\n"),
        ("long.txt", &long),
        ("wide.txt", &wide),
        ("empty.txt", ""),
        ("data.bin", "a\0b"),
        ("-odd $name.txt", "odd"),
    ]);
    project.write("logo.png", b"\x89PNG\r\n\x1a\n").commit("Add a logo");
    let read = |path: &str| json!({ "path": path });
    expect(
        &project,
        &[],
        &[
            ("read_file", read("windows.txt"), "1\tcafé\n2\ttwo"),
            (
                "read_file",
                read("long.txt"),
                "1\tl1\n…2000\tl2000\n[The file has 2500 lines. Go on with start_line 2001.]",
            ),
            ("read_file", json!({ "path": "./x/../long.txt", "start_line": 2500 }), "2500\tl2500"),
            (
                "read_file",
                json!({ "path": "long.txt", "start_line": 2501 }),
                "Error: The file has only 2500 lines.",
            ),
            ("read_file", read("wide.txt"), "1\té…é [8000 more bytes]"),
            ("read_file", read("empty.txt"), "The file is empty."),
            ("read_file", read("data.bin"), "Error: …binary…"),
            ("read_file", read("-odd $name.txt"), "1\todd"),
            ("read_file", read("logo.png"), "…data:image/png;base64,…"),
            ("read_file", read("missing.txt"), "Error: …there is no such file"),
        ],
    );
}

#[test]
fn edits_keep_every_other_byte() {
    let project = project_of(&[
        ("windows.txt", "\u{feff}one\r\ntwo\r\ntwo\r\n"),
        ("whole.txt", "\u{feff}a\r\n"),
    ]);
    project.write("latin.txt", b"caf\xe9\nold\n").commit("Add a menu");
    let edit = |old: &str, new: &str| json!({ "path": "windows.txt", "old": old, "new": new });
    expect(
        &project,
        &[],
        &[
            ("edit_file", edit("two", "2"), "Error: `old` is in 2 places, on lines 2, 3.…"),
            (
                "edit_file",
                edit("  one\ntwo", "1"),
                "Error: `old` is not in the file, though its first line is like line 1.…",
            ),
            ("edit_file", edit("", "1"), "Error: `old` is empty.…"),
            ("edit_file", edit("one\ntwo", "1\n$1\ntwo"), "Edited at line 1."),
            (
                "edit_file",
                json!({ "path": "windows.txt", "old": "two", "new": "2", "all": true }),
                "Edited in 2 places.",
            ),
            (
                "edit_file",
                json!({ "path": "latin.txt", "old": "old", "new": "new" }),
                "Edited at line 2.",
            ),
            (
                "write_file",
                json!({ "path": "whole.txt", "content": "b\nc\n" }),
                "Replaced, with 2 lines.",
            ),
            (
                "write_file",
                json!({ "path": "new/deep/file.txt", "content": "d\n" }),
                "Created, with 1 line.",
            ),
            (
                "write_file",
                json!({ "path": "new/deep", "content": "" }),
                "Error: …it is not a file",
            ),
        ],
    );
    assert_eq!(delivered(&project, "windows.txt"), "\u{feff}1\r\n$1\r\n2\r\n2\r\n".as_bytes());
    assert_eq!(delivered(&project, "latin.txt"), b"caf\xe9\nnew\n");
    assert_eq!(delivered(&project, "whole.txt"), "\u{feff}b\r\nc\r\n".as_bytes());
    assert_eq!(delivered(&project, "new/deep/file.txt"), b"d\n");
}

#[test]
fn listing_and_search_see_the_files_as_they_are_now() {
    let project = project_of(&[
        (".gitignore", "out/\n"),
        ("src/a.txt", "\u{feff}alpha\r\nbeta\r\n"),
        ("b.bin", "alpha\0"),
    ]);
    let command = "mkdir out; echo alpha > out/x; echo Alpha > src/new.md; rm b.bin";
    expect(
        &project,
        &[],
        &[
            ("list_files", json!({}), ".gitignore\nb.bin\nsrc/a.txt"),
            ("search", json!({ "pattern": "^alpha$|beta" }), "src/a.txt:1:alpha\nsrc/a.txt:2:beta"),
            ("shell", json!({ "command": command }), "It exited with 0."),
            ("list_files", json!({}), ".gitignore\nsrc/a.txt\nsrc/new.md"),
            (
                "list_files",
                json!({ "path": "out" }),
                "Error: There is nothing at `out`, or git ignores it.",
            ),
            ("list_files", json!({ "glob": "*.md" }), "src/new.md"),
            ("list_files", json!({ "path": "sr" }), "Error: There is nothing at `sr`…"),
            ("list_files", json!({ "glob": "[" }), "Error: The glob is not valid…"),
            (
                "search",
                json!({ "pattern": "(?i)alpha", "path": "src/" }),
                "src/a.txt:1:alpha\nsrc/new.md:1:Alpha",
            ),
            ("search", json!({ "pattern": "gamma" }), "No line matches."),
            ("search", json!({ "pattern": "(" }), "Error: …unclosed group"),
        ],
    );
}

#[test]
fn a_tracked_file_is_seen_though_git_would_ignore_it() {
    let project = project_of(&[("out/kept.txt", "alpha")]);
    project.write(".gitignore", "out/\n").commit("Ignore the rest");
    expect(
        &project,
        &[],
        &[
            (
                "shell",
                json!({ "command": "echo alpha > out/new.txt; mkfifo pipe" }),
                "It exited with 0.",
            ),
            ("search", json!({ "pattern": "alpha" }), "out/kept.txt:1:alpha"),
        ],
    );
}

#[test]
fn a_large_repository_gives_short_answers() {
    let project = Project::new();
    for number in 0..1200 {
        project.write(&format!("src/part{}/file{number}.txt", number % 3), "needle\n");
    }
    project.write("min.js", format!("{0} pin {0}", "x".repeat(9000))).commit("Start");
    expect(
        &project,
        &[],
        &[
            (
                "list_files",
                json!({}),
                "min.js\nsrc/part0/ (400 files)\nsrc/part1/ (400 files)\nsrc/part2/ (400 files)",
            ),
            (
                "list_files",
                json!({ "path": "src/part1" }),
                "src/part1/file1.txt\n…src/part1/file997.txt",
            ),
            ("search", json!({ "pattern": "needle" }), "src/part….txt:1:needle\n[There are more…"),
            ("search", json!({ "pattern": "pin" }), "min.js:1:…x pin x…"),
            (
                "shell",
                json!({ "command": "seq 300000" }),
                "It exited with 0. It printed 1988895 bytes, of which this is the end.\n…300000",
            ),
        ],
    );
}

#[test]
fn paths_stay_in_the_repository() {
    let project = project_of(&[("a.txt", "a")]);
    let outside = project.outside("outside.txt");
    std::fs::write(&outside, "mine").unwrap();
    let write = |path: &str| json!({ "path": path, "content": "theirs" });
    let link =
        format!("ln -s {} link; ln -s {} up", outside.display(), project.outside("").display());
    expect(
        &project,
        &[],
        &[
            ("read_file", json!({ "path": project.path("a.txt") }), "1\ta"),
            ("read_file", json!({ "path": outside }), "Error: …is outside the repository.…"),
            ("write_file", write("../outside.txt"), "Error: …is outside the repository.…"),
            (
                "write_file",
                write(project.path("../outside.txt").to_str().unwrap()),
                "Error: …is outside the repository.…",
            ),
            ("write_file", write(".git/config"), "Error: …belongs to git…"),
            ("write_file", write("a\0b"), "Error: That is not a path."),
            ("shell", json!({ "command": link }), "It exited with 0."),
            ("read_file", json!({ "path": "link" }), "Error: …there is no such file"),
            ("search", json!({ "pattern": "mine" }), "No line matches."),
            ("list_files", json!({}), "a.txt\nlink (a link)\nup (a link)"),
            ("write_file", write("link"), "…"),
        ],
    );
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "mine");
}

#[test]
fn with_several_repositories_a_path_starts_with_a_name() {
    // Only a repository with Python in it is shown the Python on PATH, which has pytest.
    let project = project_of(&[("a.txt", "first"), ("b.py", "")]);
    let other = project.outside("api");
    project.git(&["clone", "--quiet", ".", other.to_str().unwrap()]);
    let test = "def test_b(): assert open('a.txt').read() == 'second'";
    expect(
        &project,
        &["--with", other.to_str().unwrap()],
        &[
            ("write_file", json!({ "path": "api/a.txt", "content": "second" }), "Replaced…"),
            ("read_file", json!({ "path": "a.txt" }), "Error: …Start with one of: project/, api/"),
            ("search", json!({ "pattern": "s" }), "project/a.txt:1:first\napi/a.txt:1:second"),
            ("list_files", json!({ "path": "api" }), "api/a.txt\napi/b.py"),
            ("shell", json!({ "command": "cat a.txt", "dir": "api" }), "It exited with 0.\nsecond"),
            ("write_file", json!({ "path": "api/test_b.py", "content": test }), "Created…"),
            ("run_tests", json!({}), "…1 passed, 0 failed…"),
        ],
    );
}

#[test]
fn a_secret_is_neither_shown_nor_lost() {
    let settings = format!("token = {SECRET}\nretries = 1\n");
    let project = project_of(&[
        ("settings.ini", &settings),
        ("wide.txt", &format!("{}{SECRET}", "x".repeat(1990))),
    ]);
    let edit = |old: &str, new: &str| json!({ "path": "settings.ini", "old": old, "new": new });
    expect(
        &project,
        &[],
        &[
            (
                "read_file",
                json!({ "path": "settings.ini" }),
                "1\ttoken = [redacted]\n2\tretries = 1",
            ),
            ("read_file", json!({ "path": "wide.txt" }), "1\tx…x[redacted]"),
            ("search", json!({ "pattern": "hunter" }), "No line matches."),
            ("shell", json!({ "command": "cat settings.ini; env" }), "…token = [redacted]…"),
            (
                "write_file",
                json!({ "path": "settings.ini", "content": "token = [redacted]\n" }),
                "Error: This would put…",
            ),
            ("edit_file", edit("= hunter", "= x"), "Error: `old` is not in the file.…"),
            ("edit_file", edit("retries = 1", "retries = 2"), "Edited at line 2."),
        ],
    );
    assert_eq!(delivered(&project, "settings.ini"), settings.replace("= 1", "= 2").as_bytes());
}

#[test]
fn commands_and_tests_say_how_they_ended() {
    let project = project_of(&[("test_a.py", "def test_a(): pass\n")]);
    expect(
        &project,
        &[],
        &[
            (
                "shell",
                json!({ "command": "echo out; echo err >&2; exit 3" }),
                "Error: It exited with 3.\nout\nerr",
            ),
            (
                "shell",
                json!({ "command": "echo so far; sleep 600", "seconds": 1 }),
                "Error: It was stopped at the time limit of 1 s.\nso far",
            ),
            ("shell", json!({ "command": "cat", "dir": "nowhere" }), "Error: …there is no folder…"),
            (
                "write_file",
                json!({ "path": "test_b.py", "content": "def test_b(): 1 / 0\n" }),
                "Created…",
            ),
            ("run_tests", json!({}), "Error: pytest: 1 passed, 1 failed…ZeroDivisionError…"),
            ("run_tests", json!({ "filter": "test_a" }), "pytest: 1 passed, 0 failed, 0 skipped"),
        ],
    );
}

#[test]
fn the_budget_stops_a_command_and_keeps_its_work() {
    let project = project_of(&[("a.txt", "a")]);
    let command = json!({ "command": "echo b > a.txt; sleep 800", "seconds": 900 });
    let model = Scripted::new([json!({ "calls": [call("shell", command)] })]);
    let started = Instant::now();
    with_model(&project, &model, "budget.seconds = 5", &["run", "Do it"])
        .exits(1)
        .says("budget of 5 s");
    assert!(started.elapsed() < Duration::from_secs(700));
    assert_eq!(delivered(&project, "a.txt"), b"b\n");
}

#[test]
fn the_agent_hears_of_a_refused_connection() {
    let project = project_of(&[("a.txt", "a")]);
    let (unlisted, settings) = (Scripted::new([]), project.outside("sandbox.toml"));
    std::fs::write(&settings, "network.allow = ['listed.test']").unwrap();
    let fetch = "import sys, urllib.request as r; r.urlopen(sys.argv[1])";
    let command = format!("no_proxy= NO_PROXY= python3 -c '{fetch}' {}", unlisted.url());
    let calls = json!({ "calls": [call("shell", json!({ "command": command }))] });
    let model = Scripted::new([calls, json!({ "say": "It is out of reach" })]);
    let mut reflex = model_command(&project, &model, "");
    run(reflex.env("REFLEX_SANDBOX_SETTINGS", settings).args(["run", "Fetch it"]), "").exits(1);
    let told = model.requests()[1].to_string();
    assert!(told.contains("Refused a connection to 127.0.0.1"), "{told}");
}
