// A runner with a model: the operator chooses it, and the timeline says what it did.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { KEY, ScriptedModel } from "./model.mjs";

const model = await ScriptedModel.start();
let host;

before(async () => {
  host = await startHost("native");
  const source = join(host.scratch, "shop");
  mkdirSync(source);
  const git = (...args) => execFileSync("git", args, { cwd: source });
  git("init", "--quiet");
  git(
    "-c",
    "user.name=Developer",
    "-c",
    "user.email=developer@example.com",
    "commit",
    "--quiet",
    "--allow-empty",
    "--message",
    "Start",
  );
  await host.admin.post("repositories", { name: "shop", source });

  const settings = join(host.scratch, "models.toml");
  writeFileSync(settings, `use.learn = "anthropic/scripted"\nproviders.anthropic.url = "${model.url}"`);
  const env = { REFLEX_MODEL_SETTINGS: settings, ANTHROPIC_API_KEY: KEY };
  await host.startRunner({ roots: [source], env });
});

after(async () => {
  await host?.stop();
  model.stop();
});

async function teach(...steps) {
  model.steps.push(...steps);
  const files = [{ path: "Dockerfile", before: "FROM node\n", after: "FROM node:24.1\n" }];
  const task = { kind: "learn", correction: { versions: { from: "files", files } } };
  const { id } = await host.admin.post("sessions", { repository: "shop", task });
  const settled = async () => {
    const session = await host.admin.get(`sessions/${id}`);
    return !["queued", "running"].includes(session.status) && session;
  };
  const session = await until(settled, "the proof");
  assert.deepEqual(model.faults, []);
  return session;
}

test("a model's lesson is proved, and waits for a human", async () => {
  const example = (code) => [{ path: "api/Dockerfile", code }];
  const lesson = {
    wording: { id: "pin-images", statement: "Pin each base image.", rationale: "Tags move." },
    assertions: {
      ...{ include: ["**/Dockerfile"], exclude: [] },
      checks: "- {kind: forbidden_text, regex: '^FROM [^:\\s]+$'}",
      ...{ bad: example("FROM python\n"), good: example("FROM python:3.13\n") },
    },
  };
  const session = await teach(
    { error: "overloaded" },
    { say: { rewordings: [], lessons: [lesson] } },
  );
  assert.equal(session.status, "waiting", session.summary);
  let timeline = "";
  for await (const { body } of host.admin.events(session.id)) {
    timeline += JSON.stringify(body);
    if (body.type === "approval_requested") break;
  }
  assert.match(timeline, /again in .* after HTTP 529.*proposed 1 lesson: 1 turn.*Pin each base image/);
  assert.ok(!timeline.includes(KEY));
});

test("a provider's failure fails the session, and says why", async () => {
  const session = await teach({ error: "billing" });
  assert.equal(session.status, "failed");
  assert.match(session.summary, /anthropic\/scripted .* has no credit/);
});
