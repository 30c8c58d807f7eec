// The queue's order, runners' replicas, and what Prometheus reads.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import {
  build,
  DONE,
  FAILED,
  onEachHost,
  outline,
  prevented,
  runnerClient,
  spent,
} from "./fixtures.mjs";

/** Prometheus's own parser for Python. It gives each sample under `name{label values}`. */
const PARSE = `
import json, sys
from prometheus_client.parser import text_string_to_metric_families as parse
families = list(parse(sys.stdin.read()))
assert all(family.type != "unknown" and family.documentation for family in families)
print(json.dumps({f"{it.name}{{{','.join(it.labels.values())}}}": it.value
                  for family in families for it in family.samples}))`;

onEachHost("operation", (world) => {
  async function scrape(api = world.admin) {
    const input = await api.get("monitoring/metrics");
    return JSON.parse(execFileSync("python3", ["-c", PARSE], { input }));
  }

  test("repositories take turns, however many jobs one has queued", async () => {
    const queue = async (...names) => {
      for (const repository of names) await world.queued({ repository });
    };
    const serve = async (count) => {
      let served = "";
      while (served.length < count) {
        const job = await world.runner.claim();
        served += job.repositories[0].name;
        await job.finish(DONE);
      }
      return served;
    };
    for (const name of "ABC") await world.addRepository(name);
    await queue(..."AAAAAAAA");
    assert.equal(await serve(2), "AA");
    await queue(..."BBC");
    assert.equal(await serve(5), "BCABA");

    // Nor do two that keep coming back starve the one with the backlog.
    let served = "";
    await queue(..."BC");
    while (served.length < 9) {
      const name = await serve(1);
      served += name;
      if (name !== "A") await queue(name);
    }
    assert.equal(served, "BCABCABCA");
  });

  test("jobs that were cancelled cost their repository no turn", async () => {
    for (const name of "DE") await world.addRepository(name);
    for (let n = 0; n < 4; n++) await world.queued({ repository: "D" });
    for (let n = 0; n < 4; n++) {
      await world.member.post(`sessions/${(await world.queued({ repository: "E" })).id}/cancel`);
    }
    await world.queued({ repository: "E" });
    const jobs = [await world.runner.claim(), await world.runner.claim()];
    assert.deepEqual(jobs.map((job) => job.repositories[0].name), ["D", "E"]);
    for (const job of jobs) await job.finish(DONE);
  });

  test("replicas share a token, and one that leaves hands back only its own job", async () => {
    const { id, token } = await world.addRunner();
    const [first, second] = ["one", "two"].map((instance) =>
      runnerClient(world.client(token), { instance, slots: 3 }),
    );
    const shown = async () => (await world.member.get("runners")).find((it) => it.id === id);
    const before = await world.admin.get("monitoring/queue");
    for (let n = 0; n < 3; n++) await world.queued();
    const [left, kept] = [await first.claim(), await second.claim()];
    assert.partialDeepStrictEqual(await shown(), { online: true, instances: 2 });
    assert.deepEqual(await world.admin.get("monitoring/queue"), {
      ...{ queued: 1, running: 2, depth: 3 },
      ...{ runners: before.runners + 2, slots: before.slots + 6 },
    });

    await world.otherRunner.post("runner/leave", { instance: "two" });
    await first.post("runner/leave", { instance: "one" });
    assert.equal((await shown()).instances, 1);
    await kept.finish(DONE);
    const resumed = await second.claim();
    assert.equal(resumed.id, left.id);
    await resumed.finish(DONE);
    await second.post("runner/leave", { instance: "two" });
    assert.partialDeepStrictEqual(await shown(), { online: false, instances: 0 });
  });

  test("a job that is handed back keeps its checkpoint, and a cancel still holds", async () => {
    let job = await world.running();
    for (let stage = 1; stage <= 2; stage++) {
      await job.post("checkpoint", { state: stage });
      await job.post("hand-back");
      const [old, next] = [job, await world.otherRunner.claim()];
      await old.post("hand-back");
      assert.equal((await old.attempt("heartbeat")).body.code, "lease_lost");
      assert.equal((job = next).checkpoint, stage);
    }
    await world.member.post(`sessions/${job.session_id}/cancel`);
    await job.post("hand-back");
    assert.equal(
      outline(await world.log(job.session_id)).join(" "),
      "queued running queued running queued running cancelled",
    );
  });

  test("metrics count what happened, for a token that can do nothing else", async () => {
    const { secret } = await world.admin.post("tokens", { name: "Scraper", scopes: ["monitor"] });
    const before = await scrape(world.client(secret));
    const model = 'odd "name" \\ with\na break';
    const job = await world.started(build("A secret plan"));
    await job.emit(spent({ input_tokens: 7, usd: 0.25 }, { model }), prevented("shop", {}));
    await job.emit(spent({ input_tokens: 3, output_tokens: 2, usd: 0.5 }, { model }));
    await job.post("hand-back");
    await (await world.runner.claim()).finish(FAILED);
    await world.queued();

    const after = await scrape(world.client(secret));
    const changes = Object.entries(after)
      .map(([name, value]) => [name, value - (before[name] ?? 0)])
      .filter(([name, change]) => change && !/seconds(\{|_sum|_bucket\{\d)|runner/.test(name));
    assert.deepEqual(Object.fromEntries(changes), {
      "reflex_queue_depth{}": 1,
      "reflex_jobs{queued}": 1,
      "reflex_mistakes_prevented_total{}": 1,
      "reflex_sessions_ended_total{failed}": 1,
      "reflex_jobs_interrupted_total{handed_back}": 1,
      "reflex_job_wait_seconds_bucket{+Inf}": 2,
      "reflex_job_wait_seconds_count{}": 2,
      [`reflex_model_tokens_total{${model},input}`]: 10,
      [`reflex_model_tokens_total{${model},output}`]: 2,
      [`reflex_model_cost_usd_total{${model}}`]: 0.75,
    });
    assert.equal(after["reflex_job_wait_seconds_bucket{300}"], after["reflex_job_wait_seconds_count{}"]);
    assert.doesNotMatch(Object.keys(after).join(), /shop|Zoë|secret/);
  });
});
