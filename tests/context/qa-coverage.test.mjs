// `reflex coverage`: Build's phases, with each new test run again and again.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ScriptedModel } from "../models/model.mjs";
import { Project } from "../support/project.mjs";
import { SHOP } from "./qa/shop.mjs";

const STEADY = `import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { shop } from "./server.mjs";
test("the cart adds up", async (t) => {
  await once(shop.listen(0), "listening");
  t.after(() => shop.close().closeAllConnections());
  const response = await fetch("http://localhost:" + shop.address().port + "/api/total?3");
  assert.equal(await response.text(), "Total: 12");
});
`;
// One of these alone would pass or fail ten times in a row once in 512 tries.
const FLAKY = `${STEADY}for (const coin of "abcde") test("coin " + coin, () => assert.ok(Math.random() < 0.5));`;

const write = (path, content) => [{ calls: [{ name: "write_file", input: { path, content } }] }, { say: "Test the cart" }];

test("a flaky new test goes back to the agent, and the branch has the plan and a steady one", async (t) => {
  const [project, model] = [await Project.create(t), await ScriptedModel.start()];
  t.after(model.stop);
  for (const [path, content] of Object.entries(SHOP)) project.write(path, content);
  await project.write("old.test.mjs", 'import { test } from "node:test";\ntest("old", () => {});\n').commit("Add the shop");

  model.steps.push({ say: { question: null, size: "small", plan: "- Cart: untested. Assert the total." } });
  model.steps.push(...write("NOTES.md", "All is covered.\n"), ...write("cart.test.mjs", FLAKY), ...write("cart.test.mjs", STEADY));
  model.steps.push({ say: { findings: [] } });
  const { code, output } = await project.run("reflex", ["coverage"], { env: model.env });
  assert.deepEqual([code, model.faults, model.steps], [0, [], []], output);

  const told = JSON.stringify(model.requests.at(-2));
  assert.match(told, /gaps in end-to-end tests/);
  assert.match(told, /No new test ran/);
  assert.match(told, /Of 6 new tests, [1-5] flaky.*coin \w \(passed \d of 10 runs\)/);
  const sessions = join(project.root, ".git/reflex/sessions");
  const description = project.read(join(sessions, readdirSync(sessions).find((name) => name.endsWith(".md"))));
  assert.match(description, /## Test plan\n\n> - Cart: untested[^]*1 new test passed 10 times in a row/);
});
