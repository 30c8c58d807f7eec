// A server that is connected to the fake GitHub. The tests play the runner themselves.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, afterEach, before, beforeEach, describe } from "node:test";
import { delivered, DONE, FAILED, runnerClient } from "../conformance/fixtures.mjs";
import { HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { FakeGitHub } from "./github/server.mjs";

export const PUBLIC_URL = "https://reflex.example.com";
export const SETTINGS = {
  REFLEX_SECRET_KEY: randomBytes(32).toString("hex"),
  REFLEX_PUBLIC_URL: PUBLIC_URL,
  REFLEX_REQUESTS_PER_MINUTE: "100000",
};

/**
 * The argument of `define` is filled in before the first test. Each test gets a new `repo`.
 * Unless it asks for `checks`, it never sees the job that each push to a pull request queues.
 */
export function withGitHub(subject, define, { hosts = HOSTS, env, checks = false } = {}) {
  for (const kind of hosts) {
    describe(`${subject} on ${kind}`, { timeout: 600_000 }, () => {
      const world = {};
      before(async () => {
        world.github = await FakeGitHub.start();
        Object.assign(world, await startHost(kind, { env: { ...SETTINGS, ...env } }));
        await populate(world, checks);
      });
      beforeEach(async () => {
        world.repo = world.github.addRepository(`shop-${world.github.repositories.size}`);
        const { name, source } = world.repo;
        world.repository = await world.admin.post("repositories", { name, source });
      });
      afterEach(async () => {
        for (let job; (job = await world.runner.claim());) await job.finish(FAILED);
        assert.deepEqual(world.github.faults.splice(0), []);
      });
      after(async () => {
        await world.stop?.();
        world.github.stop();
      });
      define(world);
    });
  }
}

/** A played runner that ends each pull request's check at once. */
export function withoutChecks(runner) {
  async function claim() {
    const job = await runner.claim();
    return job?.task.kind === "check" ? job.finish(DONE).then(claim) : job;
  }
  return { ...runner, claim };
}

async function populate(world, checks) {
  const { admin, github } = world;
  github.receiver = world.url;
  await admin.put("forges/github", github.asApp);
  const { token } = await admin.post("runners", { name: "Played" });
  const runner = runnerClient(world.client(token));
  world.runner = checks ? runner : withoutChecks(runner);

  /** A runner's long poll also gives the server its ticks. */
  world.until = (probe, what) =>
    until(async () => (await probe()) || void (await world.tick()), what).catch((error) => {
      throw new Error(`${error.message}\n${github.faults.join("\n")}\n${world.process().output().slice(-2000)}`);
    });
  const claimed = [];
  world.tick = async () => claimed.push(...[await world.runner.claim()].filter(Boolean));
  world.job = () => world.until(() => claimed.shift(), "a job");
  world.sessions = async () => (await admin.get(`sessions?repository=${world.repo.name}`)).sessions;

  /** Waits until one of Reflex's comments there matches, and gives all of its comments. */
  world.said = async (number, pattern) => {
    await world.until(() => world.repo.said(number).some((it) => pattern.test(it)), `a comment with ${pattern}`);
    return world.repo.said(number);
  };

  /** Ends a job with a new commit on its branch, and gives the commit. */
  world.deliver = async (job, fields = {}, files = { "refunds.py": `# ${job.id}\n` }) => {
    const branch = `reflex/${job.session_id}`;
    const commit = world.repo.commit(branch, files);
    await job.emit(delivered({ repository: world.repo.name, branch, commit, title: "Add refunds", ...fields }));
    await job.finish(DONE);
    return commit;
  };

  /** A session from the web, taken as far as its pull request. */
  world.pulled = async (fields) => {
    const task = { kind: "build", request: { text: "Add refunds" } };
    const { id } = await admin.post("sessions", { repository: world.repo.name, task });
    const commit = await world.deliver(await world.job(), fields);
    await world.monitored(id, /No CI has reported/);
    return { id, commit, pull: world.repo.pulls[0] };
  };

  /** Waits until the session is at rest and Monitor's last report matches, and gives that report. */
  world.monitored = (session, pattern) =>
    world.until(async () => {
      if ((await admin.get(`sessions/${session}`)).status !== "completed") return false;
      const { body } = (await Array.fromAsync(admin.events(session))).at(-1);
      return body.phase === "monitor" && pattern.test(body.summary) && body;
    }, `Monitor to say ${pattern}`);
}
