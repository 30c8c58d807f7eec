// Behaviour of the application that is staged through its database, which only the native host
// lets a test open.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { assertRefused, FAILED, lesson, newSession, onHost } from "./fixtures.mjs";

onHost("native", "stored state", (world) => {
  function execute(sql, ...values) {
    const database = new DatabaseSync(join(world.data, "reflex.db"));
    database.exec("PRAGMA busy_timeout = 5000");
    database.prepare(sql).run(...values);
    database.close();
  }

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

  test("a full queue refuses new sessions until a job is taken", async () => {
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
    await (await world.runner.claim()).finish(FAILED);
    await world.queued();
    execute("DELETE FROM jobs WHERE id LIKE 'copy%'");
  });
});
