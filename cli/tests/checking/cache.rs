//! The cache never changes a result.

use std::fs;
use std::time::Duration;

use crate::support::Project;
use crate::{NO_PRINT, NO_PRINT_FILE};

const CACHE: &str = ".git/reflex/cache";

fn warmed() -> Project {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)\n").write("b.py", "prant(1)\n");
    // A file that was just written is not cached.
    std::thread::sleep(Duration::from_millis(50));
    project.finds(&["--all"], &["no-print a.py:1"]);
    assert!(project.path(CACHE).join("findings").exists());
    project
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = warmed();
    let modified = project.path("b.py").metadata().unwrap().modified().unwrap();
    project.write("b.py", "print(1)\n");
    fs::File::open(project.path("b.py")).unwrap().set_modified(modified).unwrap();
    project.finds(&["--all"], &["no-print a.py:1", "no-print b.py:1"]);
    project.remove("a.py").finds(&["--all"], &["no-print b.py:1"]);
}

#[test]
fn an_edited_rule_is_seen() {
    let project = warmed();
    project.write(NO_PRINT_FILE, NO_PRINT.replace("print($A)", "prant($A)"));
    project.finds(&["--all"], &["no-print b.py:1"]);
}

#[test]
fn a_damaged_cache_is_passed_over() {
    let project = warmed();
    for entry in fs::read_dir(project.path(CACHE)).unwrap() {
        let file = fs::File::options().write(true).open(entry.unwrap().path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - 3).unwrap();
    }
    project.finds(&["--all"], &["no-print a.py:1"]);
}

#[test]
fn no_cache_writes_none() {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)\n").finds(&["--all", "--no-cache"], &["no-print a.py:1"]);
    assert!(!project.path(CACHE).exists());
}
