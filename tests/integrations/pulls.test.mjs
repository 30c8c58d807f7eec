// Anyone's pull request, when things go wrong. The tests play the runner.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { assertRefused, DONE, FAILED, lesson } from "../conformance/fixtures.mjs";
import { withGitHub } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";
import { Refusal } from "./github/routes.mjs";

const finished = (phase, ...evidence) => ({ type: "phase_finished", phase, outcome: "passed", summary: "Kept", evidence, duration_ms: 1 });

function loseAnswer(real) {
  real();
  throw new Refusal(502, "Bad Gateway");
}

async function opened({ repo }) {
  repo.commit("work", { "a.py": "1\n" });
  const pull = repo.openPull("work", MAINTAINER, { title: "Work", body: "" });
  await repo.announce();
  return pull;
}

/** Plays a check that finds a correction, and its proof. Gives the job that is to push the lesson. */
async function proved(world, id) {
  const check = await world.job();
  const amendment = { base: "main", before: `${id}~1`, after: id, before_at: 0, after_at: 0, paths: ["a.py"], by_agent: false };
  await check.emit(finished("rules"), finished("find_corrections", { kind: "amendments", amendments: [amendment, amendment] }));
  await check.finish(DONE);
  await (await world.job()).finish({ status: "waiting", proposal: { kind: "lessons", lessons: [lesson(id)], files: [] } });
  return world.job();
}

function pushed({ repo }, job) {
  const branch = job.lessons.name;
  return job.finish({ ...DONE, published: { branch, commit: repo.commit(branch, { [job.id]: "" }) } });
}

withGitHub(
  "anyone's pull request",
  (world) => {
    test("repeats and a burst of pushes give one check at a time, which knows each head", async () => {
      const { repo, github } = world;
      github.intercepts.set("POST /repos/{owner}/{repo}/check-runs", loseAnswer);
      const pull = await opened(world);
      const first = await world.job();
      const heads = [first.pull.commit];
      for (const text of ["2", "3"]) {
        heads.push(repo.commit("work", { "a.py": text }));
        const calls = () => github.calls.filter((it) => it.route.endsWith("/permission")).length;
        const before = calls();
        await Promise.all(["synchronize", "opened", "edited"].map((action) => repo.emit("pull_request", { action, pull_request: pull })));
        await world.until(() => calls() > before, "a look");
      }
      await first.emit(finished("rules"), finished("find_corrections"));
      await first.finish(DONE);
      const next = await world.job();
      const { examined, passed_over } = next.task.check;
      assert.deepEqual([examined, ...passed_over, next.pull.commit], heads);

      await next.finish(FAILED);
      await world.until(() => repo.runs.length === 2 && repo.runs.every((it) => it.conclusion), "both verdicts");
      const verdicts = heads.map((head) => repo.runs.find((it) => it.head_sha === head)?.output.title);
      assert.deepEqual(verdicts, ["Kept", undefined, `Not run: ${FAILED.summary}`]);
      assert.equal(repo.runs.find((it) => it.head_sha === heads[2]).conclusion, "failure");
      await repo.say(pull.number, "@reflex check");
      const again = await world.job();
      await assertRefused(world.admin.request("POST", "sessions", { repository: repo.name, task: again.task }), 400, "invalid_request");
      await again.finish(DONE);
    });

    test("a lesson that is pushed as its pull request closes goes into the next one", async () => {
      const { repo, github, admin } = world;
      github.intercepts.set("POST /repos/{owner}/{repo}/pulls", loseAnswer);
      const pull = await opened(world);
      await pushed(world, await proved(world, "first"));
      await world.until(async () => (await admin.get(`rules?repository=${repo.name}`)).rules[0].pull_url, "a pull request");

      await repo.say(pull.number, "@reflex check");
      const late = await proved(world, "second");
      await repo.close(repo.pulls[1], false);
      await pushed(world, late);
      const again = await world.job();
      assert.deepEqual([again.session_id, again.lessons.settled.map((it) => it.id)], [late.session_id, ["first"]]);
      await pushed(world, again);
      await world.until(() => repo.pulls[2]?.body.includes("`second`"), "the next pull request");
      const { rules } = await admin.get(`rules?repository=${repo.name}`);
      assert.deepEqual(rules.map((it) => [it.id, it.status]), [["second", "proposed"], ["first", "rejected"]]);
      assert.deepEqual([repo.pulls.length, (await world.sessions()).length], [3, 2]);
    });

    test("a job that read the rules before a merge does not undo what a later one read", async () => {
      const { repo, admin } = world;
      const pull = await opened(world);
      await pushed(world, await proved(world, "first"));
      await world.until(async () => (await admin.get(`rules?repository=${repo.name}`)).rules[0].pull_url, "a pull request");
      await repo.say(pull.number, "@reflex check");
      const slow = await world.job();
      await repo.close(pull, false);
      await repo.merge(repo.pulls[1]);
      await (await world.job()).finish(DONE, { first: "digest" });
      await slow.finish(DONE, {});
      assert.equal((await admin.get(`rules?repository=${repo.name}`)).rules[0].status, "merged");
    });
  },
  { checks: true },
);

withGitHub("a plain token", (world) => {
  test("finds the mentions and pull requests that no webhook told of, once, and reports by status", async () => {
    const { repo, github, admin } = world;
    github.tokens.set("plain", { user: { id: 4, login: "reflex", type: "User" } });
    const connect = () => admin.put("forges/github", { url: github.url, token: "plain", webhook_secret: github.webhookSecret });
    await connect();
    github.receiver = undefined;
    const issue = await repo.openIssue("Refunds", "They fail.");
    repo.comment(issue, MAINTAINER, "@reflex in an edit", { updated_at: "2999-01-01T00:00:00Z" });
    await repo.say(issue, "@reflex add refunds");
    const lost = github.deliveries.at(-1);
    await opened(world);
    github.receiver = world.url;

    await connect();
    const job = await world.job();
    assert.match(job.task.request.text, /asks:\n\nadd refunds/);
    await world.until(() => repo.statuses.some((it) => it.context === "Reflex rules" && it.state === "error"), "a status");
    await github.send(lost.event, lost.payload);
    await repo.say(issue, "@reflex more");
    const messages = await world.until(async () => (await job.post("heartbeat", {})).messages.at(0), "a follow-up");
    assert.equal(messages.message.text, "more");
    await job.post("finish", { ending: DONE, heard: messages.seq });
  });
});

withGitHub(
  "the sweep",
  (world) => {
    function execute(sql) {
      const database = new DatabaseSync(join(world.data, "reflex.db"));
      database.exec(`PRAGMA busy_timeout = 5000; ${sql}`);
      database.close();
    }
    const sweep = () => world.admin.put("forges/github", world.github.asApp);

    test("opens a pull request that was given up", async () => {
      const { repo, github, admin } = world;
      const { promise: failed, resolve } = Promise.withResolvers();
      github.intercepts.set("POST /repos/{owner}/{repo}/pulls", () => {
        resolve();
        throw new Refusal(429, "Slow down", { "retry-after": "600" });
      });
      await admin.post("sessions", { repository: repo.name, task: { kind: "build", request: { text: "Add refunds" } } });
      await world.deliver(await world.job());
      await failed;
      await world.until(async () => (await admin.get("outbox")).length > 0, "a failure");
      execute("UPDATE outbox SET due_at = NULL, again_at = NULL, lease = NULL, attempts = 0 WHERE key GLOB 'pull/*'");
      await sweep();
      await world.until(() => repo.pulls.length === 1, "the pull request");
    });

    test("deletes checks after 90 days, and no other session", async () => {
      const { repo, admin } = world;
      const checks = async () => (await admin.get(`sessions?repository=${repo.name}&kind=check`)).sessions;
      await opened(world);
      await world.until(() => repo.runs[0]?.conclusion, "a verdict");
      await admin.post("sessions", { repository: repo.name, task: { kind: "build", request: { text: "Go" } } });
      await (await world.job()).finish(DONE);
      assert.equal((await checks()).length, 1);
      execute("UPDATE sessions SET updated_at = 0");
      await sweep();
      await world.until(async () => (await checks()).length === 0, "the check to go");
      assert.equal((await world.sessions()).length, 1);
    });
  },
  { hosts: ["native"] },
);
