// A command's output reaches the timeline while the command runs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { startHost } from "../support/hosts.mjs";
import { Project } from "../support/project.mjs";
import { KEY, ScriptedModel } from "./model.mjs";

test("output streams in few pieces, and a cancel ends the command", { timeout: 120_000 }, async (t) => {
  const command = "seq 3000; sleep 800";
  const model = new ScriptedModel([
    { say: { question: null, size: "small", plan: "Count." } },
    { calls: [{ name: "shell", input: { command, seconds: 900 } }] },
  ]);
  const server = createServer((request, response) => model.serve(request.url, request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [host, { root }] = await Promise.all([startHost("native"), Project.create(t)]);
  t.after(() => host.stop().then(() => server.close().closeAllConnections()));
  await host.admin.post("repositories", { name: "shop", source: root });
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const env = { REFLEX_MODEL: "openai", OPENAI_API_KEY: KEY, OPENAI_BASE_URL: url };
  await host.startRunner({ roots: [root], env });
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
