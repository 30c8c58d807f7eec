import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertRefused,
  FAILED,
  lesson,
  onEachHost,
  outline,
  progress,
  PUBLISHED,
} from "./fixtures.mjs";

onEachHost("sessions", (world) => {
  const decide = (session, decision) =>
    world.member.request("POST", `sessions/${session}/decision`, decision);

  test("an approval queues a job that carries the checkpoint and the decision", async () => {
    const first = await world.running({ words: " Use the logger.\r\nAlways. " });
    const session = first.session_id;
    assert.deepEqual([first.checkpoint, first.decision], [null, null]);
    await first.report(0, "reading");
    await first.post("checkpoint", { state: { stage: 7 } });
    await first.finish({
      status: "waiting",
      proposal: { kind: "lessons", lessons: [lesson("a")], files: [] },
    });
    assert.equal(await world.runner.claim(), undefined, "a waiting session holds no runner");

    assert.equal((await decide(session, { verdict: "approve" })).body.status, "queued");
    const second = await world.otherRunner.claim();
    assert.deepEqual([second.checkpoint, second.decision], [{ stage: 7 }, { verdict: "approve" }]);
    await second.finish({ status: "completed", summary: "Remembered", published: PUBLISHED });

    const { title, summary, phases, created_by } = await world.member.get(`sessions/${session}`);
    assert.deepEqual(
      [title, summary, phases.length, created_by],
      ["Use the logger.", "Remembered", 8, "Zoë"],
    );
    const log = await world.log(session);
    const expected =
      "queued running reading approval_requested waiting decided queued running completed";
    assert.equal(outline(log).join(" "), expected);
    assert.deepEqual(
      log.map(({ seq }) => seq),
      [1, 2, 3, 4, 5, 6, 7, 8, 9],
    );
  });

  test("a rejection ends the session with no runner, and Remember is not run", async () => {
    const session = await world.waiting();
    const { body } = await decide(session, { verdict: "reject", reason: "Too broad" });
    assert.deepEqual([body.status, body.summary], ["rejected", "Rejected by Zoë: Too broad"]);
    assert.equal(await world.runner.claim(), undefined);
    const { phase, outcome } = (await world.log(session)).at(-2).body;
    assert.deepEqual([phase, outcome], ["remember", "not_run"]);
  });

  test("of decisions made at the same moment, one counts", async () => {
    const session = await world.waiting();
    const verdicts = ["approve", "reject", "approve", "reject", "approve"];
    const answers = await Promise.all(verdicts.map((verdict) => decide(session, { verdict })));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409, 409, 409, 409]);
    await (await world.runner.claim())?.finish(FAILED);
    assert.equal(outline(await world.log(session)).filter((word) => word === "decided").length, 1);
  });

  test("a decision must fit the proposal", async () => {
    const session = await world.waiting([lesson("a")]);
    for (const lessons of [
      [],
      [{ id: "b" }],
      [{ id: "a" }, { id: "a" }],
      [{ id: "a", statement: "two\nlines" }],
    ]) {
      await assertRefused(decide(session, { verdict: "approve", lessons }), 400, "invalid_request");
    }
    assert.equal(await world.status(session), "waiting");
    await assertRefused(decide((await world.queued()).id, { verdict: "approve" }), 409, "conflict");
  });

  // The reader would look for itself after 15 seconds, so the time limit tests the signal.
  test("each event reaches an open stream as it happens", { timeout: 60_000 }, async () => {
    const job = await world.running();
    const stream = world.member.events(job.session_id, { query: "?after=1" });
    assert.equal((await stream.next()).value.body.status, "running");
    for (let offset = 0; offset < 10; offset++) {
      const arrival = stream.next();
      await job.report(offset, `line\n${offset}\r\n\ndata: x`);
      assert.equal((await arrival).value.body.message, `line\n${offset}\r\n\ndata: x`);
    }
    await job.finish(FAILED);
    assert.deepEqual(outline(await Array.fromAsync(stream)), ["failed"]);
  });

  test("a dropped stream resumes with nothing lost or repeated", async () => {
    const job = await world.running();
    await job.report(0, "one");
    for await (const { seq } of world.member.events(job.session_id)) if (seq === 3) break;
    await job.report(1, "two");
    await job.finish(FAILED);

    const resumed = await world.log(job.session_id, {
      headers: { "last-event-id": "3" },
      query: "?after=1",
    });
    assert.deepEqual(outline(resumed), ["two", "failed"]);
    assert.equal(
      (await world.member.request("GET", `sessions/${job.session_id}/events?after=5`)).status,
      204,
    );
  });

  test("a long log with events larger than a row arrives whole and in order", async () => {
    const job = await world.running();
    const messages = Array.from({ length: 500 }, (_, n) =>
      n % 250 === 7 ? "é".repeat(1_200_000) : `${n}`,
    );
    await job.report(0, ...messages);
    await job.finish(FAILED);
    assert.ok(
      outline(await world.log(job.session_id))
        .slice(2, -1)
        .join() === messages.join(),
    );
  });

  test("full batches of small and of heavily escaped events arrive whole and in order", async () => {
    const job = await world.running();
    const small = Array.from({ length: 6000 }, (_, n) => `${n}`);
    const escaped = Array.from({ length: 200 }, (_, n) => `${n}${'"\\🦀\n'.repeat(3000)}`);
    for (let sent = 0; sent < small.length; sent += 500) {
      await job.report(sent, ...small.slice(sent, sent + 500));
    }
    await job.report(small.length, ...escaped);
    await job.finish(FAILED);
    const messages = outline(await world.log(job.session_id)).slice(2, -1);
    assert.ok(messages.join() === [...small, ...escaped].join());
  });

  test("a runner cannot log what only the server may, or too much at once", async () => {
    const job = await world.running();
    const decided = { type: "decided", decision: { verdict: "approve" }, by: "Zoë" };
    for (const events of [[decided], Array(501).fill(progress("x"))]) {
      await assertRefused(job.attempt("events", { offset: 0, events }), 400, "invalid_request");
    }
    await job.finish(FAILED);
    assert.deepEqual(outline(await world.log(job.session_id)), ["queued", "running", "failed"]);
  });

  test("lists come newest first, in pages that a new session does not shift", async () => {
    const { name: repository } = await world.addRepository();
    const ids = [await world.waiting(undefined, { repository })];
    for (let count = 0; count < 4; count++) ids.unshift((await world.queued({ repository })).id);
    const list = (query) => world.member.get(`sessions?repository=${repository}&${query}`);

    const first = await list("limit=3");
    await world.queued({ repository });
    const second = await list(`limit=3&cursor=${first.next}`);
    assert.deepEqual(
      [...first.sessions, ...second.sessions].map(({ id }) => id),
      ids,
    );
    assert.equal(second.next, null);
    assert.deepEqual(
      (await list("status=waiting")).sessions.map(({ id }) => id),
      ids.slice(-1),
    );
  });
});
