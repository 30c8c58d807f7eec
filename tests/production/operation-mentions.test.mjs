// A conversation outlives its session's retention.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { FAILED } from "../conformance/fixtures.mjs";
import { withGitHub } from "../integrations/fixtures.mjs";
import { REFLEX } from "../integrations/slack/channel.mjs";
import { CONTRIBUTOR, withSlack } from "../integrations/slack/fixtures.mjs";

function expire(world, { session_id }) {
  const database = new DatabaseSync(join(world.data, "reflex.db"));
  database.exec("PRAGMA busy_timeout = 5000");
  database.prepare("UPDATE sessions SET expired = 2 WHERE id = ?").run(session_id);
  database.close();
}

function inAnIssue(world) {
  test("a mention starts a new session", async () => {
    const issue = await world.repo.openIssue("Refunds", "@reflex add refunds");
    const old = await world.job();
    await old.finish(FAILED);
    await world.said(issue, /failed/);
    expire(world, old);

    await world.repo.say(issue, "@reflex add them after all");
    const next = await world.job();
    assert.notEqual(next.session_id, old.session_id);
    assert.match(next.task.request.text, /after all/);
  });
}

function inAThread(world) {
  test("a mention starts a new session", async () => {
    const root = await world.channel.say(CONTRIBUTOR, `${REFLEX} build repo:shop Add refunds`);
    const old = await world.job();
    await old.finish(FAILED);
    await world.posted(/failed/);
    expire(world, old);

    await world.channel.say(CONTRIBUTOR, `${REFLEX} build repo:shop Add them after all`, root);
    const next = await world.job();
    assert.notEqual(next.session_id, old.session_id);
    assert.match(next.task.request.text, /after all/);
  });
}

withGitHub("an expired session's issue", inAnIssue, { hosts: ["native"] });
withSlack("an expired session's thread", inAThread, { hosts: ["native"] });
