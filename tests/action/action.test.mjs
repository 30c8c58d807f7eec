// Runs the steps of action.yml as GitHub's runner would, on local repositories.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { parse } from "yaml";

import { REFLEX, ROOT } from "../support/hosts.mjs";
import { Project } from "../support/project.mjs";

const action = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));

const NO_DRAFTS = `version: 1
id: no-drafts
statement: Finish a pull request before you open it
checks: [{kind: forbidden_message, of: pull_request, regex: WIP}]
`;

async function runStep(project, id, { name = "push", event = {}, inputs = {}, env = {} }) {
  const step = action.runs.steps.find((candidate) => candidate.id === id);
  const given = { binary: REFLEX, ...inputs };
  const fill = (text) =>
    text.replace(/\$\{\{ inputs\.([\w-]+) \}\}/g, (_, key) => given[key] ?? action.inputs[key].default);
  const [eventFile, outputFile] = ["event.json", "output"].map((file) => join(project.scratch, file));
  project.write(eventFile, JSON.stringify(event)).write(outputFile, "");
  const run = await project.run("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
    cwd: join(project.root, fill(step["working-directory"] ?? ".")),
    env: {
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: eventFile,
      GITHUB_OUTPUT: outputFile,
      RUNNER_TEMP: project.scratch,
      ...Object.fromEntries(Object.entries(step.env ?? {}).map(([key, text]) => [key, fill(text)])),
      ...env,
    },
  });
  const lines = project.read(outputFile).split("\n");
  return { ...run, outputs: Object.fromEntries(lines.map((line) => line.split("="))) };
}

async function check(project, code, context) {
  const run = await runStep(project, "check", context);
  assert.equal(run.code, code, run.output);
  return run;
}

/** A project whose main branch has two rules and an old violation, on a new branch. */
async function branched(t) {
  const project = await Project.taught(t);
  project.write(".reflex/rules/no-drafts.yml", NO_DRAFTS).write("old.py", "print('old')\n");
  const base = await project.commit("Add a rule");
  await project.git("update-ref", "refs/remotes/origin/main", base);
  await project.git("switch", "--create", "topic");
  const pullRequest = (title, body = null) => ({
    name: "pull_request",
    event: { pull_request: { title, body, base: { ref: "main", sha: base } } },
  });
  return { project, base, pullRequest };
}

test("a pull request fails on its own violation, even if it deletes the rule", async (t) => {
  const { project, pullRequest } = await branched(t);
  await project.git("rm", "-r", ".reflex");
  await project.write("new.py", "print(1)\n").commit("Add more");

  const { stdout, outputs } = await check(project, 1, pullRequest("Add more"));

  assert.match(stdout, /^::error file=new\.py,line=1,/m);
  const { results } = JSON.parse(project.read(outputs.sarif)).runs[0];
  const files = results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri);
  assert.deepEqual(files, ["new.py"]);
});

test("an old violation passes, also in a moved file, unless `all` is set", async (t) => {
  const { project, pullRequest } = await branched(t);
  await project.git("mv", "old.py", "moved.py");
  await project.commit("Move a file");

  const { outputs } = await check(project, 0, pullRequest("Move a file"));
  assert.deepEqual(JSON.parse(project.read(outputs.sarif)).runs[0].results, []);
  await check(project, 1, { ...pullRequest("Move a file"), inputs: { all: "true" } });
});

test("a new suppression passes, and reviewers are shown it", async (t) => {
  const { project, pullRequest } = await branched(t);
  project.write("banner.py", "print(1)\n");
  const [{ rule }] = JSON.parse((await project.run("reflex", ["check", "--format=json"])).stdout);
  await project.write("banner.py", `print(1)  # reflex-ignore ${rule}: a banner\n`).commit("Greet");

  const { stdout } = await check(project, 0, pullRequest("Greet"));
  assert.match(stdout, /^::notice file=banner\.py,.*a banner/m);
});

test("a pull request's text is checked, and stays text like the inputs", async (t) => {
  const { project, pullRequest } = await branched(t);
  const shell = `"'; touch ran; $(touch ran) \`touch ran\``;

  const { stdout } = await check(project, 1, pullRequest(shell, `${shell}\r\nWIP`));
  assert.match(stdout, /^::error title=no-drafts::/m);
  for (const since of [shell, "--all"]) {
    assert.match((await check(project, 2, { inputs: { since } })).output, /not a revision/);
  }
  assert.ok(!existsSync(join(project.root, "ran")));
  for (const { run = "" } of action.runs.steps) assert.doesNotMatch(run, /\$\{\{/);
});

test("a push, a new branch, a forced push and a merge group are each compared", async (t) => {
  const { project, base } = await branched(t);
  const violating = await project.write("new.py", "print(1)\n").commit("Add more");
  await project.write("NEWS", "More.\n").commit("Announce it");
  const push = (before) => ({ event: { before, repository: { default_branch: "main" } } });

  await check(project, 0, push(violating));
  const group = { name: "merge_group", event: { merge_group: { base_sha: base } } };
  for (const context of [push(base), push("0".repeat(40)), push("1".repeat(40)), group]) {
    assert.doesNotMatch((await check(project, 1, context)).stdout, /old\.py/);
  }
});

test("a run that would check nothing fails, and says what to change", async (t) => {
  const { project, pullRequest } = await branched(t);
  await project.git("clone", "--depth=1", `file://${project.root}`, "shallow");
  for (const [context, advice] of [
    [{ ...pullRequest("Add more"), inputs: { "working-directory": "shallow" } }, /fetch-depth: 0/],
    [{ ...pullRequest("Add more"), name: "pull_request_target" }, /Use pull_request/],
    [{ name: "schedule" }, /Set the input 'since'/],
    [{ inputs: { all: "yes" } }, /must be true or false/],
    [{ inputs: { "working-directory": "../home" } }, /actions\/checkout/],
  ]) {
    assert.match((await check(project, 2, context)).stdout, advice);
  }
});

test("the cached binary's key follows the action's source", async (t) => {
  const project = await Project.create(t);
  cpSync(join(ROOT, "scripts/action"), join(project.root, "scripts/action"), { recursive: true });
  const env = { GITHUB_ACTION_PATH: project.root, RUNNER_OS: "Linux", RUNNER_ARCH: "X64" };
  const key = async () => (await runStep(project, "source", { env })).outputs.key;

  const first = await key();
  assert.match(first, /^reflex-Linux-X64-[0-9a-f]{40}$/);
  project.write("target/built", "");
  assert.equal(await key(), first);
  project.write("cli/src/main.rs", "fn main() {}\n");
  assert.notEqual(await key(), first);
});
