//! Keeping known secrets out of whatever is stored, streamed or shown to a model.

use std::sync::Arc;
use std::{env, fmt, io};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const MASK: &[u8] = b"[redacted]";
/// Anything shorter would also match ordinary text.
const MIN_BYTES: usize = 8;
const SECRET_WORDS: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "KEY", "APIKEY", "PAT"];
const URL_ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone)]
pub struct Secrets {
    forms: Arc<[Vec<u8>]>,
    finder: AhoCorasick,
}

impl Secrets {
    /// The values of this process's variables that are named like secrets or hold a URL's password.
    pub fn from_environment() -> Self {
        let variables = env::vars_os();
        let variables =
            variables.filter_map(|(n, v)| n.into_string().ok().zip(v.into_string().ok()));
        Self::new(variables.filter_map(|(name, value)| secret_in(&name, value)))
    }

    pub fn new(values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::of_forms(values.into_iter().flat_map(|value| forms(value.as_ref())).collect())
    }

    /// These and one more, such as a token that was issued for a session.
    pub fn and(&self, value: &str) -> Self {
        Self::of_forms([self.forms.to_vec(), forms(value)].concat())
    }

    pub fn redact(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.redact_bytes(text.as_bytes())).into_owned()
    }

    pub fn redact_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        self.settle(bytes, bytes.len()).0
    }

    /// How often a secret occurs in `content`, in bounded memory.
    pub(crate) fn count_in(&self, content: impl io::Read) -> io::Result<usize> {
        let (mut content, mut held, mut count) = (content, Vec::new(), 0);
        while !self.forms.is_empty() {
            let is_last = io::copy(&mut io::Read::take(&mut content, 1 << 20), &mut held)? == 0;
            let end = if is_last { held.len() } else { self.unfinished_at(&held) };
            let found = self.finder.find_iter(&held).take_while(|found| found.start() < end);
            let done = found.inspect(|_| count += 1).fold(end, |done, found| done.max(found.end()));
            held.drain(..done);
            if is_last {
                break;
            }
        }
        Ok(count)
    }

    pub(crate) fn redactor(&self) -> Redactor {
        Redactor { secrets: self.clone(), held: Vec::new() }
    }

    fn of_forms(mut forms: Vec<Vec<u8>>) -> Self {
        forms.sort();
        forms.dedup();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&forms);
        Self { finder: finder.expect("secrets are small"), forms: forms.into() }
    }

    /// Redacts `bytes` up to `end`, or to the end of a secret that starts before it. Returns the
    /// result and how many bytes it stands for.
    fn settle(&self, bytes: &[u8], end: usize) -> (Vec<u8>, usize) {
        let (mut clean, mut done) = (Vec::with_capacity(end), 0);
        if !self.forms.is_empty() {
            for found in self.finder.find_iter(bytes).take_while(|found| found.start() < end) {
                clean.extend_from_slice(&bytes[done..found.start()]);
                clean.extend_from_slice(MASK);
                done = found.end();
            }
        }
        clean.extend_from_slice(&bytes[done..end.max(done)]);
        (clean, end.max(done))
    }

    /// Where the end of `bytes` starts to look like the beginning of a secret.
    fn unfinished_at(&self, bytes: &[u8]) -> usize {
        let start = |form: &Vec<u8>| {
            let mut starts = bytes.len().saturating_sub(form.len() - 1)..bytes.len();
            starts.find(|&at| bytes[at] == form[0] && form.starts_with(&bytes[at..]))
        };
        self.forms.iter().filter_map(start).min().unwrap_or(bytes.len())
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets")
    }
}

/// Redacts a stream, wherever its chunks happen to be cut.
pub(crate) struct Redactor {
    secrets: Secrets,
    held: Vec<u8>,
}

impl Redactor {
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        let (clean, done) = self.secrets.settle(&self.held, self.secrets.unfinished_at(&self.held));
        self.held.drain(..done);
        clean
    }

    pub fn finish(self) -> Vec<u8> {
        self.secrets.redact_bytes(&self.held)
    }
}

pub(crate) fn secret_in(name: &str, value: String) -> Option<String> {
    if let Some(password) = password_in(&value) {
        return Some(password);
    }
    let last_word = name.rsplit('_').next()?.to_uppercase();
    let is_path = value.starts_with('/') && std::path::Path::new(&value).exists();
    // git's GIT_CONFIG_KEY_0 and the like end in a number, and so do not count.
    (SECRET_WORDS.iter().any(|word| last_word == *word || last_word.ends_with("PASSWORD"))
        && !is_path)
        .then_some(value)
}

pub(crate) fn password_in(address: &str) -> Option<String> {
    let url = url::Url::parse(address.contains('@').then_some(address)?).ok()?;
    Some(percent_decode_str(url.password()?).decode_utf8_lossy().into_owned())
}

/// The ways in which `value` is commonly written: as it is, in a URL, in JSON and in Base64.
fn forms(value: &str) -> Vec<Vec<u8>> {
    let value = value.trim();
    if value.len() < MIN_BYTES {
        return Vec::new();
    }
    let json = serde_json::Value::from(value).to_string();
    let mut forms = vec![
        value.to_owned(),
        utf8_percent_encode(value, URL_ESCAPED).to_string(),
        json[1..json.len() - 1].to_owned(),
    ];
    // Inside a longer text, as in `user:token`, it can start at three places of a Base64 group.
    for lead in 0..3 {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..lead], value.as_bytes()].concat());
        forms.push(encoded[(lead * 8).div_ceil(6)..(lead + value.len()) * 8 / 6].to_owned());
    }
    // A key of many lines is often printed with each line indented or prefixed.
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= 32 && !line.contains(' '));
    forms.into_iter().chain(lines.map(str::to_owned)).map(String::into_bytes).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn common_encodings_are_found() {
        let secret = "s3cret/\"key\"+value";
        let secrets = Secrets::new([secret, "short"]);
        assert_eq!(secrets.redact("a short s3cret%2F%22key%22%2Bvalue"), "a short [redacted]");
        assert_eq!(secrets.redact(r#""s3cret/\"key\"+value""#), "\"[redacted]\"");
        for user in ["", "a", "a:", "ab:"] {
            let header = BASE64_STANDARD_NO_PAD.encode(format!("{user}{secret}\n"));
            assert!(secrets.redact(&header).contains("[redacted]"), "{user}");
        }
    }

    #[test]
    fn variables_count_by_name_or_by_password() {
        let found = |name, value: &str| secret_in(name, value.to_owned());
        assert_eq!(found("OPENAI_API_KEY", "sk-1").as_deref(), Some("sk-1"));
        assert_eq!(found("PGPASSWORD", "pw").as_deref(), Some("pw"));
        assert_eq!(found("HTTPS_PROXY", "http://me:p%40ss@proxy.test").as_deref(), Some("p@ss"));
        assert_eq!(found("GIT_CONFIG_KEY_0", "safe.directory"), None);
        assert_eq!(found("SSH_KEY", "/"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn cutting_a_stream_changes_nothing(
            text in "(aaaaaaaa|aaaaaaaabb|aabbaabb|a|b| ){0,20}",
            size in 1usize..12,
        ) {
            let secrets = Secrets::new(["aaaaaaaa", "aaaaaaaabb", "aabbaabb"]);
            let mut redactor = secrets.redactor();
            let mut clean: Vec<_> =
                text.as_bytes().chunks(size).flat_map(|chunk| redactor.push(chunk)).collect();
            clean.extend(redactor.finish());
            prop_assert_eq!(String::from_utf8(clean).unwrap(), secrets.redact(&text));
        }
    }
}
