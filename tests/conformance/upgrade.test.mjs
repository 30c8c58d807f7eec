// A database with rows of the first migration, opened by this release.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { HOSTS, ROOT, startHost } from "../support/hosts.mjs";
import { build, DONE, lesson, newSession, PUBLISHED, runnerClient } from "./fixtures.mjs";

const json = (value) => `'${JSON.stringify(value)}'`;
const proposal = { kind: "lessons", lessons: [lesson("b")], files: [] };

const OLD = `${readFileSync(join(ROOT, "migrations/0001_sessions.sql"), "utf8")}
  INSERT INTO principals (id, workspace_id, role, name) VALUES
    ('m', 'default', 'member', 'Mo'), ('f', 'default', 'member', 'writer (GitHub)');
  INSERT INTO credentials VALUES ('${createHash("sha256").update("old").digest("hex")}', 'default', 'm', 'token', NULL);
  INSERT INTO repositories VALUES ('r', 'default', 'shop', '/srv/shop', 1);
  INSERT INTO sessions VALUES
    (1, 'done', 'default', 'r', 'learn', 'Use Logging', 'completed', 'Learned', 'owner', 1, 2, ${json(newSession().task)}, NULL, NULL),
    (2, 'open', 'default', 'r', 'learn', 'Other', 'waiting', NULL, 'owner', 3, 4, ${json(newSession().task)}, '"proven"', ${json(proposal)});
  INSERT INTO events VALUES ('done', 1, 'default', 2, ${json({ type: "status_changed", status: "completed" })});
  INSERT INTO jobs (id, workspace_id, session_id, state, created_by, created_at) VALUES ('j', 'default', 'done', 'done', 'owner', 1);
  INSERT INTO rules VALUES (1, 'default', 'r', 'a', 'Log.', 'block', 'merged', 2, 'done', 'reflex/a', 'c', 'owner', 2, ${json(lesson("a"))}, NULL);`;

function seedFile(path) {
  const database = new DatabaseSync(path);
  database.exec(`${OLD} PRAGMA user_version = 1`);
  database.close();
}

const SEED = {
  native: (data) => seedFile(join(data, "reflex.db")),
  spin: (data) => seedFile(join(data, "sqlite_db.db")),
  cloudflare(data) {
    const applied = `CREATE TABLE d1_migrations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL);
      INSERT INTO d1_migrations (name) VALUES ('0001_sessions.sql');`;
    writeFileSync(join(data, "old.sql"), OLD + applied);
    const script =
      '. "$0" && edge_wrangler d1 execute DB --local --persist-to "$1" --file "$1/old.sql"';
    const env = { ...process.env, CLOUDFLARE_CF_FETCH_ENABLED: "false" };
    execFileSync("bash", ["-c", script, join(ROOT, "scripts/lib/edge.sh"), data], { env });
  },
};

for (const kind of HOSTS) {
  test(`an earlier release's data is all there on ${kind}`, { timeout: 300_000 }, async (t) => {
    const host = await startHost(kind, { prepare: (data) => (mkdirSync(data), SEED[kind](data)) });
    t.after(() => host.stop());
    const { admin } = host;

    const { sessions } = await admin.get("sessions?repository=shop&text=logging");
    assert.partialDeepStrictEqual(sessions, [
      { id: "done", repository_name: "shop", branches: [{ branch: "reflex/a" }] },
    ]);
    assert.equal((await Array.fromAsync(admin.events("done"))).length, 1);
    assert.equal((await admin.get("repositories/shop/rules/a")).origin.id, "done");
    assert.partialDeepStrictEqual((await admin.get("metrics")).sessions, {
      completed: 1,
      waiting: 1,
    });

    assert.equal((await admin.get("sessions/open")).waits_for, "lessons");
    // A member still approves lessons. One whom only a forge vouched for gains no way in.
    const roles = (await admin.get("members")).map(({ role }) => role);
    assert.deepEqual(roles, ["admin", "maintainer", "guest"]);
    await host.client("old").post("sessions/open/decision", { verdict: "approve" });
    const runner = runnerClient(host.client((await admin.post("runners", { name: "new" })).token));
    const job = await runner.claim();
    assert.deepEqual([job.checkpoint, job.repositories[0].name], ["proven", "shop"]);
    await job.finish({ ...DONE, published: PUBLISHED });
    assert.equal((await admin.get("rules")).rules.length, 2);
    assert.equal((await admin.post("sessions", build("Do", { repository: null }))).kind, "route");
  });
}
