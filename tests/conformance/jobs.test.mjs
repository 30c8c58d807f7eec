import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/process.mjs";
import { assertRefused, FAILED, onEachHost, outline, progress } from "./fixtures.mjs";

const WRITES = {
  heartbeat: {},
  events: { offset: 0, events: [progress("stale")] },
  checkpoint: { state: "stale" },
  finish: { ending: { status: "completed", summary: "stale" } },
};

async function assertLost(job, sender) {
  for (const [action, body] of Object.entries(WRITES)) {
    await assertRefused(job.attempt(action, body, sender), 409, "lease_lost");
  }
}

onEachHost("jobs", (world) => {
  test("runners that claim at the same moment get each job once", async () => {
    const sessions = await Promise.all(Array.from({ length: 6 }, () => world.queued()));
    const claims = Array.from({ length: 10 }, (_, n) =>
      (n % 2 ? world.runner : world.otherRunner).claim(),
    );
    const jobs = (await Promise.all(claims)).filter(Boolean);
    assert.deepEqual(jobs.map((job) => job.session_id).sort(), sessions.map(({ id }) => id).sort());
    await Promise.all(jobs.map((job) => job.finish(FAILED)));
  });

  test(
    "a long poll ends when a job arrives, and the oldest job goes first",
    { timeout: 20_000 },
    async () => {
      const poll = world.runner.claim(25);
      assert.equal(await Promise.race([poll, sleep(500, "held open")]), "held open");
      const [oldest] = [await world.queued(), await world.queued()];
      const job = (await poll) ?? (await world.runner.claim());
      assert.equal(job.session_id, oldest.id);
      await job.finish(FAILED);
    },
  );

  test("a request that is sent again adds nothing", async () => {
    const job = await world.running();
    await Promise.all([job.report(0, "a", "b"), job.report(0, "a", "b")]);
    await job.report(1, "b", "c");
    await assertRefused(
      job.attempt("events", { offset: 4, events: [progress("e")] }),
      409,
      "conflict",
      /offset 3/,
    );
    await Promise.all([job.finish(FAILED), job.finish(FAILED)]);
    await job.finish({ status: "completed", summary: "Second thoughts" });
    assert.deepEqual(outline(await world.log(job.session_id)), [
      "queued",
      "running",
      "a",
      "b",
      "c",
      "failed",
    ]);
  });

  test("a lease is of no use to another runner", async () => {
    const job = await world.running();
    await assertLost(job, world.otherRunner);
    await job.finish(FAILED);
  });

  test("a runner is online once it has asked for work", async () => {
    const runner = await world.addRunner();
    const shown = async () =>
      (await world.member.get("runners")).find(({ id }) => id === runner.id);
    assert.equal((await shown()).online, false);
    await runner.claim();
    assert.partialDeepStrictEqual(await shown(), { online: true, isolation: "bubblewrap" });
  });
});

onEachHost(
  "short leases",
  (world) => {
    const takeOver = () => until(() => world.otherRunner.claim(1), "the lease to expire");

    test("heartbeats keep a lease past its length", async () => {
      const job = await world.running();
      for (const end = Date.now() + 1500 * job.lease_seconds; Date.now() < end; await sleep(200)) {
        await job.post("heartbeat");
        assert.equal(await world.otherRunner.claim(), undefined);
      }
      await job.finish(FAILED);
    });

    test("a silent runner's job goes on from its checkpoint, and its writes are refused", async () => {
      const lost = await world.running();
      await lost.report(0, "first");
      await lost.post("checkpoint", { state: { stage: 3 } });
      const job = await takeOver();
      assert.deepEqual([job.session_id, job.checkpoint], [lost.session_id, { stage: 3 }]);
      await job.report(0, "second");
      await job.finish(FAILED);

      await assertLost(lost);
      const log = outline(await world.log(job.session_id));
      assert.equal(log.join(" "), "queued running first queued running second failed");
    });

    test("a lease expires when no runner is left to ask", async () => {
      const { session_id } = await world.running();
      await until(async () => {
        // `wrangler dev` has no cron of its own, and offers this in its place.
        if (world.kind === "cloudflare")
          await (await fetch(`${world.url}/cdn-cgi/local/scheduled`)).text();
        await sleep(250);
        return (await world.status(session_id)) === "queued";
      }, "the session to be queued again");
    });

    test("a job that three runners abandon fails, and says why", async () => {
      const { session_id } = await world.running();
      await takeOver();
      const last = await takeOver();
      await until(async () => {
        assert.equal(await world.runner.claim(1), undefined);
        return (await world.status(session_id)) === "failed";
      }, "the session to fail");
      assert.match(
        (await world.member.get(`sessions/${session_id}`)).summary,
        /stopped answering 3 times/,
      );
      await assertLost(last);
    });
  },
  { env: { REFLEX_LEASE_SECONDS: "4" } },
);
