//! A JSON Schema twice over: whole, to judge what a model wrote, and cut down to guide it.

use jsonschema::Validator;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::text::one_line;

/// OpenAI's limit on nesting in a strict schema.
const MAX_DEPTH: usize = 10;
const SHOWN_FAULTS: usize = 5;

/// Keywords that some provider cannot enforce. The model reads them in the description instead.
const BOUNDS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "uniqueItems",
    "default",
];
const ANNOTATIONS: &[&str] =
    &["$schema", "$comment", "title", "description", "format", "examples", "deprecated"];

pub(crate) struct Shape {
    pub whole: Value,
    /// The schema in the subset that every provider's strict mode takes, if it can be put so.
    pub strict: Option<Value>,
    validator: Validator,
}

impl Shape {
    pub fn schema_of<T: JsonSchema>() -> Value {
        let mut settings = SchemaSettings::draft2020_12();
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        settings.into_generator().into_root_schema_for::<T>().to_value()
    }

    pub fn new(whole: Value) -> anyhow::Result<Self> {
        let validator = jsonschema::validator_for(&whole)
            .map_err(|fault| anyhow::anyhow!("the schema is not valid: {fault}"))?;
        let strict = strict(&whole, 1).filter(|schema| schema["type"] == "object");
        Ok(Self { whole, strict, validator })
    }

    /// The value in `text`, or what to tell the model about it.
    pub fn read(&self, text: &str) -> Result<Value, String> {
        let value = serde_json::from_str(unfenced(text))
            .map_err(|fault| format!("it is not JSON: {fault}"))?;
        let faults: Vec<_> = (self.validator.iter_errors(&value).take(SHOWN_FAULTS))
            .map(|fault| one_line(&format!("{} {}", fault.instance_path(), fault.masked()), 300))
            .collect();
        if faults.is_empty() { Ok(value) } else { Err(faults.join("; ")) }
    }
}

/// A model that no grammar constrains likes to put its JSON in a code block.
fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.map_or(text, |inside| inside.trim_start_matches("json"))
}

/// `None` for a schema with recursion, a map, a tuple or a value of any type.
fn strict(schema: &Value, depth: usize) -> Option<Value> {
    let mut rest = schema.as_object().filter(|_| depth <= MAX_DEPTH)?.clone();
    let description = described(&mut rest);
    let mut fitted = match (rest.remove("oneOf").or(rest.remove("anyOf")), rest.remove("type")) {
        (Some(choices), None) if rest.is_empty() => {
            any_of(choices.as_array()?.iter().map(|choice| strict(choice, depth)))?
        }
        (None, Some(Value::Array(types))) => {
            any_of(types.iter().map(|name| of_type(name.as_str()?, &rest, depth)))?
        }
        (None, Some(Value::String(name))) => of_type(&name, &rest, depth)?,
        _ => return None,
    };
    if !description.is_empty() {
        fitted["description"] = description.into();
    }
    Some(fitted)
}

fn any_of(choices: impl Iterator<Item = Option<Value>>) -> Option<Value> {
    Some(json!({ "anyOf": choices.collect::<Option<Vec<_>>>()? }))
}

/// Takes the annotations and bounds out of `schema`, and returns them as its description.
fn described(schema: &mut Map<String, Value>) -> String {
    let own = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    schema.retain(|key, _| !ANNOTATIONS.contains(&key.as_str()));
    let bounds = BOUNDS.iter().filter_map(|&key| Some(format!("({key}: {})", schema.remove(key)?)));
    own.into_iter().chain(bounds).collect::<Vec<_>>().join(" ")
}

fn of_type(name: &str, schema: &Map<String, Value>, depth: usize) -> Option<Value> {
    let known = ["properties", "required", "additionalProperties", "items", "enum", "const"];
    if schema.keys().any(|key| !known.contains(&key.as_str())) {
        return None;
    }
    Some(match name {
        "null" => json!({ "type": "null" }),
        "array" => json!({ "type": "array", "items": strict(schema.get("items")?, depth + 1)? }),
        "object" => {
            let others = schema.get("additionalProperties");
            let mut properties = Map::new();
            match schema.get("properties") {
                Some(fields) if others.is_none_or(|others| others == false) => {
                    for (field, schema) in fields.as_object()? {
                        properties.insert(field.clone(), strict(schema, depth + 1)?);
                    }
                }
                None if others.is_some_and(|others| others == false) => {}
                _ => return None,
            }
            let required: Vec<_> = properties.keys().collect();
            json!({
                "type": "object",
                "properties": properties,
                "required": required,
                "additionalProperties": false,
            })
        }
        _ => {
            let listed = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
            let values: Vec<_> =
                listed.chain(schema.get("const")).filter(|v| !v.is_null()).collect();
            if values.is_empty() {
                json!({ "type": name })
            } else {
                json!({ "type": name, "enum": values })
            }
        }
    })
}
