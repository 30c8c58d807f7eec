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

/// Runs until the list of files is cached, which takes folders that have not just changed.
#[track_caller]
fn settle(project: &Project, expected: &[&str]) {
    let listing = project.path(CACHE).join("listing");
    fs::remove_file(&listing).ok();
    std::thread::sleep(Duration::from_millis(50));
    project.finds(&["--all"], expected);
    assert!(listing.exists());
}

#[test]
fn a_new_file_is_seen_wherever_git_would_list_it() {
    for path in ["a.py", "src/a.py", "new/a.py", "empty/inner/a.py", "logs/old/a.py", ":odd/a.py"] {
        let project = Project::with_no_print();
        project.write(".gitignore", "*.log\n").write("src/b.py", "").write("logs/old/a.log", "");
        project.write(":odd/a.log", "");
        fs::create_dir_all(project.path("empty/inner")).unwrap();
        settle(&project, &[]);
        project.write(path, "print(1)\n").finds(&["--all"], &[&format!("no-print {path}:1")]);
    }
}

#[test]
fn a_file_is_seen_once_git_no_longer_ignores_it() {
    let found = ["no-print src/out/a.py:1"];
    for patterns in [".gitignore", "src/.gitignore", ".git/info/exclude", "../ignore"] {
        let project = Project::with_no_print();
        project.git(&["config", "core.excludesFile", "../ignore"]);
        project.write(patterns, "out\n").write("src/out/a.py", "print(1)\n");
        settle(&project, &[]);
        project.write(patterns, "tmp\n").finds(&["--all"], &found);
    }
    for command in [["add", "--force", "src"], ["config", "--unset", "core.excludesFile"]] {
        let project = Project::with_no_print();
        project.git(&["config", "core.excludesFile", "../ignore"]);
        project.write("../ignore", "out\n").write("src/out/a.py", "print(1)\n");
        settle(&project, &[]);
        project.git(&command);
        project.finds(&["--all"], &found);
    }
}

#[test]
fn a_folder_is_entered_once_it_is_no_repository_of_its_own() {
    let project = Project::with_no_print();
    project.git(&["init", "--quiet", "vendor"]);
    project.write("vendor/lib/a.py", "print(1)\n");
    settle(&project, &[]);
    fs::remove_dir_all(project.path("vendor/.git")).unwrap();
    project.finds(&["--all"], &["no-print vendor/lib/a.py:1"]);
}

#[test]
fn work_in_an_ignored_folder_leaves_the_list_of_files_standing() {
    let project = Project::with_no_print();
    project.write(".gitignore", "out/\n").write("out/a.py", "print(1)\n");
    settle(&project, &[]);
    let written = || project.path(CACHE).join("listing").metadata().unwrap().modified().unwrap();
    let before = written();
    project.write("out/b.py", "print(1)\n");
    std::thread::sleep(Duration::from_millis(50));
    project.finds(&["--all"], &[]);
    assert_eq!(written(), before);
}
