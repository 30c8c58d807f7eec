//! What holds for any correction, however it is mangled.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::corrections::Case;
use super::*;

const SOURCES: [&str; 6] = [
    include_str!("corrections/python.txt"),
    include_str!("corrections/javascript.txt"),
    include_str!("corrections/typescript.txt"),
    include_str!("corrections/go.txt"),
    include_str!("corrections/rust.txt"),
    include_str!("corrections/java.txt"),
];
const INSERTED: [&str; 12] =
    ["", "é", "(", ")", "\"", "\n", "$A", ", b", ".c", " ", "{", "// 日本\n"];

fn config() -> ProptestConfig {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(7), None);
    ProptestConfig { cases: 300, rng_seed, failure_persistence, ..ProptestConfig::default() }
}

fn case() -> impl Strategy<Value = FileChange> {
    let cases = SOURCES.into_iter().flat_map(Case::all_in);
    let changes: Vec<_> =
        cases.map(|own| change(own.path, &own.text(" -"), &own.text(" +"))).collect();
    prop::sample::select(changes)
}

fn mangled() -> impl Strategy<Value = FileChange> {
    let splice = (any::<bool>(), any::<Index>(), 0..6usize, prop::sample::select(&INSERTED[..]));
    (case(), prop::collection::vec(splice, 0..4)).prop_map(|(mut change, splices)| {
        for (is_before, at, length, inserted) in splices {
            let text =
                if is_before { &mut change.before } else { &mut change.after }.as_mut().unwrap();
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), inserted);
        }
        change
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_candidate_tells_the_versions_apart(change in mangled()) {
        let learning = learn::learn(std::slice::from_ref(&change), None);

        prop_assert_eq!(&learning, &learn::learn(std::slice::from_ref(&change), None));
        for Candidate { rule, sites } in learning.candidates {
            let rules = [reflex_rules::parse_rule(&reflex_rules::rule_yaml(&rule)).unwrap()];
            let [before, after] = [&change.before, &change.after]
                .map(|text| flagged(&rules, &change.path, text.as_ref().unwrap()));
            prop_assert_eq!(&rules[0], &rule);
            prop_assert!(sites.iter().any(|site| before.iter().any(|at| site.before.contains(at))));
            prop_assert!(sites.iter().all(|site| after.iter().all(|at| !site.after.contains(at))));
        }
    }

    #[test]
    fn layout_alone_teaches_nothing(change in case()) {
        let before = change.before.unwrap();
        let after = before.replace(", ", ",  ").replace('\n', "  \r\n\r\n");

        let learning = learn::learn(&[super::change(&change.path, &before, &after)], None);

        prop_assert_eq!(learning.candidates, []);
    }
}
