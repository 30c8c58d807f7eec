//! The code under test writes the reports, so a reader must survive any damage to one.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;

const CARGO: &str = "     Running unittests src/lib.rs (target/debug/deps/shop-1a2b)\n\n\
    running 2 tests\ntest café::pays ... ok\ntest café::refunds ... FAILED\n\nfailures:\n\n\
    ---- café::refunds stdout ----\nno\n\nfailures:\n    café::refunds\n\ntest result: FAILED.\n\
    \x20  Doc-tests shop\n\nrunning 1 test\ntest src/lib.rs - pay (line 3) ... ok\n";
const GO: &str = r#"{"Action":"run","Package":"shop/é","Test":"TestPay/é"}
{"Action":"output","Package":"shop/é","Test":"TestPay/é","Output":"no\n"}
{"Action":"fail","Package":"shop/é","Test":"TestPay/é"}
{"Action":"fail","Package":"shop/é"}"#;
const JUNIT: &str = r#"<testsuites><testsuite><testcase classname="é.Pay" file="é.py" name="pays[é]">
<failure message="&lt;no"><![CDATA[é]]>&#233;</failure></testcase><testcase name="b"><skipped/></testcase>
</testsuite></testsuites>"#;
const JEST: &str = r#"{"testResults":[{"name":"/shop/é.js","status":"failed","message":"no","assertionResults":
[{"ancestorTitles":["é"],"title":"pays é","status":"failed","failureMessages":["no\n at a (é.js:1:1)"]}]}]}"#;

fn read(format: usize, text: &str) -> Report {
    let (mut report, places) = (Report::default(), Places { root: Path::new("/shop"), dir: "" });
    match format {
        0 => cargo::read(text, &places, &mut report),
        1 => go::read(text, &places, Some("shop"), &mut report),
        2 => drop(junit::read(text, &places, junit::Dialect::Any, &mut report)),
        3 => drop(junit::read(text, &places, junit::Dialect::Pytest, &mut report)),
        _ => drop(javascript::read_jest(text, &places, &mut report)),
    }
    report
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    /// Each splice puts one part of the report in the place of another.
    #[test]
    fn a_damaged_report_gives_whole_tests(
        format in 0..5usize,
        splices in prop::collection::vec((any::<[Index; 2]>(), 0..12usize, 0..12usize), 1..4),
    ) {
        let whole = [CARGO, GO, JUNIT, JUNIT, JEST][format];
        prop_assert!(!read(format, whole).tests.is_empty());
        let mut text: Vec<char> = whole.chars().collect();
        for ([at, from], cut, copied) in splices {
            let part: Vec<_> = whole.chars().skip(from.index(text.len())).take(copied).collect();
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + cut), part);
        }
        for test in read(format, &String::from_iter(text)).tests {
            prop_assert!(test.family().ends_with(test.title()));
            prop_assert_eq!(format!("{}{}", test.family(), test.parameters()), &*test.id);
        }
    }
}
