//! Whatever a task sends, the next reader takes the proxy's version of it as the proxy did.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::host::Target;
use super::request::Request;

#[rustfmt::skip]
const ADDRESS: &[&str] = &[
    "a", "a.test", "A", ".", "-", "1", "0x7f", "[", "]", "::", ":", ":80", ":0", ":65536", "@", "/",
    "?", "#", "\\", "%2e", "é", " ",
];
#[rustfmt::skip]
const HEADERS: &[&str] = &[
    "\r\nContent-Length: ", "\r\ncontent-length:", "\r\nTransfer-Encoding: chunked", "\r\nHost: b",
    "\r\nAccept: ", "\nA:", "\r", "\r\n ", "1", "+", "-", ",", " ", "\t", "\0",
];

fn text(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_target_reads_back_as_itself(address in text(ADDRESS)) {
        if let Some(target) = Target::parse(&address, Some(80)) {
            prop_assert!(!target.host.contains(['@', '/', '?', '#', '\\', '%', ' ']));
            prop_assert_eq!(Target::parse(&target.to_string(), None), Some(target));
        }
    }

    #[test]
    fn a_rewritten_request_means_the_same(rest in text(ADDRESS), headers in text(HEADERS)) {
        let sent = format!("POST http://a.test{rest} HTTP/1.1{headers}\r\n\r\n");
        if let Ok(Request { target, plain: Some(plain) }) = Request::parse(sent.as_bytes(), None) {
            let head = plain.head(&target.authority(80), Some(""));
            let Ok(Request { target: again, plain: Some(read) }) = Request::parse(&head, None) else {
                return Err(TestCaseError::fail("it cannot be read again"));
            };
            prop_assert_eq!((again, read.path, read.body_bytes), (target, plain.path, plain.body_bytes));
            let head = String::from_utf8_lossy(&head).to_lowercase();
            prop_assert_eq!((head.matches("\nhost:").count(), head.matches("\r\n\r\n").count()), (1, 1));
        }
    }
}
