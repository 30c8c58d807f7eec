// A command's output reaches the timeline while the command runs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startHost } from "../support/hosts.mjs";
import { Project } from "../support/project.mjs";
import { ScriptedModel } from "./model.mjs";

test("output streams in few pieces, and a cancel ends the command", { timeout: 120_000 }, async (t) => {
  const command = "seq 3000; sleep 800";
  const model = await ScriptedModel.start([
    { say: { question: null, size: "small", plan: "Count." } },
    { calls: [{ name: "shell", input: { command, seconds: 900 } }] },
  ]);
  const [host, { root }] = await Promise.all([startHost("native"), Project.create(t)]);
  t.after(() => host.stop().then(model.stop));
  await host.admin.post("repositories", { name: "shop", source: root });
  await host.startRunner({ roots: [root], env: model.env });
  const task = { kind: "build", request: { text: "Count" } };
  const { id } = await host.admin.post("sessions", { repository: "shop", task });

  const pieces = [];
  let finished;
  for await (const { body } of host.admin.events(id)) {
    if (body.type === "tool_finished") finished = body;
    if (body.type !== "console") continue;
    pieces.push(body.text);
    if (pieces.join("").endsWith("\n3000\n")) await host.admin.post(`sessions/${id}/cancel`);
  }
  assert.equal(pieces.join("").split("\n").length, 3001);
  assert.ok(pieces.length < 30, `${pieces.length} pieces`);
  assert.equal(finished.summary, "Interrupted");
  assert.equal((await host.admin.get(`sessions/${id}`)).status, "cancelled");
});
