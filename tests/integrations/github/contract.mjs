// GitHub's own description of its API, to which the fake's traffic is held in both directions.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv";

const file = new URL("../node_modules/@octokit/openapi/generated/api.github.com.json", import.meta.url);
const api = JSON.parse(readFileSync(file, "utf8"), (key, value) => {
  if (key === "examples" || key === "example") return undefined;
  // In JSON Schema, `nullable` neither stands without `type` nor widens an `enum`.
  if (value?.nullable !== true) return value;
  return { anyOf: [{ type: "null" }, { ...value, nullable: undefined }] };
});
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
const validators = new Map();

const resolve = (it) =>
  it?.$ref ? resolve(it.$ref.split("/").slice(1).reduce((at, key) => at[key], api)) : it;

function assertFits(schema, value, what) {
  if (!validators.has(schema)) {
    validators.set(schema, ajv.compile({ ...schema, components: api.components }));
  }
  const validate = validators.get(schema);
  assert.ok(validate(value), `${what}: ${ajv.errorsText(validate.errors)}`);
}

/** `given`, with the least that `schema` requires beside it. */
function complete(reference, given) {
  const schema = resolve(reference);
  const choices = schema.anyOf ?? schema.oneOf;
  if (given === null) return null;
  if (schema.allOf) return Object.assign(...schema.allOf.map((part) => complete(part, given)));
  if (choices && !schema.properties) {
    const isNullable = choices[0].type === "null";
    return isNullable && given === undefined ? null : complete(choices[Number(isNullable)], given);
  }
  if (schema.type === "array") return (given ?? []).map((item) => complete(schema.items, item));
  if (!schema.properties) {
    return given ?? schema.enum?.[0] ?? { string: "", boolean: false, object: {} }[schema.type] ?? 0;
  }
  const known = Object.keys(given ?? {}).filter((name) => name in schema.properties);
  const names = [...(schema.required ?? []), ...known];
  return Object.fromEntries(names.map((name) => [name, complete(schema.properties[name], given?.[name])]));
}

/** One of GitHub's operations, such as `GET /repos/{owner}/{repo}`. */
export function operation(route) {
  const [method, path] = route.split(" ");
  const described = api.paths[path]?.[method.toLowerCase()];
  assert.ok(described, `GitHub has no ${route}`);
  const json = (part) => resolve(part)?.content?.["application/json"]?.schema;
  return {
    method,
    pattern: new RegExp(`^${path.replaceAll(/\{([\w-]+)\}/g, "(?<$1>[^/]+)")}$`),

    checkRequest(query, body) {
      const parameters = (described.parameters ?? []).map(resolve);
      for (const [name, value] of query) {
        const schema = parameters.find((it) => it.in === "query" && it.name === name)?.schema;
        assert.ok(schema, `${route} has no parameter ${name}`);
        assertFits(schema, schema.type === "integer" ? Number(value) : value, `${route} ${name}`);
      }
      if (body === undefined) return assert.ok(!described.requestBody?.required, `${route} needs a body`);
      const schema = json(described.requestBody);
      assertFits(schema, body, route);
      for (const name of Object.keys(body)) {
        assert.ok(name in resolve(schema).properties, `${route} takes no ${name}`);
      }
    },

    /** The operation's successful answer, with the fields of `given` that GitHub has there. */
    answer(given) {
      const status = Object.keys(described.responses).sort()[0];
      const schema = json(described.responses[status]);
      const body = complete(schema, given);
      assertFits(schema, body, `the answer to ${route}`);
      return { status: Number(status), body };
    },
  };
}
