// Requests that arrive twice, or late.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, build, DONE, onEachHost } from "./fixtures.mjs";

onEachHost("repeats", (world) => {
  const send = (key, path, body, sender = world.admin) =>
    sender.request("POST", path, body, { "idempotency-key": key });

  test("a session or a message with an `Idempotency-Key` is acted on once", async () => {
    const starts = await Promise.all([1, 2, 3].map(() => send("start", "sessions", build("Add refunds"))));
    const { id } = starts[0].body;
    assert.deepEqual(starts.map(({ status, body }) => [status, body.id]), Array(3).fill([201, id]));

    const say = (key) => send(key, `sessions/${id}/messages`, { text: "In cents" });
    const said = await Promise.all([say("one"), say("one"), say("two")]);
    assert.deepEqual(said.map(({ status }) => status), [200, 200, 200]);
    const job = await world.runner.claim();
    assert.equal(job.messages.length, 2);
    await job.finish(DONE);
    assert.equal((await say("one")).body.status, "completed");

    await assertRefused(send("start", "sessions", build("Add taxes")), 409, "conflict");
    await assertRefused(say("start"), 409, "conflict");
    await assertRefused(say("x".repeat(256)), 400, "invalid_request");
    assert.equal(await world.runner.claim(), undefined);
  });

  test("a key is its sender's own, and a refused request does not use it up", async () => {
    const { token } = await world.admin.post("members", { name: "colleague", role: "contributor" });
    await assertRefused(send("shared", "sessions", build("Add refunds", { repository: "absent" })), 404, "not_found");
    const ours = await send("shared", "sessions", build("Add refunds"));
    const theirs = await send("shared", "sessions", build("Add refunds"), world.client(token));
    assert.notEqual(ours.body.id, theirs.body.id);
    for (const { body } of [ours, theirs]) await world.admin.post(`sessions/${body.id}/cancel`);
  });

  test("a checkpoint that arrives after a later one is passed over", async () => {
    const { id } = await world.admin.post("sessions", build("Add refunds"));
    let job = await world.runner.claim();
    for (const [saves, kept] of [
      [[[1, "later"], [0, "earlier"]], "later"],
      [[[0, null]], null],
      [[[0, "a new lease counts anew"]], "a new lease counts anew"],
    ]) {
      for (const [number, state] of saves) await job.post("checkpoint", { number, state });
      assert.deepEqual(await world.admin.get(`sessions/${id}/work`), []);
      await job.finish(DONE);
      await world.admin.post(`sessions/${id}/messages`, { text: "Go on" });
      job = await world.runner.claim();
      assert.equal(job.checkpoint ?? null, kept);
    }
    await job.finish(DONE);
  });
});
