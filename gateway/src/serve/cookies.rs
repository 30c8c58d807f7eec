//! The pass's cookie, which the application never sees, and the application's own.

use http::{HeaderMap, header};

/// With this prefix, no other host can set it.
const PASS: &str = "__Host-reflex-preview";
/// In the workspace's frame a preview is a third party, which may keep no other kind of cookie.
const IN_A_FRAME: &str = "Secure; SameSite=None; Partitioned";

pub fn keep_pass(pass: &str, seconds: i64) -> String {
    format!("{PASS}={pass}; Max-Age={seconds}; Path=/; HttpOnly; {IN_A_FRAME}")
}

pub fn passes(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(header::COOKIE).into_iter();
    let pairs = lines.flat_map(|line| parts(line.as_bytes()));
    pairs.filter_map(|pair| str::from_utf8(pair).ok()?.strip_prefix(PASS)?.strip_prefix('='))
}

/// A `Cookie` header without the pass.
pub fn inward(line: &[u8]) -> Vec<u8> {
    Vec::from_iter(parts(line).filter(|pair| !is_pass(pair))).join(&b"; "[..])
}

/// A `Set-Cookie` header for this host alone, or nothing if it would replace the pass.
pub fn outward(line: &[u8]) -> Vec<u8> {
    let mut parts = parts(line);
    let Some(pair) = parts.next().filter(|pair| !is_pass(pair)) else { return Vec::new() };
    let is_ours = |attribute: &&[u8]| {
        let name = attribute.split(|&byte| byte == b'=').next().unwrap_or_default().trim_ascii();
        let ours = ["domain", "samesite", "secure", "partitioned"];
        ours.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
    };
    let kept = parts.filter(|attribute| !is_ours(attribute));
    Vec::from_iter([pair].into_iter().chain(kept).chain([IN_A_FRAME.as_bytes()])).join(&b"; "[..])
}

/// A cookie without a name is sent back as its bare value, so the value counts too.
fn is_pass(pair: &[u8]) -> bool {
    pair.windows(PASS.len()).any(|part| part.eq_ignore_ascii_case(PASS.as_bytes()))
}

fn parts(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b';').map(<[u8]>::trim_ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_application_has_its_own_cookies_and_no_others() {
        let sent = "city=Zürich;__Host-reflex-preview=secret; a=b";
        assert_eq!(inward(sent.as_bytes()), "city=Zürich; a=b".as_bytes());
        for (set, expected) in [
            ("a=b; DOMAIN = example.net ;HttpOnly;SameSite=Lax", Some("a=b; HttpOnly")),
            ("domain=b; Path=/x", Some("domain=b; Path=/x")),
            ("__Host-reflex-preview=mine; Secure", None),
            ("=__host-reflex-preview=mine", None),
        ] {
            let expected = expected.map(|it| format!("{it}; {IN_A_FRAME}")).unwrap_or_default();
            assert_eq!(outward(set.as_bytes()), expected.as_bytes(), "{set}");
        }
    }
}
