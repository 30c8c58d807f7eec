// A server that is connected to the fake Slack. The tests play the runner themselves.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, describe } from "node:test";
import { FAILED, runnerClient } from "../../conformance/fixtures.mjs";
import { HOSTS, startHost } from "../../support/hosts.mjs";
import { until } from "../../support/process.mjs";
import { SETTINGS } from "../fixtures.mjs";
import { shown } from "./contract.mjs";
import { FakeSlack } from "./server.mjs";

/** A maintainer, a contributor, a viewer, and someone who is not linked. */
export const [MAINTAINER, CONTRIBUTOR, VIEWER, STRANGER] = ["UMAINTAINER", "UCONTRIBUTOR", "UVIEWER", "USTRANGER"];

export const plan = (plan) => ({ status: "waiting", proposal: { kind: "plan", plan } });

/** The argument of `define` is filled in before the first test. Each test gets a new `channel`. */
export function withSlack(subject, define, { hosts = HOSTS, env } = {}) {
  for (const kind of hosts) {
    describe(`${subject} on ${kind}`, { timeout: 600_000 }, () => {
      const world = {};
      before(async () => {
        world.slack = await FakeSlack.start();
        Object.assign(world, await startHost(kind, { env: { ...SETTINGS, ...env } }));
        await populate(world);
      });
      beforeEach(async () => {
        world.channel = world.slack.addChannel();
        world.slack.watched = world.channel.id;
        world.since = new Set((await world.admin.get("sessions?limit=200")).sessions.map((it) => it.id));
      });
      afterEach(async () => {
        for (let job; (job = world.claimed.shift() ?? (await world.runner.claim()));) await job.finish(FAILED);
        assert.deepEqual(world.slack.faults.splice(0), []);
      });
      after(async () => {
        await world.stop?.();
        world.slack.stop();
      });
      define(world);
    });
  }
}

export async function connect(slack, { admin, url }) {
  slack.receiver = url;
  slack.scopes = (await admin.get("slack/manifest")).manifest.oauth_config.scopes.bot;
  await admin.put("slack", slack.asApp);
}

async function populate(world) {
  const { admin, slack } = world;
  await connect(slack, world);
  await admin.post("repositories", { name: "shop", source: "/srv/shop" });
  world.runner = runnerClient(world.client((await admin.post("runners", { name: "Played" })).token));

  world.link = async (user, access) => {
    const { member, token } = await admin.post("members", { name: user.slice(1).toLowerCase(), ...access });
    const { code } = await world.client(token).post("slack/link-code");
    assert.match(await slack.addChannel().command(user, `link ${code}`), /now knows you/);
    return { ...world.client(token), id: member.id };
  };
  for (const user of [MAINTAINER, CONTRIBUTOR, VIEWER]) await world.link(user, { role: user.slice(1).toLowerCase() });

  /** A runner's long poll also gives the server its ticks. */
  world.claimed = [];
  const tick = async () => void world.claimed.push(...[await world.runner.claim()].filter(Boolean));
  world.until = (probe, what) =>
    until(async () => (await probe()) || tick(), what, 30).catch((error) => {
      const seen = [...world.channel.posts, ...world.channel.notices].map(shown).join("\n--\n");
      throw new Error([error.message, seen, ...slack.faults, world.process().output().slice(-2000)].join("\n"));
    });
  world.job = () => world.until(() => world.claimed.shift(), "a job");
  /** Those that this test has started. */
  world.sessions = async () => (await admin.get("sessions?limit=200")).sessions.filter((it) => !world.since.has(it.id));

  /** Waits for a message of Reflex's that matches, and gives the last such. */
  world.posted = (pattern) =>
    world.until(() => world.channel.posts.findLast((it) => pattern.test(shown(it))), `a message with ${pattern}`);
  world.told = (user, pattern) =>
    world.until(
      () => world.channel.notices.find((it) => it.user === user && pattern.test(shown(it))),
      `${user} to be told ${pattern}`,
    );
}
