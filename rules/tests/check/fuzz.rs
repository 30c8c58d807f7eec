//! The readers that this crate has of its own, on generated text.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reflex_rules::memory::Memory;
use reflex_rules::{Checker, parse_rule, rule_yaml};

use crate::{checker, forbidding, lines, rule};

#[rustfmt::skip]
const CODE: &[&str] = &[
    "f(1)", "f(", "\n", "\n", "\n  ", " ", "\t", "é", "{", "}", "(", ")", "[", "]", "\"", "'", "`",
    "\"\"\"", "${", "f\"{", "r#\"", "\\", "/", "//", "/*", "*/", "#", "<a>", "</a>", "<", ":", ";",
    "def g():", "function g() {", "=>", "// reflex-ignore r: why", "# reflex-ignore",
];
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "a", "é", " ", "\n", "\n", "\r\n", "\r", "\t", "#", ": ", "- ", "|", ">", "'", "\"", "\\", "```",
    "null", "1", "---", "\u{feff}", "\u{85}", "\u{2028}", "<!-- reflex:begin -->",
    "<!-- reflex:end -->", "\n<!-- reflex:begin -->\nStale\n<!-- reflex:end -->\n",
];

static CHECKERS: LazyLock<[(&str, Checker); 5]> = LazyLock::new(|| {
    [
        ("a.py", "python"),
        ("a.js", "javascript"),
        ("a.tsx", "typescript"),
        ("a.rs", "rust"),
        ("a.java", "java"),
    ]
    .map(|(path, language)| (path, checker(forbidding(language, "f($A)"))))
});

fn text(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn broken_code_is_checked_alike_however_it_is_saved(code in text(CODE, 30)) {
        let from_windows = format!("\u{feff}{}", code.replace('\n', "\r\n"));
        for (path, checker) in &*CHECKERS {
            let found = lines(checker, path, &code);
            prop_assert!(found.iter().all(|&line| (1..=code.lines().count()).contains(&(line as usize))));
            prop_assert_eq!(lines(checker, path, &from_windows), found);
        }
    }

    #[test]
    fn a_rule_that_is_read_is_written_back_whole(rationale in text(PROSE, 10), code in text(PROSE, 10)) {
        let written = serde_json::json!({
            "version": 1, "id": "r", "statement": "R.", "rationale": rationale,
            "examples": { "bad": [{ "path": "a.py", "code": code }] },
        });
        if let Ok(rule) = parse_rule(&written.to_string()) {
            prop_assert_eq!(parse_rule(&rule_yaml(&rule)).ok(), Some(rule));
        }
    }

    #[test]
    fn agents_md_keeps_what_people_wrote_and_settles(ours in text(PROSE, 12), why in text(PROSE, 6)) {
        let root = tempfile::tempdir().unwrap();
        let (root, mut rule) = (root.path(), rule(forbidding("python", "f($A)")));
        rule.statement = format!("Never {}", reflex_schema::one_line(&why)).trim().to_owned();
        reflex_git::Git::new(root, "init").arg("--template=").bytes().unwrap();
        fs::create_dir_all(root.join(".reflex/rules")).unwrap();
        fs::write(root.join(".reflex/rules/r.yml"), rule_yaml(&rule)).unwrap();
        fs::write(root.join("AGENTS.md"), &ours).unwrap();

        let plan = || Memory::in_work_tree(root)?.plan_sync();
        match plan() {
            Ok(plan) => plan.write(root).unwrap(),
            Err(error) => {
                prop_assert!(error.to_string().contains("needs one"), "{error}");
                return Ok(());
            }
        }
        let now = fs::read_to_string(root.join("AGENTS.md")).unwrap();
        prop_assert!(now.starts_with(ours.split("<!--").next().unwrap().trim_end()));
        prop_assert!(now.contains("Never") && !now.contains("\nStale\n"));
        prop_assert!(plan().unwrap().edits().is_empty());
    }
}
