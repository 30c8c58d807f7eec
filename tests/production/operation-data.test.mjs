// What becomes of a server's data: retention, backups, and upgrades from every earlier version.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import * as fixtures from "../conformance/fixtures.mjs";
import { environment, REFLEX, ROOT, startHost } from "../support/hosts.mjs";
import { launch, until } from "../support/process.mjs";

const { assertRefused, build, DONE, FAILED, lesson, onHost, prevented, progress, spent } = fixtures;
const DAY_MS = 86_400_000;
const KEY = { REFLEX_SECRET_KEY: "k".repeat(32) };
/** Large enough to be stored as a blob. */
const large = (word) => `${word} `.repeat(40_000 / word.length).slice(0, 40_000).trim();

function query(data, sql, ...values) {
  const database = new DatabaseSync(join(data, "reflex.db"));
  database.exec("PRAGMA busy_timeout = 5000");
  const rows = database.prepare(sql).all(...values);
  database.close();
  return rows.map((row) => ({ ...row }));
}

async function reflex(args, variables) {
  const child = launch(REFLEX, args, environment(variables));
  return { code: await child.exited, output: child.output() };
}

/** The tables and blobs that hold `word`. */
function placesOf(data, word) {
  const tables = query(data, "SELECT name FROM sqlite_schema WHERE type = 'table'");
  const inTable = ({ name }) => JSON.stringify(query(data, `SELECT * FROM ${name}`)).includes(word);
  const files = fs.globSync(join(data, "blobs/*/*"));
  const inFile = (file) => fs.existsSync(file) && fs.readFileSync(file).includes(word);
  return [...tables.filter(inTable).map(({ name }) => name), ...files.filter(inFile)];
}

onHost("native", "retention", (world) => {
  const age = (days) =>
    query(world.data, "UPDATE sessions SET updated_at = updated_at - ?", days * DAY_MS);
  async function keepHouse(isDone) {
    await until(async () => {
      query(world.data, "UPDATE last_tick SET at = 0");
      await world.runner.claim();
      return isDone();
    }, "housekeeping");
  }

  test("deletes nothing unasked; then an old session's contents, and nothing else", async () => {
    const old = await world.started(build(`Add refunds\n${large("doomed")}`));
    await world.say(old.session_id, "doomed too");
    await old.emit(progress(large("doomed")), spent({ usd: 2 }), prevented("shop", {}));
    for (let n = 0; n < 11; n++) await old.emit(...Array(500).fill(progress("doomed")));
    await old.post("checkpoint", { state: large("doomed"), heard: 99 });
    await old.post("finish", { ending: FAILED, heard: 99 });
    const evidence = await world.published([lesson("kept", large("kept"))]);
    const waiting = await world.waiting();
    age(40);
    const recent = await world.running();
    await recent.finish(DONE);
    const lasting = () =>
      Promise.all(
        ["sessions", "metrics", "metrics/trends", "catches", "spending", "repositories/shop/rules/kept"]
          .concat([evidence, waiting, recent.session_id].map((id) => `sessions/${id}`))
          .map((path) => world.member.get(path))
          .concat(world.log(evidence), world.log(recent.session_id)),
      );
    const before = await lasting();

    assert.deepEqual(await world.member.get("retention"), { days: null });
    await keepHouse(() => true);
    assert.equal((await world.log(old.session_id)).length, 5507);
    await assertRefused(world.admin.request("PUT", "retention", { days: 0 }), 400, "invalid_request");

    await world.admin.put("retention", { days: 30 });
    await keepHouse(() => placesOf(world.data, "doomed").length === 0);
    assert.deepEqual(await lasting(), before);
    for (const [method, path, body] of [
      ...["", "/events", "/work", "/report"].map((path) => ["GET", path]),
      ["POST", "/retry"],
      ["POST", "/messages", { text: "Go on" }],
    ]) {
      const answer = world.member.request(method, `sessions/${old.session_id}${path}`, body);
      await assertRefused(answer, 410, "expired", /retention/);
    }
    const stranger = await world.addMember(undefined, "guest");
    await assertRefused(stranger.request("GET", `sessions/${old.session_id}`), 404, "not_found");
    assert.equal((await world.member.get("sessions?text=refunds")).sessions[0].id, old.session_id);
    const { entries } = await world.admin.get("audit?action=retention");
    assert.equal(entries[0].detail, "Kept for 30 days");
  });

  test("spares a Studio, a rollout, and a session with an open pull request or a review of one", async () => {
    const ended = async (kind) => {
      const job = await world.started(build("Do"));
      await job.finish(DONE);
      query(world.data, "UPDATE sessions SET kind = ? WHERE id = ?", kind, job.session_id);
      return job.session_id;
    };
    const insert = (into, values, id) => query(world.data, `INSERT INTO ${into} SELECT ${values} FROM sessions WHERE id = ?`, id);
    async function onPull(number, isOpen) {
      const [own, review] = [await ended("build"), await ended("review")];
      const seen = JSON.stringify({ number, closed_at: isOpen ? null : 1 });
      insert("pulls", `id, repository_id, workspace_id, 'github', 'team/shop', '{}', '${seen}'`, own);
      insert("heads (repository_id, number, workspace_id, look_key, look, is_open)", `repository_id, ${number}, workspace_id, '', '', ${isOpen}`, review);
      insert("review_rounds (workspace_id, session_id, repository_id, subject, pull)", `workspace_id, id, repository_id, '#${number}', ${number}`, review);
      return [own, review];
    }
    const workspaces = [await ended("studio"), await ended("prototype"), await ended("rollout")];
    const [open, closed] = [await onPull(1, true), await onPull(2, false)];
    const statuses = (ids) => Promise.all(ids.map(async (id) => (await world.member.request("GET", `sessions/${id}`)).status));
    async function afterAnotherPeriod(doomed) {
      query(world.data, "UPDATE sessions SET updated_at = 0, kept_at = 0");
      await keepHouse(async () => (await statuses(doomed)).every((status) => status === 410));
    }

    await world.admin.put("retention", { days: 30 });
    await afterAnotherPeriod(closed);
    assert.deepEqual(await statuses([...workspaces, ...open]), [200, 200, 200, 200, 200]);
    query(world.data, "UPDATE heads SET is_open = 0");
    query(world.data, "UPDATE pulls SET seen = json_set(seen, '$.closed_at', 1)");
    await afterAnotherPeriod(open);
    assert.deepEqual(await statuses(workspaces), [200, 200, 200]);
  });

  test("a runner that died leaves no row", async () => {
    await world.otherRunner.claim();
    query(world.data, "UPDATE runner_instances SET seen_at = seen_at - 61000");
    assert.equal((await world.member.get("metrics")).runners_online, 0);
    await keepHouse(() => true);
    assert.equal(query(world.data, "SELECT * FROM runner_instances").length, 1);
  });
});

onHost(
  "native",
  "backups",
  (world) => {
    const folder = (name) => join(world.scratch, name);
    const backUp = (name) => reflex(["backup", folder(name), "--data", world.data]);
    const restore = (name, data, env = KEY) => reflex(["restore", folder(name), "--data", data], env);

    test("one that is taken while checkpoints replace each other is whole", async (t) => {
      const session = await world.published([lesson("kept", large("kept"))]);
      await world.admin.post("webhooks", { name: "Alerts", kind: "triage", repository: "shop", template: "Look" });
      const job = await world.running();
      let [saved, isBusy] = [0, true];
      const save = async () => {
        await job.post("checkpoint", { state: [saved + 1, large("state")] });
        saved++;
      };
      await save();
      const saving = (async () => {
        while (isBusy) await save();
      })();
      let acknowledged;
      for (let n = 0; n < 5; n++) {
        acknowledged = saved;
        const { code, output } = await backUp(`live-${n}`);
        assert.equal(code, 0, output);
        assert.match(output, /sessions: 2[^]*REFLEX_SECRET_KEY/);
      }
      isBusy = false;
      await saving;
      assert.equal(fs.statSync(folder("live-4")).mode & 0o077, 0);
      assert.ok(!fs.existsSync(join(world.data, "spared")));

      const restored = await restore("live-4", folder("restored"));
      assert.deepEqual([restored.code, /SECRET_KEY/.test(restored.output)], [0, false], restored.output);
      query(folder("restored"), "UPDATE jobs SET lease_expires_at = 0");
      const prepare = (data) => fs.renameSync(folder("restored"), data);
      const host = await startHost("native", { env: KEY, prepare });
      t.after(() => host.stop());
      const member = host.client(world.member.token);
      assert.deepEqual(await Array.fromAsync(member.events(session)), await world.log(session));
      const rule = "repositories/shop/rules/kept";
      assert.deepEqual(await member.get(rule), await world.member.get(rule));
      const runner = fixtures.runnerClient(host.client(world.runner.token));
      const { checkpoint } = await until(() => runner.claim(1), "the job");
      assert.ok(checkpoint[0] >= acknowledged);
      await job.finish(DONE);
    });

    test("nothing is replaced, and what is wrong is named", async () => {
      const refused = async (pending, message) => {
        const { code, output } = await pending;
        assert.equal(code, 2, output);
        assert.match(output, message);
      };
      await refused(backUp("live-0"), /exists/);
      await refused(reflex(["backup", folder("new"), "--data", folder("none")]), /has no reflex\.db/);
      await refused(restore("live-0", world.data), /another Reflex server/);
      await refused(restore("live-0", folder("live-1")), /already has a database/);
      assert.match((await restore("live-0", folder("keyless"), {})).output, /does not open/);

      fs.rmSync(fs.globSync(folder("live-2/blobs/*/*"))[0]);
      await refused(restore("live-2", folder("gap")), /cannot read the blob/);
      fs.truncateSync(folder("live-3/reflex.db"), 100_000);
      await refused(restore("live-3", folder("gap")), /malformed|damaged/);
      query(folder("live-1"), "PRAGMA user_version = 999");
      await refused(restore("live-1", folder("gap")), /later release/);
      await refused(reflex(["up", "--listen", "127.0.0.1:0", "--data", folder("live-1")]), /later release/);
      assert.equal((await restore("live-0", folder("gap"))).code, 0);
    });
  },
  { env: KEY },
);

const MIGRATIONS = fs
  .globSync(join(ROOT, "migrations/*.sql"))
  .sort()
  .map((file) => fs.readFileSync(file, "utf8"));

/** Puts a row in every table. All share one text and one number, so that every reference holds. */
function populate(database) {
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const stored = {};
  for (const { name } of tables.filter(({ name }) => !/^(preconditions|installation)$/.test(name))) {
    const columns = database.prepare(`PRAGMA table_info(${name})`).all();
    const values = columns.map(({ type }) => (type === "TEXT" ? `'{"any":"thing"}'` : 1));
    const names = columns.map((column) => `"${column.name}"`);
    database.exec(`INSERT OR IGNORE INTO ${name} (${names}) VALUES (${values})`);
    stored[name] = `SELECT ${names} FROM ${name}`;
  }
  return stored;
}

test("a database with rows in every table opens whole, from each earlier version", async () => {
  for (let version = 1; version < MIGRATIONS.length; version++) {
    let queries, before;
    const read = (data) => Object.values(queries).map((select) => query(data, select));
    const host = await startHost("native", {
      prepare(data) {
        fs.mkdirSync(data);
        const database = new DatabaseSync(join(data, "reflex.db"));
        database.exec(`BEGIN; PRAGMA defer_foreign_keys = ON; ${MIGRATIONS.slice(0, version).join("\n")}`);
        queries = populate(database);
        database.exec(`PRAGMA user_version = ${version}; COMMIT`);
        // No housekeeping runs while the tick's table is empty, so the rows hold still.
        database.exec("DELETE FROM last_tick");
        database.close();
        before = read(data);
      },
    });
    try {
      const after = read(host.data);
      Object.keys(queries).forEach((table, place) => {
        const kept = new Set(after[place].map((row) => JSON.stringify(row)));
        const lost = before[place].filter((row) => !kept.has(JSON.stringify(row)));
        assert.deepEqual(lost, [], `${table}, from version ${version}`);
      });
      assert.deepEqual(query(host.data, "PRAGMA foreign_key_check"), []);
      assert.deepEqual(query(host.data, "PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
      const unsearched = "SELECT * FROM session_texts WHERE session_number >> 8 NOT IN (SELECT block FROM search_blocks)";
      assert.deepEqual(query(host.data, unsearched), [], `search, from version ${version}`);
      // Sums that an upgrade adds must cover the rows that were there.
      if ("spending_sums" in queries) continue;
      for (const [rows, sums] of [
        ["sum(nano_usd) FROM spending", "sum(nano_usd) FROM spending_sums WHERE day = -1"],
        ["sum(nano_usd) FROM spending", "sum(nano_usd) FROM spending_sums WHERE day != -1"],
        ["count(*) FROM catches", "total(count) FROM daily_catches"],
        ["count(*) FROM catches", "total(count) FROM rule_catches"],
      ]) {
        const same = `SELECT (SELECT ${rows}) IS (SELECT ${sums}) AS same`;
        assert.ok(query(host.data, same)[0].same, `${sums}, from version ${version}`);
      }
    } finally {
      await host.stop();
    }
  }
});
