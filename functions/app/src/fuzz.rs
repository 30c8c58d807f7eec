//! Generated text, for the properties of this crate's parsers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", "\n", "\n", "\n\n", "\r", "\r\n", "\t", "    ", "a", "é", "😀", "\u{a0}", "\u{200b}",
    "\u{2028}", "\0", "`", "``", "```", "~~~", "\\", "*", "_", "~~", "> ", "- ", "1. ", "# ", "|",
    "|-|\n", "[", "]", "(", ")", "![", "]: ", "<", ">", "<!--", "-->", "<b>", "</b>", "<pre>", "\"",
    "'", "&", "&#64;", "&lt;", "&gt;", "&amp;", "@", "@reflex", "/reflex", "<@U1>", "<!here>",
    "https://example.com", "Fixes", "#7", ":", ".", "{{", "}}", "{{a}}", "{{.}}", "repo:", "build",
];

/// Pieces of Markdown, HTML, Slack's markup and templates, in any order.
pub fn markup() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override it.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
