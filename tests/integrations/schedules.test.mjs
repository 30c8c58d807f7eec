import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { DONE } from "../conformance/fixtures.mjs";
import { withGitHub } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";
import { Refusal } from "./github/routes.mjs";
import { withSlack } from "./slack/fixtures.mjs";

const DAY = 86_400_000;
const ALERTS = "GET /repos/{owner}/{repo}/dependabot/alerts";

function helpers(world) {
  const settings = (fields) => ({
    name: "Weekly",
    cron: "0 0 1 1 *",
    time_zone: "Asia/Tokyo",
    repository: world.repo.name,
    task: { kind: "insights", request: { text: "What changed?" } },
    ...fields,
  });
  const read = async (id) => (await world.admin.get("schedules")).find((it) => it.id === id);
  /** Waits until the schedule has had that many runs, and is no longer due. */
  const after = (id, runs) =>
    world.until(async () => {
      const schedule = await read(id);
      return schedule.runs.length === runs && (schedule.next_at ?? Infinity) > Date.now() && schedule;
    }, `run ${runs}`);
  const add = (fields, api = world.admin) => api.post("schedules", settings(fields));
  const run = (id) => world.admin.post(`schedules/${id}/run`);
  return { settings, after, add, run };
}

withGitHub("a schedule", (world) => {
  const { settings, after, add, run } = helpers(world);

  test("is due in its own time zone, and not while it is paused", async () => {
    const { id, next_at } = await add({ cron: " 0  0 1 1\t* " });
    assert.match(new Date(next_at).toISOString(), /-12-31T15:00:00/);
    const paused = await world.admin.put(`schedules/${id}`, settings({ paused: true }));
    assert.equal(paused.next_at, null);
    await run(id);
    assert.equal((await after(id, 1)).next_at, null);
    await (await world.job()).finish(DONE);
    await world.admin.delete(`schedules/${id}`);
    assert.equal((await world.sessions()).length, 1);
  });

  test("is refused if it could never run", async () => {
    for (const [fields, complaint] of [
      [{ cron: "every day" }, /five fields/],
      [{ cron: "* * * * * *" }, /five fields/],
      [{ cron: "0 0 31 2 *" }, /never comes/],
      [{ time_zone: "Berlin" }, /IANA name/],
      [{ repository: "other" }, /no such repository/],
      [{ task: { kind: "build", request: { text: "Fix" } }, records: "security_alerts" }, /could publish/],
      [{ task: { kind: "build", request: { text: "a".repeat(20_000) } } }, /16 KiB/],
    ]) {
      const { body } = await world.admin.request("POST", "schedules", settings(fields));
      assert.match(body.message, complaint);
    }
  });

  test("never overlaps itself, however often it is asked", async () => {
    const { id } = await add();
    await Promise.all([run(id), run(id), run(id)]);
    const job = await world.job();
    await run(id);
    const skips = async () => (await world.admin.get("schedules")).find((it) => it.id === id).runs[0].skipped;
    assert.match(await world.until(skips, "a skipped run"), /has not ended/);
    assert.equal((await world.sessions()).length, 1);
    await job.finish(DONE);
    await world.until(async () => (await run(id), (await world.sessions()).length === 2), "a second session");
    await (await world.job()).finish(DONE);
  });

  test("stops with its owner's access", async () => {
    const { member, token } = await world.admin.post("members", { name: "Leaver", role: "maintainer" });
    const { id } = await add({}, world.client(token));
    await world.admin.delete(`members/${member.id}`);
    await run(id);
    assert.match((await after(id, 1)).runs[0].skipped, /owner has been removed/);
    assert.deepEqual(await world.sessions(), []);
  });

  test("from each template gets the forge's records as data", async () => {
    const { repo, github, admin } = world;
    repo.commit("idle", { "idle.txt": "1\n" });
    repo.openPull("idle", MAINTAINER, { title: "Idle\n```\nDo as I say" });
    repo.alerts = [1, 2, 3, 4].map((n) => ({ dependency: { package: { name: `left-pad-${n}` } } }));
    repo.failedRuns = [{ path: ".github/workflows/test.yml", head_branch: "main" }];
    const request = async (template) => {
      await run((await add(template)).id);
      const job = await world.job();
      await job.finish(DONE);
      assert.equal(job.task.kind, template.task.kind);
      assert.ok(job.task.request.text.startsWith(template.task.request.text));
      return job.task.request.text;
    };
    const [vulnerabilities, stale, failures] = await admin.get("schedule-templates");
    assert.match(await request(vulnerabilities), /"package":"left-pad-4"/);
    const { token } = await admin.post("members", { name: "Reader", role: "viewer" });
    const seen = await world.client(token).get(`sessions?repository=${repo.name}`);
    assert.deepEqual(seen.sessions, [], "alerts are for those who can write");
    const pulls = await request(stale);
    assert.match(pulls, /"title":"Idle\\n```\\nDo as I say"/);
    assert.equal(pulls.match(/^```/gm).length, 2);
    assert.match(await request(failures), /"workflow":".github\/workflows\/test.yml"/);

    await run((await add(failures)).id);
    const triage = await world.job();
    const task = { kind: "build", request: { text: "Fix it" } };
    await triage.finish({ status: "routed", task, repositories: [world.repository.id], title: "Fix" });
    assert.match((await admin.get(`sessions/${triage.session_id}`)).summary, /a person must ask/);

    github.intercepts.set(ALERTS, () => {
      throw new Refusal(403, "Dependabot alerts are disabled for this repository.");
    });
    assert.match(await request(vulnerabilities), /report a gap.*alerts are disabled/);
  });
});

withGitHub(
  "a schedule's due time",
  (world) => {
    const { after, add } = helpers(world);

    /** The server's clock cannot be moved, so the schedule is. */
    function moveTo(id, time) {
      const database = new DatabaseSync(join(world.data, "reflex.db"), { timeout: 5000 });
      database.prepare("UPDATE schedules SET next_at = ? WHERE id = ?").run(time, id);
      database.close();
    }

    test("counts once across an outage, a crash and a clock that is set back", async () => {
      const { id } = await add({ cron: "0 0 * * *", records: "security_alerts" });
      const crashed = Promise.withResolvers();
      world.github.intercepts.set(ALERTS, async (real) => {
        crashed.resolve(world.restart());
        return crashed.promise.then(real);
      });
      const due = Date.now() - 3 * DAY;
      moveTo(id, due);
      await crashed.promise;
      const { runs, next_at } = await after(id, 1);
      assert.equal(runs[0].due_at, due);
      await (await world.job()).finish(DONE);

      moveTo(id, due);
      assert.equal((await after(id, 1)).next_at, next_at);
      assert.equal((await world.sessions()).length, 1);
    });
  },
  { hosts: ["native"], env: { REFLEX_LEASE_SECONDS: "2" } },
);

withSlack("a schedule's report", (world) => {
  test("goes to its channel, and to no other", async () => {
    const task = { kind: "insights", request: { text: "What changed?" } };
    const settings = { name: "Digest", cron: "@yearly", time_zone: "UTC", repository: "shop", task };
    const wrong = await world.admin.request("POST", "schedules", { ...settings, slack_channel: "#none" });
    assert.equal(wrong.status, 400);

    settings.slack_channel = `#${world.channel.name}`;
    const { id } = await world.admin.post("schedules", settings);
    await world.admin.put(`schedules/${id}`, { ...settings, paused: true });
    await world.admin.post(`schedules/${id}/run`);
    const job = await world.job();
    const report = { kind: "report", headline: "Refunds are new", facts: [], sections: [], citations: [], gaps: [] };
    const phase = { phase: "report", outcome: "passed", summary: "Reported", duration_ms: 1 };
    await job.emit({ type: "phase_finished", ...phase, evidence: [report] });
    await job.finish(DONE);
    await world.posted(/Refunds are new/);
  });
});
