//! What is kept of a prompt. It may become a rule's rationale, and so be committed.

use std::sync::LazyLock;

use reflex_sandbox::Secrets;
use regex::{Captures, Regex};

const MAX_CHARS: usize = 400;
/// Secrets are looked for before the cut, which could leave a part of one that looks harmless.
const SEARCHED_CHARS: usize = 8 * MAX_CHARS;
const MASK: &str = "[redacted]";

/// How the makers of common services start their keys.
const KEY_STARTS: [&str; 16] = [
    "sk-",
    "sk_",
    "rk_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xox",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
    "hf_",
];

/// A value that the text before it announces as a secret.
static ANNOUNCED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i-u:token|secret|passw(?:or)?d|passphrase|pwd|(?:api|access|private)[ _-]?key)";
    let assigned = format!(r#"{name}(?-u:\w)*["']?(?: ?[:=] ?| is | )|(?-u:\b)(?:Bearer|Basic) "#);
    let pattern = format!(r#"({assigned})("[^"]+"|'[^']+'|[^ ]+)"#);
    Regex::new(&pattern).expect("the pattern is fixed")
});
static IN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(://[^ /:@]*:)[^ /]+@").expect("the pattern is fixed"));
static LONG_RUN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Za-z0-9_+/-]{16,}=*").expect("the pattern is fixed"));

/// The first paragraph, which says what is wanted. Logs and keys are pasted below it.
pub(super) fn opening(prompt: &str, known: &Secrets) -> Option<String> {
    let is_pasted = |line: &str| line.is_empty() || line.starts_with("```");
    let paragraph = prompt.trim_start().lines().map(str::trim).take_while(|line| !is_pasted(line));
    let words =
        paragraph.flat_map(str::split_whitespace).flat_map(|word| word.chars().chain([' ']));
    let text: String = words.take(SEARCHED_CHARS).collect();
    let text = text.split("-----BEGIN").next().unwrap_or_default().trim_end();
    let text = without_likely_secrets(&known.redact(text));
    match text.char_indices().nth(MAX_CHARS) {
        Some((cut, _)) => Some(format!("{}…", &text[..cut])),
        None => (!text.is_empty()).then_some(text),
    }
}

fn without_likely_secrets(text: &str) -> String {
    let text = IN_ADDRESS.replace_all(text, format!("${{1}}{MASK}@"));
    let text = LONG_RUN.replace_all(&text, |run: &Captures| {
        if looks_like_a_key(&run[0]) { MASK } else { &run[0] }.to_owned()
    });
    let announced = |found: &Captures| {
        let (lead, value) = (&found[1], &found[2]);
        let is_code = value.contains(['(', '[']) || value.starts_with('$');
        // In "the token is checked twice", the next word is no value.
        let is_value =
            lead.trim_end().ends_with([':', '=']) || value.contains(|c: char| c.is_ascii_digit());
        let is_secret = value.starts_with(['"', '\'']) || (is_value && !is_code);
        format!("{lead}{}", if is_secret { MASK } else { value })
    };
    ANNOUNCED.replace_all(&text, announced).into_owned()
}

/// A name holds a number or two, and a random text changes between letters and digits often.
fn looks_like_a_key(run: &str) -> bool {
    let numbers = run.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    let longest_part = run.split(['_', '-', '/']).map(str::len).max().unwrap_or_default();
    KEY_STARTS.iter().any(|start| run.starts_with(start))
        || matches!((numbers.count(), longest_part), (3.., 8..) | (1.., 28..))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(prompt: &str) -> String {
        opening(prompt, &Secrets::new(["correcthorse"])).unwrap()
    }

    #[test]
    fn secrets_are_masked() {
        for (secret, prompt) in [
            ("correcthorse", "Never hard-code @ again"),
            ("sk-example-abcdefghijklmnop", "Use the vault, not \"@\"."),
            ("0f9e8d7c-6b5a-4f3e-9d2c-1b0a9f8e7d6c", "Read @ from the settings"),
            ("hunter", "Not DB_PASSWORD=@ in code"),
            ("hunter2", "The password is @ so load it"),
            ("'open sesame'", "Not api_key = @ there"),
            ("p4ss", "Send Bearer @ once"),
        ] {
            assert_eq!(kept(&prompt.replace('@', secret)), prompt.replace('@', MASK));
        }
        assert_eq!(kept("Not postgres://shop:p@ss@db/x"), "Not postgres://shop:[redacted]@db/x");
        assert_eq!(kept("Load it\n-----BEGIN PRIVATE KEY-----\nabc"), "Load it");
    }

    #[test]
    fn the_cut_leaves_no_part_of_a_secret() {
        let words = kept(&format!("{}correcthorse and more", "a ".repeat(MAX_CHARS / 2 - 4)));
        assert!(words.ends_with("a [redacte…"), "{words}");
    }

    #[test]
    fn names_paths_and_sentences_stay() {
        for prompt in [
            "The token is checked by verify_sha256_signature_v2, so never log the password again",
            "Use token = vault.read(name) in src/api/v2/s3/oauth2_client.py",
            "Nimm dafür Base64UrlSafeEncoder",
        ] {
            assert_eq!(kept(prompt), prompt);
        }
    }
}
