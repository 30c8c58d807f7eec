// The task set of `scripts/bench tasks`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { REFLEX, ROOT } from "../support/hosts.mjs";
import { Project } from "../support/project.mjs";
import { implementer } from "./support.mjs";

const tasks = (project, args, env) =>
  project.succeed(join(ROOT, "scripts/benchmarks/tasks.py"), ["--reflex", REFLEX, ...args], { env });

test("each hidden test fails before its reference patch, and passes after", async (t) => {
  const output = await tasks(await Project.create(t), ["--reference"]);
  assert.equal(output.match(/fails before, and passes after/g).length, 8, output);
});

test("only work that passes the hidden test counts", async (t) => {
  const project = await Project.create(t);
  const price = 'models."openai/scripted".price = { input = 100, output = 100 }';
  const agent = await implementer(t, project, "openai/scripted", price);
  const content = readFileSync(join(ROOT, "demo/tasks/parse-price/reference.patch"), "utf8")
    .split("\n")
    .filter((line) => /^\+(?!\+\+)/.test(line))
    .map((line) => `${line.slice(1)}\n`);
  const write = (path, content) => ({ name: "write_file", input: { path, content } });
  agent.model.steps.push(
    { calls: [write("shop/money.py", content.join(""))] },
    { say: "Parse prices" },
    { calls: [write("shop/notes.py", "DONE = True\n"), write("tests/test_hidden.py", "")] },
    { say: "All tests pass" },
  );
  const output = await tasks(project, ["--task", "parse-price", "--task", "low-stock"], agent.env);
  assert.match(output, /parse-price +passed +2,260 .* \$0\.23\nlow-stock +failed/);
  assert.match(output, /All +1 of 2 \(50%\) +4,520 .* \$0\.45/);
});
