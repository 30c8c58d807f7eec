use std::fs;

use reflex_git::{Git, KEPT_SNAPSHOTS, Repo};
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
