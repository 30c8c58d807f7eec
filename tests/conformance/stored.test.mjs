// Behaviour of the application that is staged through its database, which only the native host
// lets a test open.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { until } from "../support/process.mjs";
import {
  assertRefused,
  build,
  delivered,
  FAILED,
  lesson,
  newSession,
  onHost,
  progress,
  spent,
} from "./fixtures.mjs";

onHost("native", "stored state", (world) => {
  function execute(sql, ...values) {
    const database = new DatabaseSync(join(world.data, "reflex.db"));
    database.exec("PRAGMA busy_timeout = 5000");
    database.prepare(sql).run(...values);
    database.close();
  }

  test("an invitation expires", async () => {
    const { url } = await world.admin.post("invitations", { name: "Late", role: "viewer" });
    execute("UPDATE invitations SET expires_at = ?", Date.now() - 1000);
    const code = new URL(url).hash.slice(1);
    assert.equal((await world.client().request("POST", "join", { code })).status, 401);
    assert.deepEqual(await world.admin.get("invitations"), []);
  });

  test("another workspace's admin and runner see and change nothing of this one", async () => {
    const [outsider, runner] = [
      await world.addMember("Outsider", "admin"),
      await world.addRunner(),
    ];
    execute("INSERT INTO workspaces (id) VALUES ('other')");
    execute(
      "UPDATE principals SET workspace_id = 'other' WHERE id IN (?, ?)",
      outsider.id,
      runner.id,
    );
    await world.published([lesson("a")]);
    const session = await world.waiting();
    await world.queued();
    const [shop] = await world.member.get("repositories");

    assert.equal(await runner.claim(), undefined);
    const ids = async (path) => (await outsider.get(path)).map(({ id }) => id);
    assert.deepEqual(
      [await ids("members"), await ids("runners"), await ids("repositories")],
      [[outsider.id], [runner.id], []],
    );
    assert.deepEqual(
      [(await outsider.get("sessions")).sessions, (await outsider.get("rules")).rules],
      [[], []],
    );
    const { sessions, rules, eval_cases, repositories } = await outsider.get("metrics");
    assert.equal(
      Math.max(...Object.values(sessions), ...Object.values(rules), eval_cases, repositories),
      0,
    );
    for (const request of [
      ["GET", `sessions/${session}`],
      ["GET", `sessions/${session}/events`],
      ["GET", `sessions?repository=${shop.id}`],
      ["GET", `repositories/${shop.id}/rules/a`],
      ["POST", `sessions/${session}/decision`, { verdict: "approve" }],
      ["POST", "sessions", newSession({ repository: shop.id })],
      ["POST", `sessions/${session}/messages`, { text: "Hello" }],
      ["POST", `sessions/${session}/cancel`],
      ["POST", `sessions/${session}/retry`],
      ["GET", `sessions/${session}/work`],
      ["GET", `metrics/trends?repository=${shop.id}`],
      ["POST", "catches", { source: "laptop", repository: shop.id, fixed: [] }],
      ["POST", "members/owner/sign-in-link"],
      ["PUT", `repositories/${shop.id}`, { name: "mine", source: "/srv/mine" }],
      ["DELETE", `members/${world.member.id}`],
      ["DELETE", `runners/${world.runner.id}`],
    ]) {
      await assertRefused(outsider.request(...request), 404, "not_found");
    }
  });

  test("links and cookies expire, and tokens do not", async () => {
    const code = async () => new URL(await world.signInLink(world.member.id)).hash.slice(1);
    const signIn = (code) => world.client().request("POST", "sign-in", { code });
    const cookie = (await signIn(await code())).headers.get("set-cookie").split(";")[0];
    const me = async () =>
      (await world.client().request("GET", "me", undefined, { cookie })).status;
    const passDays = (days) =>
      execute("UPDATE credentials SET expires_at = expires_at - ?", days * 86_400_000);

    const unused = await code();
    passDays(1);
    assert.deepEqual([(await signIn(unused)).status, await me()], [401, 200]);
    passDays(29);
    assert.equal(await me(), 401);
    assert.equal((await world.member.get("me")).id, world.member.id);
  });

  test("a blob is deleted once no row names it, and not before", async () => {
    const large = "x".repeat(40_000);
    const blobs = () => readdirSync(join(world.data, "blobs/default")).length;
    const job = await world.started(build(large));
    await job.emit(progress(large));
    await job.post("checkpoint", { state: large });
    const plan = { status: "waiting", proposal: { kind: "plan", plan: large } };
    await job.finish(plan);
    await world.member.post(`sessions/${job.session_id}/decision`, {
      verdict: "approve",
      plan: large,
    });
    // This replaces the first proposal, which its event still holds.
    await (await world.runner.claim()).finish(plan);
    await world.published([lesson("large", large)]);

    const written = blobs();
    execute("UPDATE blobs SET check_at = 0");
    await until(async () => (await world.runner.claim(1), blobs() < written), "the collector");
    assert.equal(blobs(), written - 1);
    const { proposal_seq } = await world.member.get(`sessions/${job.session_id}`);
    const approval = { verdict: "approve", proposal_seq };
    await world.member.post(`sessions/${job.session_id}/decision`, approval);
    const last = await world.runner.claim();
    assert.deepEqual([last.task.request.text, last.checkpoint], [large, large]);
    await last.finish(FAILED);
    assert.equal((await world.log(job.session_id)).at(-1).body.status, "failed");
    await world.member.get("repositories/shop/rules/large");
  });

  test("a new day and a new minute give a new allowance, and percentiles are real times", async () => {
    const { id: repository } = await world.addRepository();
    for (const minutes of [1, 2, 3, 4, 50]) {
      const job = await world.started(build("Do", { repository }));
      await job.emit(delivered({ repository: "renamed meanwhile" }));
      if (minutes === 50) await job.emit(spent({ usd: 100 }));
      await job.finish(FAILED);
      execute("UPDATE branches SET duration_ms = ? WHERE session_id = ?", minutes, job.session_id);
    }
    const trends = () => world.member.get(`metrics/trends?repository=${repository}`);
    assert.partialDeepStrictEqual((await trends()).deliveries, {
      total: 5,
      median_ms: 3,
      p90_ms: 50,
    });

    await assertRefused(world.member.request("POST", "sessions", newSession()), 429, "over_budget");
    execute("UPDATE spending_sums SET day = day - 86400000 WHERE day > 0");
    execute("UPDATE principals SET requests = 9999, requests_since = ?", Date.now() - 60_000);
    await world.queued();
    assert.equal((await trends()).cost.total.usd, 100);
  });

  test("a full queue refuses new sessions in its repository until a job is taken", async () => {
    const { id } = await world.queued();
    execute(
      `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 998)
       INSERT INTO jobs (id, workspace_id, session_id, created_by, created_at)
       SELECT 'copy_' || n, 'default', ?, 'owner', 0 FROM copies`,
      id,
    );
    await world.queued();
    await assertRefused(
      world.member.request("POST", "sessions", newSession()),
      429,
      "queue_full",
      /1000/,
    );
    const elsewhere = await world.queued({ repository: (await world.addRepository()).id });
    await world.member.post(`sessions/${elsewhere.id}/cancel`);
    await (await world.runner.claim()).finish(FAILED);
    await world.queued();
    execute("DELETE FROM jobs WHERE id LIKE 'copy%'");
  });
});
