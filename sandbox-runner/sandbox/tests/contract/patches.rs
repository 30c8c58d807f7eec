//! What comes out of a session.

use std::fs;
use std::path::Path;

use reflex_git::{Git, Repo};
use reflex_sandbox::Patch;

use crate::support::{Project, Shell, assert_has, sandbox};

const LONG: &str = "one\ntwo\nthree\nfour\nfive\n";

fn summary(project: &Project, patch: &Patch) -> Vec<String> {
    let diff = project.repo.git("diff-tree").args(["-r", "-M", "-z", "--name-status"]);
    diff.args([patch.base.as_str(), patch.tree.as_str()]).fields().unwrap()
}

#[test]
fn every_kind_of_change_comes_out_and_applies() {
    let project = Project::new(&[
        (".gitignore", "build/\n*.log\n"),
        ("build/tracked", "1"),
        ("becomes-folder", "f"),
        ("becomes-file/inner", "i"),
        ("deleted", "d"),
        ("edited", "same size"),
        ("mode", "m"),
        ("old name", LONG),
        ("touched", "t"),
    ]);
    let session = project.start(&sandbox(""));
    assert_eq!(session.patches().unwrap()[0].tree, project.tree);
    session.ok(
        r"set -e; cp -p edited /tmp/times; printf 'SAME SIZE' >edited; touch -r /tmp/times edited
        touch touched; rm deleted; chmod +x mode; mv 'old name' 'né w'; printf '\0\377\1' >binary
        rm -r becomes-*; mkdir becomes-folder; echo a >becomes-folder/inner; echo b >becomes-file
        echo 2 >build/tracked; touch build/output ignored.log; ln -s ../mode becomes-folder/link
        mkdir sub; printf '!kept.log\n/local\n' >sub/.gitignore; touch sub/kept.log sub/other.log sub/local",
    );
    let patch = &session.patches().unwrap()[0];
    assert_eq!(
        summary(&project, patch).join(" "),
        "A becomes-file D becomes-file/inner D becomes-folder A becomes-folder/inner \
         A becomes-folder/link A binary M build/tracked D deleted M edited M mode \
         R100 old name né w A sub/.gitignore A sub/kept.log"
    );
    assert!(patch.left_out.is_empty(), "{:?}", patch.left_out);

    let copy = project.dir.path().join("copy");
    Git::new(project.dir.path(), "init").arg("copy").bytes().unwrap();
    project.repo.export(&project.tree, &copy).unwrap();
    Git::new(&copy, "add").args(["--all", "--force"]).bytes().unwrap();
    Git::new(&copy, "apply").arg("--index").input(patch.diff().unwrap()).bytes().unwrap();
    assert_eq!(Repo::discover(&copy).unwrap().working_tree().unwrap(), patch.tree);
    assert_eq!(fs::read(copy.join("binary")).unwrap(), b"\0\xff\x01");
}

#[test]
fn folders_that_trade_places_are_noticed() {
    let project = Project::new(&[("a/file", "first"), ("b/file", "other")]);
    let session = project.start(&sandbox(""));
    session.ok("mv a c && mv b a && mv c b");
    assert_eq!(summary(&project, &session.patches().unwrap()[0]), ["M", "a/file", "M", "b/file"]);
}

#[test]
fn line_endings_follow_the_repository_s_attributes() {
    let project = Project::new(&[(".gitattributes", "*.bat text eol=crlf\n"), ("run.bat", "a\n")]);
    let session = project.start(&sandbox(""));
    assert_eq!(session.ok(r"printf 'b\r\n' >>run.bat; cat run.bat"), "a\r\nb\r\n");
    let tree = &session.patches().unwrap()[0].tree;
    assert_eq!(project.repo.read_file(tree, "run.bat").unwrap().unwrap(), b"a\nb\n");
}

#[test]
fn nothing_that_the_task_wrote_is_run_or_followed() {
    let project = Project::new(&[("docs/page", "p"), ("file", "f")]);
    let (private, ran) = (project.dir.path().join("private"), project.dir.path().join("ran"));
    fs::create_dir(&private).unwrap();
    fs::write(private.join("page"), "file-canary").unwrap();
    let filter = format!("touch {ran:?}; cat");
    project.repo.git("config").args(["filter.mark.clean", &filter]).bytes().unwrap();

    let session = project.start(&sandbox(""));
    session.ok(&format!(
        r#"set -e; mkdir -p .git/hooks sub/.GiT. ; touch sub/.GiT./config
        printf '[core]\nfsmonitor = touch {}\n' >.git/config; echo '* filter=mark' >.gitattributes
        echo edited >file; rm -r docs; ln -s {private:?} docs; ln -s ../../private/page sub/up
        ln -s .. sub/top; ln -s top/.. sub/chain; ln -s .git/config settings; ln -s {private:?}/page .gitignore"#,
        ran.display()
    ));
    let patch = &session.patches().unwrap()[0];
    assert_eq!(summary(&project, patch).join(" "), "A .gitattributes D docs/page M file A sub/top");
    let left_out: Vec<_> = patch.left_out.iter().map(|(path, _)| path.as_path()).collect();
    assert_eq!(
        left_out,
        [".git", ".gitignore", "docs", "settings", "sub/.GiT.", "sub/chain", "sub/up"]
            .map(Path::new)
    );
    assert!(!ran.exists() && !String::from_utf8(patch.diff().unwrap()).unwrap().contains("canary"));

    // The control: the same filter runs when the base itself asks for it.
    let trusting = Project::new(&[(".gitattributes", "* filter=mark")]);
    trusting.repo.git("config").args(["filter.mark.clean", &filter]).bytes().unwrap();
    let session = trusting.start(&sandbox(""));
    session.ok("echo new >file");
    session.patches().unwrap();
    assert!(ran.exists());
}

#[test]
fn a_patch_cannot_choose_filters_for_the_next_sandbox() {
    let project = Project::new(&[(".gitattributes", "* filter=upper"), ("file", "text")]);
    project.repo.git("config").args(["filter.upper.smudge", "tr a-z A-Z"]).bytes().unwrap();
    project.repo.git("config").args(["filter.upper.required", "true"]).bytes().unwrap();
    assert_eq!(project.start(&sandbox("")).ok("cat file"), "text");
    let commit = project.repo.commit_tree(&project.tree, None, "Trusted").unwrap();
    project.repo.git("update-ref").args(["HEAD", commit.as_str()]).bytes().unwrap();
    assert_eq!(project.start(&sandbox("")).ok("cat file"), "TEXT");
}

#[test]
fn a_file_that_adds_a_known_secret_stays_out() {
    let secret = "secret-canary";
    let project = Project::new(&[("had", secret), ("edited", "clean")]);
    let script = format!(
        "echo more >>had; echo {secret} >>edited; echo {secret} | base64 >encoded; touch {secret}
        ln -s {secret} link; echo '#{secret}' >.gitattributes
        {{ head -c 1048570 /dev/zero; echo {secret}; }} >large"
    );
    let patch = |sandbox| {
        let session = project.start(&sandbox);
        session.ok(&script);
        session.patches().unwrap().remove(0)
    };
    let guarded = patch(sandbox(&format!("[env]\nCANARY_TOKEN = '{secret}'")));
    assert_eq!(summary(&project, &guarded), ["M", "had"]);
    let left_out: Vec<_> = guarded.left_out.iter().map(|(path, _)| path.as_path()).collect();
    let expected = [".gitattributes", "[redacted]", "edited", "encoded", "large", "link"];
    assert_eq!(left_out, expected.map(Path::new));
    assert!(patch(sandbox("")).left_out.is_empty());
}

#[test]
fn too_much_is_an_error_and_the_work_stays() {
    let project = Project::new(&[]);
    let session = project.start(&sandbox(""));
    session.ok("echo work >file; truncate -s 2G huge");
    assert_has(&session.patches().unwrap_err().to_string(), "pass 1 GiB");
    session.ok("rm huge; mkdir -p $(yes a | head -n 200 | tr '\\n' /)");
    assert_has(&session.patches().unwrap_err().to_string(), "128 folders deep");
    session.ok("echo a >.gitignore");
    assert_eq!(summary(&project, &session.patches().unwrap()[0]), ["A", ".gitignore", "A", "file"]);
}
