// Holds a fake to the schemas that were generated from its maker's SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv";

/** Gives a function that throws unless `value` is of a `type` in `file`, which it reads on first use. */
export function conformer(file) {
  const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false });
  let schemas;
  return (type, value) => {
    schemas ??= JSON.parse(readFileSync(file));
    const validate = ajv.compile(schemas[type]);
    const faults = () => validate.errors.map((it) => `${it.instancePath} ${JSON.stringify(it.params)}`);
    if (!validate(JSON.parse(JSON.stringify(value)))) assert.fail(`${type}: ${[...new Set(faults())].slice(-8)}`);
  };
}
