// Sessions that go on: follow-ups, plans, questions, cancels and retries.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/process.mjs";
import {
  assertRefused,
  build,
  DONE,
  FAILED,
  lesson,
  onEachHost,
  outline,
  PNG,
  PUBLISHED,
} from "./fixtures.mjs";

const PLAN = { status: "waiting", proposal: { kind: "plan", plan: "1. Do it" } };
const QUESTION = { status: "waiting", proposal: { kind: "question", question: "Which?" } };
const CANCELLED = { status: "cancelled" };

const texts = ({ messages }) => messages.map(({ message }) => message.text);
const isHeld = async (poll) => (await Promise.race([poll, sleep(500, "held")])) === "held";

onEachHost("steering", (world) => {
  const act = (job, action, body) =>
    world.member.request("POST", `sessions/${job.session_id}/${action}`, body);

  test("a decision answers only the proposal that it names", async () => {
    const job = await world.started();
    const decide = (fields) => world.member.request("POST", `sessions/${job.session_id}/decision`, fields);
    await job.finish(PLAN);
    const stale = (await world.session(job.session_id)).proposal_seq;
    await world.say(job.session_id, "Think again");
    await (await world.runner.claim()).finish(PLAN);

    for (const verdict of ["approve", "reject"]) {
      await assertRefused(decide({ verdict, proposal_seq: stale }), 409, "conflict", /replaced/);
      await assertRefused(decide({ verdict }), 409, "conflict", /proposal_seq/);
    }
    const { proposal_seq } = await world.session(job.session_id);
    await assertRefused(decide({ verdict: "approve", proposal_seq, plna: "" }), 400, "invalid_request", /plna/);
    assert.equal((await decide({ verdict: "approve", proposal_seq })).body.status, "queued");
    for await (const { seq, body } of world.member.events(job.session_id)) {
      if (seq !== proposal_seq) continue;
      return assert.equal(body.type, "approval_requested");
    }
  });

  test("the long poll sleeps through events, and wakes for a message", async () => {
    const job = await world.started();
    const poll = job.post("heartbeat", { after: 0, wait_seconds: 25 });
    await job.report(0, "busy");
    assert.ok(await isHeld(poll));
    await world.say(job.session_id, " Use cents\r\nnot floats ");
    const steering = await poll;
    assert.deepEqual([steering.cancelled, texts(steering)], [false, ["Use cents\nnot floats"]]);

    const heard = steering.messages[0].seq;
    const next = job.post("heartbeat", { after: heard, wait_seconds: 25 });
    assert.ok(await isHeld(next));
    await job.post("finish", { ending: DONE, heard });
    assert.deepEqual(await next, { cancelled: false, messages: [] });
    assert.equal(await world.status(job.session_id), "completed");
  });

  for (const ending of [DONE, FAILED, PLAN]) {
    test(`a message that races with "${ending.status}" is never lost`, async () => {
      for (let round = 0; round < 4; round++) {
        const job = await world.started();
        const racers = [() => job.finish(ending), () => world.say(job.session_id, "One more")];
        await Promise.all((round % 2 ? racers.reverse() : racers).map((start) => start()));
        const next = await world.runner.claim();
        assert.deepEqual([texts(next), next.decision], [["One more"], null]);
        assert.equal(await world.runner.claim(), undefined);
        await next.finish(DONE);
      }
    });
  }

  test("a job carries the messages that its checkpoint has not taken in", async () => {
    const first = await world.started();
    await world.say(first.session_id, "one");
    await world.say(first.session_id, "two");
    const [one] = (await first.post("heartbeat")).messages;
    await first.post("checkpoint", { state: { step: 1 }, heard: one.seq });
    await first.post("finish", { ending: DONE, heard: one.seq });
    const second = await world.runner.claim();
    assert.deepEqual([texts(second), second.checkpoint], [["two"], { step: 1 }]);

    // A runner that fails before it reads them must not be handed them for ever.
    await second.finish(FAILED);
    assert.equal(await world.status(first.session_id), "failed");
  });

  test("a session that ended starts again, and its log goes on", async () => {
    const job = await world.started();
    await job.finish(DONE);
    const before = await world.log(job.session_id);
    const query = `?after=${before.length}`;
    assert.deepEqual(await world.log(job.session_id, { query }), []);
    const following = world.member.events(job.session_id, { query: `${query}&follow=true` });
    const next = following.next();
    assert.ok(await isHeld(next));

    const message = { text: "", images: [{ media_type: "image/jpeg", base64: `${PNG.base64}\n` }] };
    const { body } = await act(job, "messages", message);
    assert.deepEqual([body.status, body.summary], ["queued", null]);
    assert.deepEqual((await next).value.body, {
      type: "person_said",
      by: "Zoë",
      message: { text: "", images: [PNG] },
    });
    await following.return();
    await (await world.runner.claim()).finish(FAILED);
    const log = await world.log(job.session_id);
    assert.deepEqual(outline(log.slice(-3)), ["queued", "running", "failed"]);
  });

  test("only a Build takes messages, and only so many that it has not read", async () => {
    const learning = await world.running();
    await assertRefused(act(learning, "messages", { text: "Hello" }), 409, "conflict", /takes no messages/);
    await learning.finish(FAILED);

    const { id } = await world.member.post("sessions", build("Add refunds"));
    const image = { ...PNG, base64: PNG.base64.padEnd(4 << 20, "A") };
    const send = () => act({ session_id: id }, "messages", { text: "x", images: [image, image] });
    assert.equal((await send()).status, 200);
    await assertRefused(send(), 409, "conflict", /yet to read/);
  });

  test("an edited plan reaches the runner beside the proposed one", async () => {
    const job = await world.started();
    await job.finish(PLAN);
    assert.equal((await world.session(job.session_id)).waits_for, "plan");
    for (const wrong of [{ plan: " " }, { plan: "x".repeat(50_001) }, { lessons: [] }]) {
      await assertRefused(
        act(job, "decision", { verdict: "approve", ...wrong }),
        400,
        "invalid_request",
      );
    }
    await act(job, "decision", { verdict: "approve", plan: "1. Mine\r\n2. Too\r\n" });
    const next = await world.runner.claim();
    assert.deepEqual([next.decision.plan, next.proposal], ["1. Mine\n2. Too", PLAN.proposal]);
    await next.finish(DONE);
  });

  test("a plan that is sent back as it was proposed is no edit", async () => {
    const job = await world.started();
    await job.finish(PLAN);
    await act(job, "decision", { verdict: "approve", plan: PLAN.proposal.plan });
    const next = await world.runner.claim();
    assert.deepEqual(next.decision, { verdict: "approve" });
    await next.finish(DONE);
  });

  test("a rejected plan ends the Plan phase", async () => {
    const job = await world.started();
    await job.finish(PLAN);
    await act(job, "decision", { verdict: "reject" });
    const [report, status] = (await world.log(job.session_id)).slice(-2).map(({ body }) => body);
    assert.deepEqual(
      [report.phase, report.outcome, status.status],
      ["plan", "not_run", "rejected"],
    );
  });

  test("a question takes an answer, not a decision", async () => {
    const job = await world.started();
    await job.finish(QUESTION);
    for (const verdict of ["approve", "reject"]) {
      await assertRefused(act(job, "decision", { verdict }), 409, "conflict", /with a message/);
    }
    await world.say(job.session_id, "The left one");
    const next = await world.runner.claim();
    assert.deepEqual([texts(next), next.proposal], [["The left one"], null]);
    await next.finish(DONE);
  });

  test("a queued or waiting session is cancelled at once", async () => {
    for (const session_id of [await world.waiting(), (await world.queued()).id]) {
      for (let round = 0; round < 2; round++) {
        const { body } = await act({ session_id }, "cancel");
        assert.deepEqual([body.status, body.summary], ["cancelled", "Cancelled by Zoë"]);
      }
    }
    assert.equal(await world.runner.claim(), undefined);
    const job = await world.started();
    await job.finish(DONE);
    await assertRefused(act(job, "cancel"), 409, "conflict");
  });

  for (const ending of [CANCELLED, PLAN]) {
    test(`a cancel overrules earlier messages when the runner says "${ending.status}"`, async () => {
      const job = await world.started();
      await world.say(job.session_id, "Never mind");
      const poll = job.post("heartbeat", { after: 1000, wait_seconds: 25 });
      assert.ok(await isHeld(poll));
      const { body } = await act(job, "cancel");
      assert.deepEqual(
        [body.status, body.cancelling, (await poll).cancelled],
        ["running", true, true],
      );
      await job.finish(ending);
      assert.partialDeepStrictEqual(await world.session(job.session_id), {
        status: "cancelled",
        summary: "Cancelled by Zoë",
        cancelling: false,
      });
    });
  }

  test("a message that follows a cancel starts a new turn", async () => {
    const job = await world.started();
    await act(job, "cancel");
    await world.say(job.session_id, "Do this instead");
    const [{ seq }] = (await job.post("heartbeat")).messages;
    await job.post("finish", { ending: CANCELLED, heard: seq });
    const next = await world.runner.claim();
    assert.deepEqual(texts(next), ["Do this instead"]);
    assert.equal((await next.post("heartbeat", { after: seq })).cancelled, false);
    await next.finish(DONE);
  });

  test("a push that failed is retried under the same approval", async () => {
    const session_id = await world.waiting([lesson("retried")]);
    await assertRefused(act({ session_id }, "retry"), 409, "conflict", /failed/);
    await act({ session_id }, "decision", { verdict: "approve" });
    await (await world.runner.claim()).finish(FAILED);

    const retry = () => world.admin.request("POST", `sessions/${session_id}/retry`);
    const statuses = (await Promise.all([retry(), retry()])).map(({ status }) => status);
    assert.deepEqual(statuses.sort(), [200, 409]);
    const job = await world.runner.claim();
    assert.deepEqual([job.decision, job.proposal], [{ verdict: "approve" }, null]);
    await job.finish({ ...DONE, published: PUBLISHED });
    assert.equal((await world.member.get("repositories/shop/rules/retried")).approved_by, "Zoë");
  });

  test("saved work is read from a checkpoint of 30 MiB, which the next job gets whole", async () => {
    const job = await world.started();
    const work = () => world.member.get(`sessions/${job.session_id}/work`);
    assert.deepEqual(await work(), []);
    const saved = [{ repository: "shop", ...PUBLISHED, pushed: false, patch: "ZGlmZg==" }];
    const state = { talk: "é".repeat(15 << 20), work: saved };
    await job.post("checkpoint", { state });
    assert.deepEqual(await work(), saved);
    await job.finish(FAILED);
    await act(job, "retry");
    const next = await world.runner.claim();
    assert.ok(next.checkpoint.talk === state.talk);
    await next.finish(DONE);
  });
});

onEachHost(
  "steering under short leases",
  (world) => {
    test("a cancelled session whose runner has died ends with the lease", async () => {
      const { session_id } = await world.started();
      await world.member.post(`sessions/${session_id}/cancel`);
      await until(async () => {
        assert.equal(await world.runner.claim(1), undefined);
        return (await world.status(session_id)) === "cancelled";
      }, "the session to be cancelled");
    });

    test("a long poll returns while the lease still holds", async () => {
      const job = await world.started();
      for (let round = 0; round < 4; round++) await job.post("heartbeat", { wait_seconds: 25 });
      await job.finish(DONE);
      assert.equal(await world.status(job.session_id), "completed");
    });
  },
  { env: { REFLEX_LEASE_SECONDS: "4" } },
);
