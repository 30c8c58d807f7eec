use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::{Project, changes, counts};

const TESTS: &str = r#"
describe("add", () => {
  it("sums", () => assert.equal(add(1, 2), 3));
  it("has a zero", () => assert.equal(add(0, 0), 0));
  it("is named badly", () => assert.deepEqual([add(0, 0)], [0]));
  it("is not needed", () => assert.ok(typeof add === "function"));
  it("always failed", () => assert.fail());
  it.skip("waits", () => {});
});
"#;
const FILE: &str = "test/add.test.js";

fn name(title: &str) -> String {
    format!("{FILE} > add > {title}")
}

fn project(manifest: &str, export: &str, imports: &str) -> Project {
    let code = format!("const add = (a, b) => a + b;\n{export}\n");
    let tests = format!("{imports}{TESTS}");
    Project::new(&[
        ("package.json", manifest),
        ("add.js", &code),
        (FILE, &tests),
        ("vitest.config.js", "export default { test: { globals: true } };"),
    ])
}

fn common_js(manifest: &str, imports: &str) -> Project {
    let own = "const assert = require('node:assert'); const { add } = require('../add');";
    project(manifest, "module.exports = { add };", &format!("{imports}{own}"))
}

fn install_runners(project: &Project) {
    let runners = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/baseline/runners");
    assert!(runners.join("node_modules").exists(), "run `npm ci` in {}", runners.display());
    symlink(runners.join("node_modules"), project.path("node_modules")).unwrap();
}

/// What must hold under every runner.
fn check(project: &Project) {
    project.replace(FILE, "is named badly", "returns a number");
    project.replace(FILE, r#"it("is not needed""#, "//").replace(FILE, "(1, 2), 3", "(2, 2), 4");
    let comparison = project.kept();
    assert_eq!(counts(&comparison), [4, 1, 1]);
    assert_eq!(
        changes(&comparison),
        [
            format!("{} -> {}", name("is named badly"), name("returns a number")),
            format!("{} Removed", name("is not needed")),
            format!("{} Rewritten", name("sums")),
        ]
    );
    project.undo().replace("add.js", "a + b", "a - b").breaks(&[&name("sums")], "-1");
    project.undo().replace("add.js", "const add", "throw new Error('no database'); const add");
    let all = ["sums", "has a zero", "is named badly", "is not needed"].map(name);
    project.breaks(&all.each_ref().map(String::as_str), "no database");
}

#[test]
fn node_test() {
    let manifest = r#"{"scripts": {"test": "node --test --test-reporter=dot test/*.js"}}"#;
    check(&common_js(manifest, "const { describe, it } = require('node:test');"));
}

#[test]
fn mocha_behind_other_scripts() {
    let manifest = r#"{"scripts": {
        "pretest": "echo 1 > built.js",
        "test": "npm run lint && npm run unit -- --bail && echo done",
        "lint": "false",
        "unit": "mocha --reporter spec 'test/*.js'"
    }}"#;
    let project = common_js(manifest, "require('../built');");
    install_runners(&project);
    check(&project);
}

#[test]
fn jest() {
    let project = common_js(r#"{"scripts": {"test": "NODE_ENV=test jest"}}"#, "");
    install_runners(&project);
    check(&project);
}

#[test]
fn vitest() {
    let manifest = "\u{feff}{\"type\": \"module\",\r\n\"scripts\": {\"test\": \"vitest\"}}";
    let imports = "import assert from 'node:assert'; import { add } from '../add';";
    let project = project(manifest, "export { add };", imports);
    install_runners(&project);
    check(&project);
}

#[test]
fn focusing_on_one_test_breaks_the_others() {
    let project = common_js(r#"{"scripts": {"test": "mocha"}}"#, "");
    install_runners(&project);
    project.replace(FILE, r#"it("sums""#, r#"it.only("sums""#);
    let others = ["has a zero", "is named badly", "is not needed"].map(name);
    project.breaks(&others.each_ref().map(String::as_str), "");
}

#[test]
fn a_script_with_no_known_runner_is_not_run() {
    for script in ["echo no tests && exit 1", "npm test", "ava"] {
        let project = common_js(&format!(r#"{{"scripts": {{"test": "{script}"}}}}"#), "");
        project.is_not_run("Name a test command");
    }
}
