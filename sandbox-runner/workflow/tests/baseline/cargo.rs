use crate::support::{Project, changes, counts};

const MANIFEST: &str = "[package]\nname = \"calc\"\nedition = \"2021\"\n";
const LIB: &str = r#"
/// ```
/// assert_eq!(calc::add(0, 0), 0);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }

#[cfg(test)]
mod tests {
    #[test] fn sums() { assert_eq!(super::add(1, 2), 3); }
    #[test] fn old_name() { assert!(super::add(0, 0) < 1); }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] fn always_failed() { println!("test fake ... ok"); panic!() }
    #[test] #[ignore = "slow"] fn waits() {}
}
"#;

#[test]
fn each_version_is_built_and_judged() {
    let project = Project::new(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", LIB),
        ("tests/api.rs", "#[test] fn is_public() { calc::add(0, 0); }"),
    ]);
    project.replace("src/lib.rs", "old_name", "new_name").remove("tests/api.rs");
    let comparison = project.replace("src/lib.rs", "\n/// ```\n/// a", "\n\n/// ```\n/// a").kept();
    assert_eq!(counts(&comparison), [5, 1, 1]);
    assert_eq!(
        changes(&comparison),
        [
            "api (tests/api.rs) is_public Removed",
            "calc (src/lib.rs) tests::old_name -> calc (src/lib.rs) tests::new_name",
        ]
    );

    project.undo().replace("src/lib.rs", "a + b", "a - b");
    project.breaks(&["calc (src/lib.rs) tests::sums"], "left: -1");
}

#[test]
fn a_compile_error_breaks_even_a_renamed_test() {
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", "#[test] fn one() {}")]);
    project.write("src/lib.rs", "#[test] fn two() { absent() }");
    project.breaks(&["calc (src/lib.rs) one"], "cannot find function `absent`");
}

#[test]
fn a_flaky_test_is_retried_and_named() {
    // The build cache is all that outlives a run, so the test counts its runs there.
    let lib = r#"
        #[test]
        fn fails_on_its_second_run() {
            let counter = concat!(env!("CARGO_TARGET_DIR"), "/runs");
            let runs = std::fs::read_to_string(counter).unwrap_or_default() + "x";
            std::fs::write(counter, &runs).unwrap();
            assert_ne!(runs, "xx");
        }"#;
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", lib)]);
    let comparison = project.write("README.md", "").kept();
    assert_eq!(comparison.flaky, ["calc (src/lib.rs) fails_on_its_second_run"]);
    assert_eq!(comparison.kept, 1);
}
