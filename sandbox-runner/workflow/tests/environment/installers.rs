//! The other package managers, for real, against the mirror. Only suite `sandbox` has them all.

#[allow(dead_code, reason = "the monorepo's tests use the rest")]
mod mirror;
#[path = "../baseline/support.rs"]
mod support;

use std::fs;

use reflex_sandbox::Task;
use reflex_workflow::config::Config;
use reflex_workflow::environment::Environment;

use mirror::Mirror;
use support::Project;

const PACKAGE: [(&str, &str); 2] = [
    (
        "package.json",
        r#"{ "scripts": { "test": "node --test" }, "dependencies": { "greeting": "1.0.0" } }"#,
    ),
    ("app.test.js", "require('node:test')('word', () => { require('greeting').word.length })"),
];
const JAVA_TEST: (&str, &str) = (
    "src/test/java/SumTest.java",
    "public class SumTest { @org.junit.Test public void adds() { org.junit.Assert.assertEquals(2, 1 + 1); } }",
);

/// Has `lock` write `lockfile`, and checks that the detected `step` is enough for the tests.
fn installs(files: &[(&str, &str)], lock: &str, lockfile: &str, step: &str) {
    let mirror = Mirror::start();
    let mut project = Project::on_a_runner(files, &mirror);
    // Only set-up reaches the mirror, so the lockfile comes out of one.
    let config =
        format!("[[setup]]\ncommand = '{lock} && mkdir out && cp {lockfile} out'\nkeep = ['out']");
    let config = Config::parse(&config).unwrap();
    let environment = Environment::new(mirror.settings(), &project.repo, None, &config).unwrap();
    let read = Task::shell(&format!("cat out/{lockfile}"));
    let locked = environment.run(Some(&project.before), &read, &|_| {}).unwrap().0.output;
    project.before = project.write(lockfile, &locked).repo.working_tree().unwrap();
    project.commit_before();

    assert_eq!(project.write("README.md", "").kept().kept, 1);
    assert_eq!(project.said()[1..], [format!("Setting up: {step}")]);
}

#[test]
fn uv() {
    let files = [
        (
            "pyproject.toml",
            "[project]\nname = 'app'\nversion = '1'\ndependencies = ['greeting==1.0']",
        ),
        ("test_app.py", "import greeting\ndef test_word(): assert greeting.WORD == 'hello'"),
    ];
    installs(&files, "uv lock", "uv.lock", "uv sync");
}

#[test]
fn yarn_classic() {
    installs(&PACKAGE, "yarn install", "yarn.lock", "yarn install --frozen-lockfile");
}

/// As projects pin it: a release in the repository, which any `yarn` hands over to.
#[test]
fn yarn_modern() {
    let release = fs::read_to_string(which::which("yarn-modern").unwrap()).unwrap();
    let pinned =
        [(".yarnrc.yml", "yarnPath: yarn.cjs\nenableTelemetry: false"), ("yarn.cjs", &release)];
    let files = [PACKAGE, pinned].concat();
    installs(&files, "yarn install --no-immutable", "yarn.lock", "yarn install --frozen-lockfile");
}

#[test]
fn pnpm() {
    installs(
        &PACKAGE,
        "pnpm install --lockfile-only",
        "pnpm-lock.yaml",
        "pnpm install --frozen-lockfile",
    );
}

#[test]
fn cargo() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\ngreeting = '1'"),
        ("src/lib.rs", "#[test] fn word() { assert_eq!(greeting::WORD, \"hello\") }"),
    ];
    installs(&files, "cargo generate-lockfile", "Cargo.lock", "cargo fetch");
}

#[test]
fn go() {
    let test = "package app\nimport (\"testing\"; \"example.test/greeting\")\n\
        func TestWord(t *testing.T) { t.Log(greeting.Word) }";
    let files = [
        ("go.mod", "module app\ngo 1.21\nrequire example.test/greeting v1.0.0\n"),
        ("app_test.go", test),
    ];
    installs(&files, "go mod tidy", "go.sum", "go mod download");
}

/// Debian's packages of Maven's plugins serve as the mirror.
#[test]
fn maven() {
    const REPOSITORY: &str = "/usr/share/maven-repo";
    let plugin = |name: &str| {
        let versions =
            fs::read_dir(format!("{REPOSITORY}/org/apache/maven/plugins/{name}")).unwrap();
        let versions = versions.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let numbers = |version: &String| {
            Vec::from_iter(version.split('.').map(|part| part.parse::<u32>().ok()))
        };
        format!(
            "<plugin><artifactId>{name}</artifactId><version>{}</version></plugin>",
            versions.max_by_key(numbers).unwrap()
        )
    };
    let plugins = ["maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"]
        .map(plugin)
        .concat();
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion>
        <groupId>test</groupId><artifactId>app</artifactId><version>1</version>
        <properties><maven.compiler.release>11</maven.compiler.release></properties>
        <dependencies><dependency>
          <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
        </dependency></dependencies>
        <build><plugins>{plugins}</plugins></build></project>"
    );
    let (path, test) = JAVA_TEST;
    let mirror = Mirror::start();
    let mut project = Project::on_a_runner(&[("pom.xml", &pom), (path, test)], &mirror);
    let mirrors = format!(
        "<mirror><id>own</id><mirrorOf>*</mirrorOf><url>file://{REPOSITORY}</url></mirror>"
    );
    project.settings.home.insert(
        ".m2/settings.xml".into(),
        format!("<settings><mirrors>{mirrors}</mirrors></settings>"),
    );
    assert_eq!(project.write("README.md", "").kept().kept, 1);
    assert_eq!(project.said()[1..], ["Setting up: mvn test"]);
    project.replace(path, "1 + 1", "1 + 2").breaks(&["SumTest::adds"], "expected:<2>");
}

/// JUnit comes over HTTP, so the tests pass only if the set-up's downloads are kept.
#[test]
fn gradle() {
    let mirror = Mirror::start();
    let build = format!(
        "plugins {{ id 'java' }}
        repositories {{ maven {{ url = '{}/maven'; allowInsecureProtocol = true }} }}
        dependencies {{ testImplementation 'junit:junit:4.x' }}",
        mirror.plain_origin()
    );
    let project = Project::on_a_runner(&[("build.gradle", &build), JAVA_TEST], &mirror);
    assert_eq!(project.write("README.md", "").kept().kept, 1);
    assert_eq!(project.said()[1..], ["Setting up: gradle test"]);
    project.replace(JAVA_TEST.0, "1 + 1", "1 + 2").breaks(&["SumTest::adds"], "expected:<2>");
}
