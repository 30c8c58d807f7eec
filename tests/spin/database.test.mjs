// What the Spin adapter does with its database, beyond the conformance suite.

import assert from "node:assert/strict";
import { globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { assertRefused, DONE, onHost, outline } from "../conformance/fixtures.mjs";
import { client } from "../support/client.mjs";
import { environment, ROOT } from "../support/hosts.mjs";
import { launch } from "../support/process.mjs";

const MIGRATIONS = globSync(join(ROOT, "migrations/*.sql")).sort();
/** An instance serves 16 requests at once, so these need several. */
const CROWD = 60;

const crowd = (act) => Promise.all(Array.from({ length: CROWD }, (_, n) => act(n)));
const version = (database) => database.prepare("PRAGMA user_version").get().user_version;
const schema = (database) =>
  database
    .prepare("SELECT name, sql FROM sqlite_schema WHERE tbl_name NOT IN ('spin_signals', 'sqlite_sequence') ORDER BY 1")
    .all();

/** Unlike `startHost`, it sends no request. */
async function serve(t, env) {
  const data = mkdtempSync(join(tmpdir(), "reflex-spin-"));
  const script = ['. "$0" && spin_serve "$1" 0', join(ROOT, "scripts/lib/spin.sh"), data];
  const server = launch("bash", ["-c", ...script], environment(env));
  const database = new DatabaseSync(join(data, "sqlite_db.db"), { timeout: 5000 });
  t.after(async () => {
    database.close();
    await server.stop("SIGKILL");
    rmSync(data, { recursive: true });
  });
  const [, url] = await server.waitFor(/Serving (http:\S+)\s/);
  return { server, database, api: client(url) };
}

test("instances that start at once apply each migration once, and whole", async (t) => {
  const { api, database } = await serve(t);
  await crowd(() => api.get("/healthz"));

  const expected = new DatabaseSync(":memory:");
  for (const path of MIGRATIONS) expected.exec(readFileSync(path, "utf8"));
  assert.deepEqual([version(database), schema(database)], [MIGRATIONS.length, schema(expected)]);
});

test("a migration that fails leaves nothing, and the next request tries again", async (t) => {
  const { api, database, server } = await serve(t);
  database.exec("CREATE TABLE outbox (mine)");
  await assertRefused(api.request("GET", "/healthz"), 500, "internal");
  await server.waitFor(/cannot open the database: table outbox already exists/);
  assert.deepEqual([version(database), schema(database).length], [0, 1]);

  database.exec("DROP TABLE outbox");
  await api.get("/healthz");
});

test("a database from a later release is left alone", async (t) => {
  const { api, database, server } = await serve(t);
  database.exec("PRAGMA user_version = 999");
  await assertRefused(api.request("GET", "/healthz"), 500, "internal");
  await server.waitFor(/a later release of Reflex wrote it; upgrade this one/);
  assert.deepEqual([version(database), schema(database)], [999, []]);
});

test("a bad setting is named in the log", async (t) => {
  const { api, server } = await serve(t, { REFLEX_LEASE_SECONDS: "soon" });
  await assertRefused(api.request("GET", "/healthz"), 500, "internal");
  await server.waitFor(/^\{.*REFLEX_LEASE_SECONDS must be a whole number.*\}$/m);
});

onHost("spin", "several instances", (world) => {
  test("writers take turns, and each job goes to one runner", async () => {
    const sessions = await crowd(() => world.queued());
    const jobs = await crowd((n) => (n % 2 ? world.runner : world.otherRunner).claim());
    assert.deepEqual(jobs.map((it) => it.session_id).sort(), sessions.map((it) => it.id).sort());
    await crowd((n) => jobs[n].finish(DONE));
  });

  test("readers are woken, whichever instance wrote", async () => {
    const job = await world.running();
    const readers = await crowd(async () => {
      const events = world.member.events(job.session_id);
      await events.next();
      return events;
    });
    // A reader that nothing wakes looks again after 15 seconds.
    const late = AbortSignal.timeout(8000);
    await job.report(0, "one", "two");
    await job.finish(DONE);
    const logs = await crowd(async (n) => outline(await Array.fromAsync(readers[n])).join(" "));
    assert.deepEqual([new Set(logs), late.aborted], [new Set(["running one two completed"]), false]);
  });

  test("what was acknowledged, blobs too, outlasts a kill", async () => {
    const words = "é".repeat(500);
    const versions = { from: "files", files: [{ path: "a.py", before: "1".repeat(200_000), after: "2" }] };
    await world.queued({ words, versions });
    await world.restart();
    const job = await world.runner.claim();
    assert.partialDeepStrictEqual(job.task.correction, { words, versions });
    await job.finish(DONE);
  });
});
