use reflex_schema::openapi;

#[test]
fn the_committed_document_matches_the_types() {
    let committed: serde_json::Value = serde_json::from_str(openapi::GENERATED).unwrap();
    assert!(committed == openapi::generate(), "schema/openapi.json is stale: run scripts/generate");
}
