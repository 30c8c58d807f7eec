//! What the application is told of a request, and what it may tell the browser.

use http::header::{self, Entry};
use http::{HeaderMap, HeaderName, HeaderValue};

use super::cookies;

/// A name that ends in `-` stands for all that begin so.
const HOP_BY_HOP: &[&str] =
    &["connection", "keep-alive", "proxy-", "te", "trailer", "transfer-encoding", "upgrade"];
/// What a proxy before the gateway adds: the visitor's address, and often their identity.
const FROM_PROXIES: &[&str] = &[
    "cf-",
    "forwarded",
    "remote-",
    "tailscale-",
    "true-client-ip",
    "x-amzn-",
    "x-auth-request-",
    "x-envoy-",
    "x-forwarded-",
    "x-goog-",
    "x-ms-client-",
    "x-pomerium-",
    "x-real-ip",
];
/// These reach beyond the preview's origin, outlast it, or give orders to a proxy or a shared cache.
const NOT_THE_APPLICATIONS: &[&str] = &[
    "access-control-",
    "alt-svc",
    "cdn-cache-control",
    "clear-site-data",
    "cloudflare-cdn-cache-control",
    "nel",
    "report-to",
    "strict-transport-security",
    "surrogate-control",
    "x-accel-",
    "x-frame-options",
    "x-sendfile",
];

/// The application is addressed as on a developer's machine, since dev servers refuse other names.
pub fn inward(headers: &mut HeaderMap, port: u16) {
    let own = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let own = own.unwrap_or_default().to_owned();
    remove(headers, &[HOP_BY_HOP, FROM_PROXIES]);
    rewrite(headers, header::HOST, |_| format!("localhost:{port}").into());
    for name in [header::ORIGIN, header::REFERER] {
        rewrite(headers, name, |url| match after_host(url, &own) {
            Some(rest) => [format!("http://localhost:{port}").as_bytes(), rest].concat(),
            None => Vec::new(),
        });
    }
    rewrite(headers, header::COOKIE, cookies::inward);
}

/// `workspace` is the origin that may put the page in a frame.
pub fn outward(headers: &mut HeaderMap, port: u16, workspace: Option<&str>) {
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
    remove(headers, &[HOP_BY_HOP, NOT_THE_APPLICATIONS]);
    rewrite(headers, header::SET_COOKIE, cookies::outward);
    rewrite(headers, header::LOCATION, |url| {
        let hosts = ["localhost", "127.0.0.1", "0.0.0.0"];
        match hosts.iter().find_map(|host| after_host(url, &format!("{host}:{port}"))) {
            Some(rest) if !rest.starts_with(b"/") => [b"/".as_slice(), rest].concat(),
            Some(path) if str::from_utf8(path).is_ok_and(is_own_path) => path.to_vec(),
            _ => url.to_vec(),
        }
    });
    rewrite(headers, header::CONTENT_SECURITY_POLICY, |policy| {
        without(policy, b';', &["frame-ancestors"])
    });
    // A browser would otherwise guess how long a file stays as it is.
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-cache"));
    // A cache before the gateway would hand out what it keeps without asking for a pass.
    let given =
        Vec::from_iter(headers.get_all(header::CACHE_CONTROL).iter().map(|it| it.as_bytes()));
    let control = [&b"private"[..]].into_iter().chain(given).collect::<Vec<_>>().join(&b", "[..]);
    let control = HeaderValue::from_bytes(&without(&control, b',', &["public", "s-maxage"]));
    headers.insert(header::CACHE_CONTROL, control.unwrap_or(HeaderValue::from_static("no-store")));
    confine(headers, workspace);
}

fn confine(headers: &mut HeaderMap, workspace: Option<&str>) {
    let policy = format!("frame-ancestors 'self' {}", workspace.unwrap_or_default());
    let policy = HeaderValue::try_from(policy.trim_end());
    let policy = policy.unwrap_or(HeaderValue::from_static("frame-ancestors 'none'"));
    headers.append(header::CONTENT_SECURITY_POLICY, policy);
    for (name, value) in [
        // Previews under one domain share a part of the browser's cache.
        ("cross-origin-resource-policy", "same-origin"),
        // Turns off `document.domain`.
        ("origin-agent-cluster", "?1"),
        ("x-robots-tag", "noindex"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
}

/// Whether a browser takes it for a path on the same host.
pub fn is_own_path(path: &str) -> bool {
    path.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\', '\t']))
}

/// What follows the host in `url`, if it is this one.
fn after_host<'a>(url: &'a [u8], host: &str) -> Option<&'a [u8]> {
    let rest = url.strip_prefix(b"http://").or(url.strip_prefix(b"https://"))?;
    rest.strip_prefix(host.as_bytes())
        .filter(|rest| matches!(rest.first(), None | Some(b'/' | b'?' | b'#')))
}

fn without(list: &[u8], separator: u8, directives: &[&str]) -> Vec<u8> {
    let is_kept = |item: &&[u8]| {
        let item = item.trim_ascii().to_ascii_lowercase();
        !directives.iter().any(|name| item.starts_with(name.as_bytes()))
    };
    Vec::from_iter(list.split(|&byte| byte == separator).filter(is_kept)).join(&separator)
}

fn remove(headers: &mut HeaderMap, lists: &[&[&str]]) {
    let is_listed = |name: &&HeaderName| {
        let name = name.as_str();
        let mut listed = lists.iter().copied().flatten();
        listed.any(|it| if it.ends_with('-') { name.starts_with(it) } else { name == *it })
    };
    for name in Vec::from_iter(headers.keys().filter(is_listed).cloned()) {
        headers.remove(name);
    }
}

/// A value that comes out empty is dropped.
fn rewrite(headers: &mut HeaderMap, name: HeaderName, change: impl Fn(&[u8]) -> Vec<u8>) {
    let Entry::Occupied(entry) = headers.entry(&name) else { return };
    let changed = Vec::from_iter(entry.iter().map(|value| change(value.as_bytes())));
    entry.remove();
    for value in changed.iter().filter(|value| !value.is_empty()) {
        if let Ok(value) = HeaderValue::from_bytes(value) {
            headers.append(&name, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(change: impl Fn(&mut HeaderMap), name: &'static str, value: &'static str) -> String {
        let mut headers = HeaderMap::new();
        headers.insert("host", HeaderValue::from_static("p-1.example.net"));
        headers.insert(name, HeaderValue::from_static(value));
        change(&mut headers);
        Vec::from_iter(headers.get_all(name).iter().map(|it| it.to_str().unwrap())).join(" | ")
    }

    #[test]
    fn the_application_believes_that_it_is_on_localhost() {
        for (name, sent, expected) in [
            ("host", "p-1.example.net", "localhost:5173"),
            ("origin", "https://p-1.example.net", "http://localhost:5173"),
            ("referer", "https://p-1.example.net/a?b", "http://localhost:5173/a?b"),
            ("referer", "https://p-1.example.net.example.com/", ""),
            ("x-forwarded-host", "p-1.example.net", ""),
            ("cf-access-jwt-assertion", "identity", ""),
            ("authorization", "Bearer its-own", "Bearer its-own"),
        ] {
            assert_eq!(after(|headers| inward(headers, 5173), name, sent), expected, "{name}");
        }
    }

    #[test]
    fn an_answer_reaches_no_further_than_its_preview() {
        for (name, sent, expected) in [
            ("location", "http://localhost:5173/cart?a", "/cart?a"),
            ("location", "http://127.0.0.1:5173", "/"),
            ("location", "http://localhost:5173?error=denied", "/?error=denied"),
            ("location", "http://localhost:5173#cart", "/#cart"),
            ("location", "http://localhost:51730/", "http://localhost:51730/"),
            ("cache-control", "Public, max-age=9, s-maxage=9", "private, max-age=9"),
            ("x-accel-redirect", "/internal", ""),
            ("access-control-allow-origin", "*", ""),
            (
                "content-security-policy",
                "img-src 'self'; frame-ancestors 'none'",
                "img-src 'self' | frame-ancestors 'self' https://reflex.example",
            ),
        ] {
            let change = |it: &mut HeaderMap| outward(it, 5173, Some("https://reflex.example"));
            assert_eq!(after(change, name, sent), expected, "{name}");
        }
    }
}
