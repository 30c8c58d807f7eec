//! What the code around a construct implies, and that is now left out or spelt out.

use serde_json::json;

use super::Form;
use crate::learn::diff::Edit;

/// How far above a literal the declaration or list that gives its type may stand.
const MAX_STEPS: usize = 6;

/// A literal that no longer repeats the type of the declaration or the list that holds it.
pub(super) fn repeated_type<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.pair().map(|(old, new)| (old.unwrapped(), new.unwrapped()))?;
    let literal = old.child("operand").unwrap_or(old);
    let (sort, body) = (literal.child("type")?, literal.children().last()?);
    let around = literal.lineage().skip(1).take(MAX_STEPS);
    let steps = around.take_while(|own| own.child("type").is_none()).collect::<Vec<_>>();
    let declared = steps.last()?.parent()?.child("type")?;
    (body.kind() == new.kind() && new.text().starts_with('{') && declared.holds(sort))
        .then_some(())?;

    let kinds: Vec<_> = steps.iter().map(|own| json!({ "kind": own.kind() })).collect();
    let declares = json!({ "field": "type", "has": { "pattern": "$TYPE", "stopBy": "end" } });
    let rule = json!({ "kind": literal.kind(), "all": [
        { "has": { "field": "type", "pattern": "$TYPE" } },
        { "has": { "kind": body.kind() } },
        { "inside": { "has": declares, "stopBy": { "not": { "any": kinds } } } },
    ] });
    let advice = "Leave out the type of a literal where the code around it gives that type";
    Some(Form::new((literal, new), rule, "no repeated type".into(), advice.into()))
}

/// A lifetime that the heading of an `impl` declared for one use, and that became `'_`.
pub(super) fn lifetime<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.parents;
    let mut heading = old.lineage().take_while(|own| !own.is_block());
    let owner = heading.find(|own| own.kind() == "impl_item").filter(|_| new.text() == "'_")?;
    let names_it = json!({ "pattern": "$NAME", "stopBy": "end" });
    let within = |field: &str| json!({ "has": { "field": field, "has": names_it } });
    let is_needed = json!({ "any": [
        within("body"),
        { "all": [within("trait"), within("type")] },
        { "has": { "kind": "where_clause", "has": names_it } },
    ] });
    let declaration = json!({
        "not": { "precedes": { "has": names_it, "stopBy": "end" } },
        "inside": { "kind": "type_parameters", "inside": { "kind": owner.kind(), "not": is_needed } },
    });
    let rule =
        json!({ "all": [{ "kind": old.kind(), "pattern": "$NAME" }, { "inside": declaration }] });
    let advice = "Write `'_` for a lifetime that an `impl` uses only once";
    let pair = (owner.child("type_parameters")?, new);
    Some(Form {
        names: vec!["lifetime", "lifetimes"],
        ..Form::new(pair, rule, "elide lifetimes".into(), advice.into())
    })
}

/// The type of a parameter whose default is `None`, which now admits that value.
pub(super) fn optional_type<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) =
        edit.pair().filter(|(old, new)| new.holds(*old) && old.hash() != new.hash())?;
    let parameter = old.lineage().take(3).find(|own| own.kind() == "typed_default_parameter")?;
    let admits = new.text().contains("Optional[") || new.text().contains("None");
    (admits && parameter.child("value")?.text() == "None").then_some(())?;
    let rule = json!({
        "kind": parameter.kind(),
        "has": { "field": "value", "regex": "^None$" },
        "not": { "has": { "field": "type", "regex": r"^\W*(\w+\.)?(Optional|Any|object)\b|\bNone\b" } },
    });
    let advice = "Give a parameter whose default is `None` a type that admits `None`";
    let form = Form::new((old, new), rule, "no implicit optional".into(), advice.into());
    Some(Form { names: vec!["Optional", "None"], ..form })
}
