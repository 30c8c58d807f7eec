//! Embeds `migrations/` as lists of statements, since Spin runs one statement at a time.

use std::path::PathBuf;
use std::{env, fs, io};

const FOLDER: &str = "../../migrations";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let paths = fs::read_dir(FOLDER)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    paths.sort();
    let mut migrations = String::new();
    for path in paths {
        migrations += &format!("&{:?},", statements(&fs::read_to_string(path)?));
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("migrations.rs"), format!("&[{migrations}]"))
}

/// SQLite's own rule: a semicolon ends a statement, but only `; END;` ends a trigger.
fn statements(script: &str) -> Vec<&str> {
    let (mut statements, mut tokens) = (Vec::new(), Vec::new());
    let (mut start, mut end) = (0, 0);
    while let Some(token) = first_token(&script[end..]) {
        end += token.len();
        if token.trim().is_empty() || token.starts_with("--") || token.starts_with("/*") {
            continue;
        }
        tokens.push(token.to_uppercase());
        let is_trigger = tokens.starts_with(&["CREATE", "TRIGGER"].map(String::from));
        if token == ";" && (!is_trigger || tokens.ends_with(&[";", "END", ";"].map(String::from))) {
            statements.push(&script[start..end]);
            start = end;
            tokens.clear();
        }
    }
    assert!(tokens.is_empty(), "a migration must end with a semicolon: {}", &script[start..]);
    statements
}

/// A comment, a quotation, a word, or else one character.
fn first_token(text: &str) -> Option<&str> {
    let pairs = [("--", "\n"), ("/*", "*/"), ("'", "'"), ("\"", "\""), ("`", "`"), ("[", "]")];
    for (open, close) in pairs {
        if let Some(rest) = text.strip_prefix(open) {
            let after = rest.split_once(close).map_or("", |(_, after)| after);
            return Some(&text[..text.len() - after.len()]);
        }
    }
    let word = text.split(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    Some(&text[..word.len().max(text.chars().next()?.len_utf8())])
}
