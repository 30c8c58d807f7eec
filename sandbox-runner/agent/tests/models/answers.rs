use std::collections::BTreeMap;

use super::*;
use crate::scripted::MODELS;

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Review {
    #[schemars(length(max = 10))]
    title: String,
    #[schemars(range(max = 5))]
    score: u8,
    severity: Option<Severity>,
    #[serde(default)]
    findings: Vec<Finding>,
    lines: Option<Vec<u32>>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Severity {
    Low,
    High,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Finding {
    /// It is wrong.
    Bug {
        pattern: String,
    },
    Style,
}

fn review(score: u8) -> Value {
    json!({
        "title": "Fine", "score": score, "severity": null, "lines": [1],
        "findings": [{ "kind": "Bug", "pattern": "x" }],
    })
}

#[test]
fn the_schema_fits_each_provider_and_the_answer_is_held_to_all_of_it() {
    for name in MODELS {
        let (script, model) = scripted(name, [says("Sure!"), says(review(9)), says(review(4))]);
        let answer: Review = Agent::new(&model, INSTRUCTIONS).ask(&mut Work::on("Review")).unwrap();
        assert_eq!(answer.score, 4);
        assert_eq!(answer.findings, [Finding::Bug { pattern: "x".into() }]);
        let requests = script.requests();
        assert!(mentions(&requests[0], "json_schema") && mentions(&requests[0], "(maximum: 5)"));
        assert!(mentions(&requests[1], "not JSON") && mentions(&requests[2], "/score"));
    }
}

#[test]
fn an_answer_that_stays_wrong_is_a_failure() {
    let (_, model) = scripted(MODELS[0], vec![says(review(9)); 3]);
    let result = Agent::new(&model, INSTRUCTIONS).ask::<Review>(&mut Work::on("Review"));
    assert_eq!(failure(&result), Failure::BadAnswer);
}

#[test]
fn tools_and_a_typed_answer_go_together() {
    for name in MODELS {
        let fenced = says(format!("```json\n{}\n```", review(1)));
        let (script, model) = scripted(name, [calls_echo("a"), fenced]);
        let agent = Agent { tools: &[&echo()], ..Agent::new(&model, INSTRUCTIONS) };
        assert_eq!(agent.ask::<Review>(&mut Work::on("Review")).unwrap().score, 1);
        assert!(mentions(&script.requests()[0], "severity"));
    }
}

#[test]
fn a_schema_that_no_strict_mode_takes_goes_in_the_instructions() {
    #[derive(Deserialize, JsonSchema)]
    struct Tree {
        sizes: BTreeMap<String, u32>,
        children: Vec<Tree>,
    }
    for name in MODELS {
        let (script, model) =
            scripted(name, [says(json!({ "sizes": { "a": 1 }, "children": [] }))]);
        let tree: Tree = Agent::new(&model, INSTRUCTIONS).ask(&mut Work::on("Draw")).unwrap();
        assert!(tree.sizes["a"] == 1 && tree.children.is_empty());
        let request = &script.requests()[0];
        assert!(mentions(request, "children") && !mentions(request, "json_schema"));
    }
}
