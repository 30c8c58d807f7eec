// The public demo's server. The tests play its runner.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, describe, test } from "node:test";
import { HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import {
  assertRefused,
  build,
  delivered,
  DONE,
  files,
  lesson,
  newSession,
  prevented,
  progress,
  PUBLISHED,
  runnerClient,
  spent,
} from "./fixtures.mjs";

for (const kind of HOSTS) {
  describe(`the demo on ${kind}`, { timeout: 300_000 }, () => {
    let host, runner;
    before(async () => {
      host = await startHost(kind, { demo: true });
      runner = runnerClient(host.client(host.demoToken), { demo: true });
    });
    after(() => host?.stop());

    /** Leaves a row in every table that a visitor can fill, and blobs. */
    async function teach(visitor) {
      const { id } = await visitor.post("sessions", newSession());
      const job = await runner.claim();
      await job.emit(
        progress("x".repeat(40_000)),
        spent({}),
        prevented("shop", {}),
        delivered({ repository: "shop" }),
      );
      const proposal = { kind: "lessons", lessons: [lesson("a")], files: [] };
      await job.finish({ status: "waiting", proposal });
      await visitor.post(`sessions/${id}/decision`, { verdict: "approve" });
      await (await runner.claim()).finish({ ...DONE, published: PUBLISHED });
      return job;
    }

    test("a visitor needs no sign-in, and stays the same visitor", async () => {
      const { demo } = await host.client().get("site");
      await assertRefused(host.client().request("GET", "me"), 401, "unauthenticated", /visit/);
      const visitor = await host.visitor();
      assert.deepEqual(await visitor.post("visit"), {
        member: visitor.member,
        expires_at: visitor.expires_at,
      });
      assert.deepEqual(
        (await visitor.get("repositories")).map(({ name }) => name),
        [demo.repository],
      );

      const poll = runner.claim(25);
      const task = { kind: "learn", correction: demo.correction };
      const { id } = await visitor.post("sessions", { repository: demo.repository, task });
      const job = (await poll) ?? (await runner.claim());
      assert.equal(job.session_id, id);
      await job.finish(DONE);
      assert.equal((await visitor.get("metrics")).runners_online, 1);
    });

    test("visitors see nothing of one another, and a reset is one's own", async () => {
      const [one, other] = [await host.visitor(), await host.visitor()];
      const [first, second] = [await teach(one), await teach(other)];
      assert.notEqual(first.repositories[0].id, second.repositories[0].id);
      for (const rest of ["", "/events", "/work"]) {
        await assertRefused(
          one.request("GET", `sessions/${second.session_id}${rest}`),
          404,
          "not_found",
        );
      }
      const holdings = async (visitor) => [
        (await visitor.get("sessions")).sessions.length,
        (await visitor.get("rules")).rules.length,
        (await visitor.get("metrics")).sessions.completed,
        (await visitor.get("metrics/trends")).prevented.total,
        (await visitor.get("members")).length,
      ];
      assert.deepEqual(await holdings(one), [1, 1, 1, 1, 1]);

      await one.post("sessions", newSession());
      const interrupted = await runner.claim();
      await one.post("visit/reset");
      await assertRefused(interrupted.attempt("heartbeat"), 409, "lease_lost");
      assert.deepEqual(
        [await holdings(one), await holdings(other)],
        [
          [0, 0, 0, 0, 1],
          [1, 1, 1, 1, 1],
        ],
      );
      assert.notEqual((await teach(one)).repositories[0].id, first.repositories[0].id);
    });

    test("there is no admin, no token and no Build, and only a keyless demo runner", async () => {
      const visitor = await host.visitor();
      await assertRefused(host.admin.request("GET", "me"), 401, "unauthenticated");
      for (const [path, body] of [
        ["repositories", { name: "mine", source: "/srv/mine" }],
        ["runners", { name: "mine" }],
        ["tokens", { name: "mine" }],
        [`members/${visitor.member.id}/sign-in-link`],
        ["sessions", build("Do")],
      ]) {
        await assertRefused(visitor.request("POST", path, body), 403, "forbidden", /demo/);
      }
      const models = [{ kind: "learn", phase: "generalize", name: "any" }];
      for (const claim of [{ demo: false }, { demo: true, models }]) {
        const request = runner.request("POST", "runner/claim", { wait_seconds: 0, ...claim });
        await assertRefused(request, 403, "forbidden", /--demo/);
      }
    });

    test("requests that come side by side get no larger share", async () => {
      const visitor = await host.visitor();
      const post = () => visitor.request("POST", "sessions", newSession());
      const answers = await Promise.all(Array.from({ length: 12 }, post));
      assert.equal(answers.filter(({ status }) => status === 201).length, 3);
      await visitor.post("visit/reset");
    });

    test("a visitor's share of the runner is limited, and a reset does not renew it", async () => {
      const visitor = await host.visitor();
      const post = (body = newSession()) => visitor.request("POST", "sessions", body);
      const large = newSession({ versions: files({ before: "x".repeat(70_000) }) });
      await assertRefused(post(large), 413, "too_large", /64 KiB/);
      for (let round = 0; round < 20; round++) {
        for (let n = 0; n < 3; n++) assert.equal((await post()).status, 201);
        await assertRefused(post(), 429, "rate_limited", /under way/);
        await visitor.post("visit/reset");
      }
      await assertRefused(post(), 429, "over_budget", /60 sessions/);
    });

    if (kind === "native") {
      test("a visit that has expired leaves no row and no blob", async () => {
        const visitor = await host.visitor();
        await teach(visitor);
        const database = new DatabaseSync(join(host.data, "reflex.db"));
        database.exec(
          "PRAGMA busy_timeout = 5000; UPDATE workspaces SET expires_at = 0 WHERE id != 'default'",
        );
        const left = () =>
          database
            .prepare("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
            .all()
            .map(({ name }) => [
              name,
              database.prepare(`SELECT count(*) AS n FROM ${name}`).get().n,
            ])
            .filter(([, rows]) => rows > 0);
        await until(
          async () => (await runner.claim(1), left().length === 6),
          "the visits to be deleted",
        );
        assert.deepEqual(Object.fromEntries(left()), {
          installation: 1,
          last_tick: 1,
          principals: 3,
          runner_instances: 1,
          search_blocks: 1,
          workspaces: 1,
        });
        database.close();
        assert.deepEqual(readdirSync(join(host.data, "blobs")), []);
        await assertRefused(visitor.request("GET", "me"), 401, "unauthenticated");
      });
    }

    test("one address gets only so many visits, and a proxy's clients each their own", async () => {
      const from = (address) =>
        host.client().request("POST", "visit", undefined, { "x-forwarded-for": address });
      for (let n = 0; n < 30; n++) assert.equal((await from(`2001:db8::${n}`)).status, 200);
      await assertRefused(from("2001:db8::ffff"), 429, "rate_limited", /too many visitors/);
      assert.equal((await from("2001:db8:1::1")).status, 200);
    });

    test("the server has logged no fault", () => {
      const [, sinceStart] = host.process().output().split(new RegExp(`(?:on|Serving) ${host.url}`));
      assert.equal(sinceStart.match(/^.*(ERROR|WARN|panicked).*$/gm), null);
    });
  });
}
