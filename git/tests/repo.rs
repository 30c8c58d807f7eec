use std::fs;
use std::path::Path;

use reflex_git::{EntryKind, Error, Git, Oid, Repo, TreeEdit};
use tempfile::TempDir;

fn repository() -> (TempDir, Repo) {
    let dir = TempDir::new().unwrap();
    Git::new(dir.path(), "init").args(["--quiet", "--initial-branch", "main"]).bytes().unwrap();
    let repo = Repo::discover(dir.path()).unwrap();
    (dir, repo)
}

fn write(repo: &Repo, path: &str, content: &str) {
    let file = repo.root().join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

fn commit(repo: &Repo) -> Oid {
    repo.git("add").arg("--all").bytes().unwrap();
    repo.git("commit").args(["--no-gpg-sign", "--message", "Work"]).as_reflex().bytes().unwrap();
    repo.commit("HEAD").unwrap()
}

fn paths(repo: &Repo, tree: &Oid) -> Vec<String> {
    repo.entries(tree, &[]).unwrap().into_iter().map(|entry| entry.path).collect()
}

fn file(path: &str, content: &str) -> TreeEdit {
    TreeEdit { path: path.to_owned(), content: Some((EntryKind::File, content.into())) }
}

#[test]
fn the_working_tree_holds_untracked_files_but_no_ignored_ones_and_stages_nothing() {
    let (_dir, repo) = repository();
    write(&repo, ".gitignore", ".env\n");
    commit(&repo);
    write(&repo, ".env", "SECRET=1");
    write(&repo, "café au lait/*.py", "pass");

    assert_eq!(paths(&repo, &repo.working_tree().unwrap()), [".gitignore", "café au lait/*.py"]);
    assert_eq!(repo.git("diff").args(["--cached", "--name-only"]).text().unwrap(), "");
}

#[test]
fn a_revision_is_never_read_as_an_option() {
    let (_dir, repo) = repository();
    write(&repo, "a", "1");
    commit(&repo);
    for revision in ["nope", "--all", "--output=x", ""] {
        assert!(matches!(repo.tree(revision), Err(Error::UnknownRevision(_))), "{revision}");
    }
}

#[test]
fn a_folder_outside_git_is_named() {
    let error = Repo::discover(Path::new("/")).unwrap_err();
    assert!(matches!(error, Error::NotARepository(_)), "{error}");
}

#[test]
fn changes_pair_the_sides_of_a_rename() {
    let (_dir, repo) = repository();
    let empty = repo.empty_tree().unwrap();
    let before = repo.edit_tree(&empty, &[file("old", "same\n"), file("gone", "x")]).unwrap();
    let after = repo.edit_tree(&empty, &[file("new", "same\n")]).unwrap();

    let sides: Vec<_> = (repo.changes(&before, &after).unwrap().into_iter())
        .map(|change| (change.before.map(|old| old.path), change.after.map(|new| new.path)))
        .collect();
    assert_eq!(sides, [(Some("gone".into()), None), (Some("old".into()), Some("new".into()))]);
}

#[test]
fn a_conflict_is_decided_for_a_submodule_as_for_a_file() {
    let (_dir, repo) = repository();
    let version = |digit: &str| {
        write(&repo, "a", digit);
        repo.git("add").arg("a").bytes().unwrap();
        let submodule = format!("160000,{},vendor", digit.repeat(40));
        repo.git("update-index").args(["--add", "--cacheinfo", &submodule]).bytes().unwrap();
        Oid::parse(&repo.git("write-tree").text().unwrap()).unwrap()
    };
    let [base, ours, theirs] = ["1", "2", "3"].map(version);

    let (merged, conflicts) = repo.merge_trees(&base, &ours, &theirs).unwrap();
    assert_eq!(conflicts, ["a", "vendor"]);
    assert_eq!(merged, ours);
}

#[test]
fn edits_never_leave_the_tree() {
    let (_dir, repo) = repository();
    let empty = repo.empty_tree().unwrap();
    for path in ["../a", "/a", "a/../../b", ".git/config", "a/.GIT/hooks/x", "a//b", "", "a\0b"] {
        let stored = repo.edit_tree(&empty, &[file(path, "x")]);
        assert!(matches!(stored, Err(Error::InvalidPath(_))), "{path:?}");
    }
}

#[test]
fn blobs_past_the_limit_are_passed_over() {
    let (_dir, repo) = repository();
    let edits = [file("a", "one"), file("b", "far too long"), file("c", "")];
    let tree = repo.edit_tree(&repo.empty_tree().unwrap(), &edits).unwrap();
    let entries = repo.entries(&tree, &[]).unwrap();

    let mut read = Vec::new();
    let blobs = entries.iter().map(|entry| &entry.oid);
    repo.read_blobs(blobs, 5, |position, content| read.push((position, content))).unwrap();
    assert_eq!(read, [(0, b"one".to_vec()), (2, Vec::new())]);
}

#[test]
fn each_worktree_has_its_own_chain_of_snapshots() {
    let (_dir, repo) = repository();
    write(&repo, "a", "1");
    let head = commit(&repo);
    let elsewhere = TempDir::new().unwrap();
    repo.git("worktree").args(["add", "--detach"]).arg(elsewhere.path()).bytes().unwrap();

    write(&repo, "a", "2");
    let first = repo.snapshot().unwrap();
    assert_eq!(repo.snapshot().unwrap().commit, first.commit, "nothing changed in between");
    write(&repo, "a", "3");
    let second = repo.snapshot().unwrap();

    let chain = repo.snapshots(9).unwrap();
    assert_eq!(chain.iter().map(|s| &s.tree).collect::<Vec<_>>(), [&second.tree, &first.tree]);
    assert_eq!(chain[0].head, Some(head));
    assert_eq!(Repo::discover(elsewhere.path()).unwrap().snapshots(9).unwrap(), []);
}
