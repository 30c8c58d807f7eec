//! Assembles an OpenAPI 3.1 document from the types' JSON Schemas.

use schemars::generate::SchemaSettings;
use schemars::transform::RemoveRefSiblings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::ApiError;

pub struct Document {
    schemas: SchemaGenerator,
    paths: Value,
}

impl Document {
    pub fn new() -> Self {
        let mut settings = SchemaSettings::draft2020_12();
        settings.definitions_path = "/components/schemas".into();
        // Most client generators drop whatever stands beside a `$ref`.
        settings.transforms.push(Box::new(RemoveRefSiblings::default()));
        Self { schemas: settings.into_generator(), paths: json!({}) }
    }

    /// `route` is a method and a path: `GET /things/{id}`.
    pub fn add(&mut self, id: &str, route: &str, summary: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a route has a method and a path");
        let parameters: Vec<Value> = path
            .split('/')
            .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
            .map(|name| {
                json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })
            })
            .collect();
        let error = json_content::<ApiError>(&mut self.schemas);
        let value = &mut self.paths[path][method.to_lowercase()];
        *value = json!({
            "operationId": id,
            "summary": summary,
            "parameters": parameters,
            "responses": { "default": { "description": "An error", "content": error } },
        });
        Operation { schemas: &mut self.schemas, value }
    }

    pub fn finish(mut self) -> Value {
        let mut schemas = self.schemas.take_definitions(true);
        schemas.sort_keys();
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Reflex",
                "version": env!("CARGO_PKG_VERSION"),
                "license": { "name": "Apache-2.0", "identifier": "Apache-2.0" },
            },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": {
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
                "schemas": schemas,
            },
        })
    }
}

pub struct Operation<'a> {
    schemas: &'a mut SchemaGenerator,
    value: &'a mut Value,
}

impl Operation<'_> {
    pub fn public(self) -> Self {
        self.value["security"] = json!([]);
        self
    }

    /// Each field of `T` becomes an optional query parameter.
    pub fn query<T: JsonSchema>(self) -> Self {
        let schema = T::json_schema(self.schemas).to_value();
        let fields = schema["properties"].as_object().expect("a query is a struct");
        self.value["parameters"].as_array_mut().expect("set by `add`").extend(
            fields
                .iter()
                .map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })),
        );
        self
    }

    pub fn repeatable(self) -> Self {
        self.value["parameters"].as_array_mut().expect("set by `add`").push(json!({
            "name": crate::IDEMPOTENCY_KEY_HEADER,
            "in": "header",
            "description": "Any unique text. For a week, a repeat with it changes nothing",
            "schema": { "type": "string", "minLength": 1, "maxLength": 255 },
        }));
        self
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        let content = json_content::<T>(self.schemas);
        self.value["requestBody"] = json!({ "required": true, "content": content });
        self
    }

    pub fn returns<T: JsonSchema>(self, status: u16) -> Self {
        let content = json_content::<T>(self.schemas);
        self.responds(status, json!({ "description": "Success", "content": content }))
    }

    pub fn returns_text(self) -> Self {
        let content = json!({ "text/plain": { "schema": { "type": "string" } } });
        self.responds(200, json!({ "description": "Success", "content": content }))
    }

    pub fn streams<T: JsonSchema>(self) -> Self {
        let content =
            json!({ "text/event-stream": { "schema": self.schemas.subschema_for::<T>() } });
        let description = "Server-sent events. The schema is that of each message's data";
        self.responds(200, json!({ "description": description, "content": content }))
    }

    pub fn gives(self, media_type: &str) -> Self {
        self.responds(200, json!({ "description": "Success", "content": { media_type: {} } }))
    }

    pub fn no_content(self, description: &str) -> Self {
        self.responds(204, json!({ "description": description }))
    }

    fn responds(self, status: u16, response: Value) -> Self {
        self.value["responses"][status.to_string()] = response;
        self
    }
}

fn json_content<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
}
