import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { claude, codex } from "./agents.mjs";
import { CORRECTED, MISTAKE, Project } from "../support/project.mjs";

const DONE = { say: "Done." };
const TYPED = "No, use our logger instead of print";

const write = (path, content) => ({ shell: `cat > ${path} <<'END'\n${content}END` });

/** Every text in a request to the model. */
const texts = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(texts);
const heard = (request) => texts(request).join("\n");

async function initialized(project) {
  await project.reflex("init");
  await project.commit("Set up Reflex");
  return project;
}

for (const start of [codex, claude]) {
  describe(start.name, () => {
    test("sees each skill once, is sent back by the hook and repairs its patch", async (t) => {
      const project = await initialized(await Project.taught(t));
      const { model, prompt } = await start(t, project);
      const payment = (code) => write("payments.py", code.replaceAll("refund", "pay"));

      await prompt("Add payments", payment(MISTAKE), DONE, payment(CORRECTED), DONE);

      assert.equal(model.requests.length, 4);
      const [first, beforeStop, afterStop] = model.requests.map(heard);
      for (const skill of ["repository-conventions", "reflex-learn"]) {
        assert.equal(first.match(new RegExp(`^- ${skill}:`, "gm"))?.length, 1, skill);
      }
      assert.match(first, /log\.info/, "AGENTS.md holds the rule");
      assert.doesNotMatch(beforeStop, /break this repository's rules/);
      assert.match(afterStop, /break this repository's rules[^]*payments\.py:2[^]*log\.info/);
      assert.match(project.read("payments.py"), /log\.info/);
      const [tally] = Object.values(JSON.parse(await project.reflex("stats", "--json")));
      assert.equal(tally.fixed, 1);
      assert.deepEqual(model.strays, []);
    });

    test("is let go when it repairs nothing", async (t) => {
      const project = await initialized(await Project.taught(t));
      const { model, prompt } = await start(t, project);

      await prompt("Add payments", write("payments.py", "print(1)\n"), DONE, DONE, DONE);

      assert.equal(model.requests.length, 3);
    });

    test("leaves a typed correction for a bare `reflex learn` to find", async (t) => {
      const project = await initialized(await Project.create(t));
      const { model, prompt, learnCommand } = await start(t, project);

      await prompt("Add refunds", write("refunds.py", MISTAKE), DONE);
      await prompt(TYPED, write("refunds.py", CORRECTED), DONE);
      await prompt(learnCommand, DONE);

      assert.match(heard(model.requests.at(-1)), /Only a person approves a rule/);
      await project.reflex("learn", "--yes", "--skip-baseline");
      await prompt("Carry on", DONE);
      assert.equal(heard(model.requests.at(-1)).match(/^- repository-conventions:/gm)?.length, 1);
      const check = await project.write("more.py", MISTAKE).run("reflex", ["check"]);
      assert.equal(check.code, 1, check.output);
      assert.ok(check.output.includes(TYPED), check.output);
    });

    test("calls each tool of `reflex mcp`", async (t) => {
      const project = await Project.taught(t);
      const { model, prompt, addServer } = await start(t, project);
      await addServer();
      await project.write("cart.js", "console.log(cart.total);\n").commit("Add a cart");
      project.write("cart.js", "logger.info(cart.total);\n").write("payments.py", "print(1)\n");

      await prompt(
        "Look around",
        { tool: "rules_for_path", input: { path: "new.py" } },
        { tool: "check", input: {} },
        { tool: "propose_correction", input: { why: "We always use our logger" } },
        DONE,
      );

      const [, rules, check, proposal] = model.requests.map(heard);
      assert.match(rules, /\(blocks\): /);
      assert.match(check, /did not pass[^]*payments\.py:1/);
      assert.match(proposal, /reflex learn --base \w+ --before \w+ --after \w+/);
      assert.equal(await project.git("status", "--porcelain", ".reflex"), "");
    });
  });
}

test("codex skips the hooks until they are trusted, as `reflex init` says", async (t) => {
  const project = await Project.taught(t);
  assert.match(await project.reflex("init"), /Codex skips a hook until you trust it/);
  const { model, prompt } = await codex(t, project, { trusted: false });

  await prompt("Add payments", write("payments.py", "print(1)\n"), DONE, DONE);

  assert.equal(model.requests.length, 2);
});

test("the skills pass `agentskills validate`", async (t) => {
  const project = await initialized(await Project.taught(t));
  for (const folder of [".agents", ".claude"]) {
    for (const skill of ["repository-conventions", "reflex-learn"]) {
      const verdict = await project.succeed("agentskills", ["validate", `${folder}/skills/${skill}`]);
      assert.match(verdict, /^Valid skill/);
    }
  }
});
