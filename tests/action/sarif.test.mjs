// Holds `reflex check --format sarif` to the schema of SARIF 2.1.0.

import assert from "node:assert/strict";
import { test } from "node:test";

import schema from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json" with { type: "json" };
import Ajv from "ajv";

import { Project } from "../support/project.mjs";

const URI_CHARACTERS = /^([\w.~:/?#@!$&'()*+,;=-]|%[0-9A-F]{2})*$/;
const formats = { uri: URL.canParse, "uri-reference": URI_CHARACTERS, "date-time": true };
// The schema is of draft 4, and uses nothing else that later drafts changed.
const validate = new Ajv({ formats, strict: false, unicodeRegExp: false }).compile(
  Object.fromEntries(Object.entries(schema).filter(([key]) => !["$schema", "id"].includes(key))),
);

async function sarif(project, code, ...options) {
  const run = await project.run("reflex", ["check", "--format=sarif", ...options]);
  assert.equal(run.code, code, run.output);
  const log = JSON.parse(run.stdout);
  assert.ok(validate(log), JSON.stringify(validate.errors));
  return log;
}

test("a report with no rules is valid, and a damaged one is not", async (t) => {
  const log = await sarif(await Project.create(t), 0);

  log.runs[0].results.push({ message: { text: "No." }, level: "fatal" });
  assert.ok(!validate(log));
});

test("a report of every kind of finding is valid", async (t) => {
  const project = await Project.create(t);
  for (const [id, check, level] of [
    ["text", { kind: "forbidden_text", regex: "TODO" }, "warn"],
    ["path", { kind: "forbidden_path", regex: " " }, "block"],
    ["message", { kind: "forbidden_message", of: "commit", regex: "WIP" }, "block"],
  ]) {
    const rule = { version: 1, id, statement: `Mind the ${id}.`, level, checks: [check] };
    project.write(`.reflex/rules/${id}.yml`, JSON.stringify(rule));
  }
  const base = await project.commit("Add rules");
  project.write("café: 100% [new].txt", "TODO\n# reflex-ignore text: an example\nTODO\n");
  await project.write("wide.txt", Buffer.from("\ufeffTODO", "utf16le")).commit("WIP");

  const [{ results, invocations }] = (await sarif(project, 2, "--since", base)).runs;

  const found = results.map(({ ruleId, suppressions }) => ruleId + (suppressions ? "!" : ""));
  assert.deepEqual(found.sort(), ["message", "path", "text", "text!"]);
  assert.equal(invocations[0].toolExecutionNotifications.length, 1);
});
