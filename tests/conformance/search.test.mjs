// A search among more sessions than one block of its index holds.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { readDatabase } from "../support/database.mjs";
import { HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { build, DONE, newSession, onHost, runnerClient } from "./fixtures.mjs";

const SESSIONS = 800;
const LETTERS = [..."abcdeé退款😀\"\\%\u{10ffff}"];

for (const kind of HOSTS) {
  test(`a full block is indexed and searched on ${kind}`, { timeout: 600_000 }, async (t) => {
    const host = await startHost(kind);
    t.after(() => host.stop());
    await host.admin.post("repositories", { name: "shop", source: "/srv/shop" });
    for (let number = 1; number <= 256; number++) await host.admin.post("sessions", build(`Refund 退款${number}.`));
    const runner = runnerClient(host.client((await host.admin.post("runners", { name: "runner" })).token));
    await until(async () => {
      await runner.claim();
      return readDatabase(host.data, "SELECT 1 FROM search_blocks WHERE has_pieces").length > 0;
    }, "the index");
    const titles = async (text) => (await host.admin.get(`sessions?${new URLSearchParams({ text })}`)).sessions.map((it) => it.title);
    assert.deepEqual([await titles("款17."), await titles("款256"), await titles("absent")], [["Refund 退款17."], ["Refund 退款256."], []]);
  });
}

onHost("native", "the index of words", (world) => {
  function query(sql, ...values) {
    const database = new DatabaseSync(join(world.data, "reflex.db"));
    database.exec("PRAGMA busy_timeout = 5000");
    const rows = database.prepare(sql).all(...values);
    database.close();
    return rows;
  }
  const untilIndexed = () =>
    until(async () => {
      query("UPDATE last_tick SET at = 0");
      await world.runner.claim();
      return query("SELECT 1 FROM search_blocks WHERE is_full AND indexed_version != version").length === 0;
    }, "the index");
  async function found(text, more) {
    const ids = [];
    for (let cursor = 2 ** 32 - 1; cursor; ) {
      const page = await world.member.get(`sessions?${new URLSearchParams({ text, cursor, limit: 200, ...more })}`);
      ids.push(...page.sessions.map(({ id }) => id));
      cursor = page.next;
    }
    return ids;
  }

  let seed = 1;
  const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const word = () => Array.from({ length: 1 + random(12) }, () => LETTERS[random(LETTERS.length)]).join("");
  const texts = Array.from({ length: SESSIONS }, () => `past ${word()}\n${word()} ${word()}`);
  let first;

  test("any part of any word is found where reading every session finds it", async () => {
    first = await world.started(build("Add refunds\nxylophone"));
    await first.finish(DONE);
    query(
      `INSERT INTO sessions (id, workspace_id, repository_id, kind, title, status, task, created_by, created_at, updated_at)
       SELECT 's' || key, 'default', (SELECT id FROM repositories), 'learn', 'Past', 'completed', ?, 'owner', 0, ? FROM json_each(?)`,
      JSON.stringify(newSession().task),
      Date.now(),
      JSON.stringify(texts),
    );
    query("INSERT OR IGNORE INTO session_repositories SELECT repository_id, number, workspace_id, 0 FROM sessions");
    query(
      "INSERT INTO session_texts SELECT number, workspace_id, value, '' FROM json_each(?) JOIN sessions ON sessions.id = 's' || key",
      JSON.stringify(texts),
    );
    await untilIndexed();
    assert.deepEqual(query("SELECT has_pieces FROM search_blocks").map((it) => it.has_pieces), [1, 1, 1, 0]);

    const part = (text) => [...text.split(/\s/)[1 + random(3)]].slice(random(2)).slice(0, 3 + random(10)).join("") || "past";
    const searches = texts.filter((_, place) => place % 25 === 0).flatMap((text) => [[part(text)], [part(text), part(text)]]);
    for (const [place, words] of [["past"], ["past", "é"], ["absent"], ...searches].entries()) {
      const expected = texts.flatMap((text, key) => (words.every((it) => text.includes(it)) ? [`s${key}`] : [])).reverse();
      const ids = await found(words.join(" "), place % 3 === 1 && { repository: "shop" });
      assert.deepEqual(ids.filter((id) => id !== first.session_id), expected, words.join(" "));
    }
  });

  test("a word that is added to an old session is found at once", async () => {
    await world.say(first.session_id, "Zeppelin");
    assert.deepEqual(await found("zeppelin"), [first.session_id]);
    await (await world.runner.claim()).post("finish", { ending: { ...DONE, summary: "Quokka" }, heard: 99 });
    assert.deepEqual(await found("quokka"), [first.session_id]);
    await untilIndexed();
    assert.deepEqual(await found("zeppelin quokka xylophone"), [first.session_id]);
  });

  test("a block with too many different words is searched whole", async () => {
    query("UPDATE session_texts SET said = said || ' ' || lower(hex(randomblob(400))) || 'z' WHERE session_number >> 8 = 1");
    await untilIndexed();
    assert.deepEqual(query("SELECT DISTINCT block FROM search_pieces").map((it) => it.block), [0, 2]);
    assert.equal((await found("past z")).length, 256);
  });

  test("the words that retention deletes leave the index too", async () => {
    const pieces = () => query("SELECT piece FROM search_pieces WHERE piece IN ('xylophon', 'zeppelin')").length;
    assert.equal(pieces(), 2);
    query("UPDATE sessions SET updated_at = 0 WHERE id = ?", first.session_id);
    await world.admin.put("retention", { days: 30 });
    await until(async () => (await untilIndexed(), pieces() === 0), "the words to go");
    assert.deepEqual([await found("xylophone"), await found("refunds")], [[], [first.session_id]]);
  });
});
