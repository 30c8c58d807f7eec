// What the makers ask of requests and promise of events, from the types in their own SDKs.

import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import Ajv from "ajv";
import { toStrictJsonSchema } from "openai/lib/transform";

const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false });
const validators = new Map();

/** Throws unless `value` is a `role` ("request" or "event") of the protocol. */
export function conform(protocol, role, value) {
  const name = `${protocol}-${role}`;
  if (!validators.has(name)) {
    const file = new URL(`node_modules/.schemas/${name}.json`, import.meta.url);
    validators.set(name, ajv.compile(JSON.parse(readFileSync(file, "utf8"))));
  }
  const validate = validators.get(name);
  if (!validate(value)) {
    const faults = validate.errors.map((e) => `${e.instancePath} ${JSON.stringify(e.params)}`);
    throw new Error(`${name} ${value.type ?? ""}: ${[...new Set(faults)].slice(-12).join("; ")}`);
  }
}

/** Each SDK can mend a schema for strict mode. A schema that fits needs no mending. */
export function fitsOpenAI(schema) {
  deepStrictEqual(schema, toStrictJsonSchema(structuredClone(schema)));
}

export function fitsAnthropic(schema) {
  // That SDK drops the type beside an `enum`, which the API takes either way.
  const untyped = (_, it) => (Array.isArray(it?.enum) ? { ...it, type: undefined } : it);
  deepStrictEqual(JSON.parse(JSON.stringify(schema, untyped)), transformJSONSchema(schema));
}

/** `text` in a few pieces, as a stream brings it. */
export function pieces(text) {
  const characters = [...text];
  const cut = (part) => Math.ceil((characters.length * part) / 3);
  return [0, 1, 2].map((n) => characters.slice(cut(n), cut(n + 1)).join("")).filter(Boolean);
}

export const argumentsOf = ({ input }) =>
  typeof input === "string" ? input : JSON.stringify(input);
