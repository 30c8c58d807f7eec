//! What the host itself sees to be wrong with a page.

use std::sync::LazyLock;

use reflex_agent::one_line;
use reflex_schema::SymptomKind;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

const SUMMARY_CHARS: usize = 300;
const DETAIL_BYTES: usize = 2000;

/// A word with a digit in it: an id, a time, a port, a line or a bundler's hash.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\w*[0-9]\w*")
        .expect("it is valid")
});

/// Those of them that are names: an API's version, a heading's tag, a protocol.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(?:v\d{1,2}(?:(?:alpha|beta)\d?)?|h[1-6]|(?:oauth|ipv|http)\d|2fa|s3)$")
        .expect("it is valid")
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub kind: SymptomKind,
    /// The same for the same fault, in another run or after other steps.
    pub key: String,
    pub summary: String,
    pub detail: String,
}

impl Symptom {
    /// `class` counts as it is, and `instance` without what varies from run to run.
    pub fn new(kind: SymptomKind, (class, instance): (&str, &str), summary: &str) -> Self {
        let mask =
            |word: &Captures| if NAME.is_match(&word[0]) { &word[0] } else { "#" }.to_owned();
        let instance = one_line(&VARIABLE.replace_all(instance, mask), SUMMARY_CHARS);
        let key = format!("{} {class} {instance}", kind.id());
        Self { kind, key, summary: one_line(summary, SUMMARY_CHARS), detail: String::new() }
    }

    /// Whether it is a request that was answered with a 4xx. Its class is a method and a status.
    pub fn is_refusal(&self) -> bool {
        self.kind == SymptomKind::Request
            && self.key.split(' ').nth(2).is_some_and(|status| status.starts_with('4'))
    }

    pub fn with_detail(self, detail: &str) -> Self {
        Self {
            detail: detail[..detail.floor_char_boundary(DETAIL_BYTES)].trim().to_owned(),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_ignores_ids_and_nothing_else() {
        let key = |class, path| Symptom::new(SymptomKind::Request, (class, path), "").key;
        let order = key("500", "/orders/17");
        assert_eq!(order, key("500", "/orders/0b9f3c52-aaaa-4d1e-beef-5f6a7b8c9d0e"));
        assert_ne!(order, key("404", "/orders/17"));
        assert_ne!(order, key("500", "/refunds/17"));
    }
}
