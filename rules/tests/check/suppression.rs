//! `reflex-ignore` comments.

use serde_json::json;

use crate::{checker, forbidding, lines};

#[test]
fn a_comment_covers_its_own_line_or_the_next() {
    let checker = checker(forbidding("python", "print($A)"));
    for (code, standing) in [
        ("print(1)  # reflex-ignore r: output\nprint(2)\n", &[2][..]),
        ("# reflex-ignore r: output\nprint(\n1)\nprint(2)\n", &[4]),
        ("# reflex-ignore other, r: output\r\nprint(1)\r\n", &[]),
        ("# reflex-ignore r: one\n# reflex-ignore other: two\nprint(1)\n", &[]),
        ("print(1)  # noqa: T201  # reflex-ignore r: sortie écran\n", &[]),
        ("# reflex-ignore r: output\n\nprint(1)\n", &[3]),
        ("print(1)  # reflex-ignore r\n", &[1]),
        ("print(1)  # reflex-ignore r: ...\n", &[1]),
        ("print(1)  # reflex-ignore r-2: another rule\n", &[1]),
        ("print('# reflex-ignore r: in a string')\n", &[1]),
    ] {
        assert_eq!(lines(&checker, "a.py", code), standing, "{code}");
    }
}

#[test]
fn each_style_of_comment_serves() {
    let checker = checker(json!({ "kind": "forbidden_text", "regex": "BAD" }));
    for (path, opener, closer) in [
        ("a.rs", "//", ""),
        ("a.go", "/*", "*/"),
        ("a.tsx", "{/*", "*/}"),
        ("a.md", "<!--", "-->"),
        ("a.sql", "--", ""),
        ("a.yml", "#", ""),
        ("Dockerfile", "#", ""),
    ] {
        let text = |reason| format!("{opener} reflex-ignore r:{reason} {closer}\nBAD\n");
        assert!(lines(&checker, path, &text(" it is quoted")).is_empty(), "{path}");
        assert_eq!(lines(&checker, path, &text("")), [2], "{path}");
    }
}

#[test]
fn a_comment_anywhere_excuses_a_missing_thing() {
    let checker = checker(json!({ "kind": "required_text", "regex": "Copyright" }));
    assert!(lines(&checker, "a.py", "x = 1\n\n# reflex-ignore r: generated\n").is_empty());
}
