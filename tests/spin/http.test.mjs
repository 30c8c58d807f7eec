// Requests to and from the Spin component, beyond the conformance suite.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertRefused } from "../conformance/fixtures.mjs";
import { SETTINGS } from "../integrations/fixtures.mjs";
import { CONTRIBUTOR, withSlack } from "../integrations/slack/fixtures.mjs";
import { FakeSlack } from "../integrations/slack/server.mjs";
import { ROOT, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";

/** Longer than Spin keeps an idle instance by default. */
const SLOW_MS = 3000;

describe("a demo on spin", () => {
  let host;
  before(async () => (host = await startHost("spin", { demo: true })));
  after(() => host?.stop());

  test("serves every file of the page", async () => {
    const dist = join(ROOT, "frontend/dist");
    const files = readdirSync(dist, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
    assert.ok(files.length > 2);
    for (const path of files.map((it) => join(it.parentPath, it.name))) {
      const response = await fetch(`${host.url}/${relative(dist, path)}`);
      assert.ok(readFileSync(path).equals(await response.bytes()), path);
    }
  });

  test("does not let a client name its own address", async () => {
    const visit = (n) => host.client().request("POST", "visit", undefined, { "spin-client-addr": `192.0.2.${n}:1` });
    for (let n = 0; n < 30; n++) assert.equal((await visit(n)).status, 200);
    await assertRefused(visit(30), 429, "rate_limited", /too many visitors/);
  });
});

test("a host that spin.toml does not allow is not called, and the error gives the way out", async (t) => {
  const slack = await FakeSlack.start();
  t.after(() => slack.stop());
  const host = await startHost("spin", { env: { ...SETTINGS, SPIN_VARIABLE_FORGE_ORIGIN: undefined } });
  t.after(() => host.stop());
  await assertRefused(host.admin.request("PUT", "slack", slack.asApp), 502, "upstream", /forge_origin/);
  assert.deepEqual(slack.calls, []);
});

/**
 * Slack takes its time over a session's first message. Calls `meanwhile` until nothing is in flight,
 * and resolves to whether the post had to wait for its lease to end.
 */
async function postSlowly(t, { slack, channel, data }, meanwhile) {
  const database = new DatabaseSync(join(data, "sqlite_db.db"), { timeout: 5000 });
  t.after(() => database.close());
  const leaseEnd = () => database.prepare("SELECT max(due_at) AS at FROM outbox WHERE lease IS NOT NULL").get().at;
  const answered = Promise.withResolvers();
  slack.intercepts.set("chat.postMessage", async (real) => {
    const [answer, end] = [real(), leaseEnd()];
    await sleep(SLOW_MS);
    answered.resolve(end);
    return answer;
  });
  await channel.command(CONTRIBUTOR, "build repo:shop refunds");
  const end = await answered.promise;
  await until(async () => (await meanwhile(), leaseEnd() === null), "the outbox to clear", 90);
  return Date.now() >= end;
}

withSlack(
  "work after the answer",
  (world) => {
    test("is finished, though no further request comes", async (t) => {
      const waited = await postSlowly(t, world, () => {});
      assert.deepEqual([waited, world.channel.posts.length], [false, 1]);
    });
  },
  { hosts: ["spin"] },
);

withSlack(
  "work that Spin's default flags cut off",
  (world) => {
    test("is taken up again, and nothing is lost or repeated", async (t) => {
      const waited = await postSlowly(t, world, () => world.admin.get("/healthz"));
      assert.deepEqual([waited, (await world.sessions()).length, world.channel.posts.length], [true, 1, 1]);
    });
  },
  { hosts: ["spin"], env: { REFLEX_TEST_SPIN_DEFAULTS: "1", REFLEX_LEASE_SECONDS: "5" } },
);
