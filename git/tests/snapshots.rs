use std::fs;

use reflex_git::{Git, KEPT_SNAPSHOTS, MAX_UNTRACKED_BYTES, Repo};
use tempfile::TempDir;

fn repository() -> (TempDir, Repo) {
    let dir = TempDir::new().unwrap();
    Git::new(dir.path(), "init").arg("--quiet").bytes().unwrap();
    let repo = Repo::discover(dir.path()).unwrap();
    (dir, repo)
}

#[test]
fn old_snapshots_are_let_go_and_the_latest_stay() {
    let (_dir, repo) = repository();
    let mut capture = repo.capture().unwrap();
    let mut taken = Vec::new();
    for number in 0..2 * KEPT_SNAPSHOTS + 2 {
        capture.branch = Some(format!("refs/heads/{number}"));
        taken.push(repo.keep(&capture).unwrap().commit);
    }

    let kept = repo.snapshots(taken.len()).unwrap();
    let latest: Vec<_> = taken.iter().rev().take(KEPT_SNAPSHOTS as usize + 2).collect();
    assert_eq!(kept.iter().map(|snapshot| &snapshot.commit).collect::<Vec<_>>(), latest);
    let reachable = repo.git("rev-list").args(["--all", "--reflog", "--count"]).text().unwrap();
    assert_eq!(reachable, latest.len().to_string());
}

#[test]
fn two_snapshots_that_race_are_both_kept() {
    let (_dir, repo) = repository();
    let captures = ["one", "other"].map(|text| {
        fs::write(repo.root().join("file"), text).unwrap();
        repo.capture().unwrap()
    });
    for capture in &captures {
        repo.keep(capture).unwrap();
    }

    let trees: Vec<_> = repo.snapshots(9).unwrap().into_iter().map(|kept| kept.tree).collect();
    assert_eq!(trees, [captures[1].tree.clone(), captures[0].tree.clone()]);
}

#[test]
fn a_capture_holds_what_git_would_add_but_for_large_files_and_other_repositories() {
    let (_dir, repo) = repository();
    let at = |path: &str| repo.root().join(path);
    let write = |path: &str| {
        fs::create_dir_all(at(path).parent().unwrap()).unwrap();
        fs::write(at(path), path).unwrap();
    };
    let large = |path: &str| fs::File::create(at(path)).unwrap().set_len(MAX_UNTRACKED_BYTES + 1);
    let add_all = || {
        repo.git("add").arg("--all").bytes().unwrap();
        repo.git("write-tree").text().unwrap()
    };
    ["was-file", "was-folder/file", "gone", "grown"].into_iter().for_each(write);
    add_all();
    ["was-file", "gone"].into_iter().for_each(|path| fs::remove_file(at(path)).unwrap());
    fs::remove_dir_all(at("was-folder")).unwrap();
    ["was-file/file", "was-folder", "-new\nline", "nested/file"].into_iter().for_each(write);
    std::os::unix::fs::symlink("was-file", at("link")).unwrap();
    Git::new(&at("nested"), "init").bytes().unwrap();
    large("grown").and(large("data")).unwrap();

    let capture = repo.capture().unwrap();

    assert_eq!(capture.too_large, ["data"]);
    fs::remove_file(at("data")).and(fs::remove_dir_all(at("nested"))).unwrap();
    assert_eq!(capture.tree.as_str(), add_all());
}

#[test]
fn the_users_settings_neither_stop_a_snapshot_nor_garble_it() {
    let (_dir, repo) = repository();
    for setting in [
        ["core.autocrlf", "input"],
        ["core.safecrlf", "true"],
        ["core.splitIndex", "true"],
        ["i18n.commitEncoding", "ISO-8859-1"],
        ["i18n.logOutputEncoding", "UTF-16"],
    ] {
        repo.git("config").args(setting).bytes().unwrap();
    }
    repo.git("symbolic-ref").args(["HEAD", "refs/heads/café"]).bytes().unwrap();
    repo.git("update-index").arg("--split-index").bytes().unwrap();
    let git_files = || fs::read_dir(repo.git_dir()).unwrap().count();
    let before = git_files();
    fs::write(repo.root().join("file"), "one\r\n").unwrap();

    let taken = repo.snapshot().unwrap();

    assert_eq!(repo.read_file(&taken.tree, "file").unwrap().unwrap(), b"one\n");
    assert_eq!(repo.snapshots(1).unwrap()[0].branch.as_deref(), Some("refs/heads/café"));
    assert_eq!(git_files(), before);
}

#[test]
fn the_chain_of_a_removed_worktree_goes_when_a_new_one_starts() {
    let (_dir, repo) = repository();
    let (start, beside) = (repo.snapshot().unwrap().commit, TempDir::new().unwrap());
    let work_in = |name: &str| {
        let dir = beside.path().join(name);
        let add = repo.git("worktree").args(["add", "--detach"]);
        add.arg(&dir).arg(start.as_str()).bytes().unwrap();
        Repo::discover(&dir).unwrap().snapshot().unwrap();
        dir
    };
    work_in("kept");
    repo.git("worktree").arg("remove").arg(work_in("removed")).bytes().unwrap();

    work_in("new");

    let chains = repo.git("for-each-ref").arg("--format=%(refname:lstrip=3)").text().unwrap();
    assert_eq!(chains, "main\nworktrees/kept\nworktrees/new");
}
