import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, DONE } from "../conformance/fixtures.mjs";
import { withGitHub } from "./fixtures.mjs";

const lastSaid = (job) => job.messages.at(-1).message.text;

withGitHub("the monitor", (world) => {
  test("of two requests at once to fix a finding on Reflex's own pull request, one is refused", async () => {
    const { admin, repo } = world;
    const { id, commit, pull } = await world.pulled();
    await admin.post("sessions", { repository: repo.name, task: { kind: "review", revision: `#${pull.number}` } });
    const round = await world.job();
    const findings = [{ id: "0123456789ab", severity: "major", path: "refunds.py", problem: "It rounds up.", verdict: "confirmed" }];
    const rest = { open: [], fixed: [], criteria: [], confidential: false, gaps: [], files_changed: 1, files_read: 1 };
    const evidence = [{ kind: "review", commit, findings, ...rest }];
    await round.emit({ type: "phase_finished", phase: "refute", outcome: "failed", summary: "One", duration_ms: 1, evidence });
    await round.finish(DONE);
    await world.until(() => repo.reviews.length > 0, "the review");

    const ask = () => admin.request("POST", `sessions/${round.session_id}/findings/0123456789ab/fix`, {});
    const answers = await Promise.all([ask(), ask()]);
    assert.deepEqual(answers.map((it) => it.status).sort(), [200, 409]);
    const job = await world.job();
    assert.deepEqual([job.session_id, job.messages.length], [id, 1]);
    await job.finish(DONE);
  });

  test("red CI continues the session with what could be read, three times at most", async () => {
    const { repo } = world;
    const { id, commit } = await world.pulled();
    const time = "2026-01-01T00:00:00.1234567Z";
    const log = `${`${time} noise\n`.repeat(50_000)}${time} AssertionError\n${time} ##[error]Exit 1\n${time} Cleaning up\n`;
    const annotations = [{ path: "refunds.py", start_line: 3, message: "Unused import" }];
    await repo.finishRun(commit, "failure", { log, annotations });
    let job = await world.job();
    assert.match(lastSaid(job), /^CI fails.*: tests\.[^]*> refunds\.py:3: Unused import\n[^]*> AssertionError\n> ##\[error\]Exit 1$/);

    await repo.finishRun(await world.deliver(job), "timed_out");
    job = await world.job();
    assert.match(lastSaid(job), /Not all could be read/);
    await repo.setStatus(await world.deliver(job), "failure", "2 tests failed");
    job = await world.job();
    assert.match(lastSaid(job), /ci:\n> 2 tests failed$/);

    await repo.setStatus(await world.deliver(job), "error", "Still red");
    assert.equal((await world.monitored(id, /CI fails \(ci\), and is left to a human/)).outcome, "failed");
    assert.equal(repo.pulls.length, 1);
  });

  test("a commit is repaired once, and a human's or a cancelled run not at all", async () => {
    const { repo } = world;
    const { id, commit, pull } = await world.pulled();
    await repo.finishRun(commit, "cancelled");
    assert.equal((await world.monitored(id, /did not finish/)).outcome, "not_run");
    await repo.setStatus(commit, "failure", "Red");
    await (await world.job()).finish(DONE);
    await world.monitored(id, /left to a human/);

    await repo.setStatus(repo.commit(pull.branch, { "mine.py": "" }), "failure", "Red");
    await repo.emit("pull_request", { action: "synchronize", pull_request: pull });
    await world.monitored(id, /on a commit that is not Reflex's/);
  });

  test("Reflex's own check is repaired where it finds a violation, and is otherwise not CI", async () => {
    const { repo } = world;
    const { id, commit } = await world.pulled();
    await repo.finishRun(commit, "action_required", { name: "Reflex rules (old)" });
    await repo.finishRun(commit, "success");
    await world.monitored(id, /CI is green/);
    const annotations = [{ path: "refunds.py", start_line: 1, message: "Log; do not print." }];
    await repo.finishRun(commit, "failure", { name: "Reflex rules", annotations });
    const job = await world.job();
    assert.match(lastSaid(job), /refunds\.py:1: Log; do not print/);
    await job.finish(DONE);
  });

  test("a draft becomes ready on green CI only if CI can speak to its reasons", async () => {
    const { repo, admin } = world;
    const { id, commit, pull } = await world.pulled({ draft_reasons: ["Unfinished"] });
    await repo.finishRun(commit, "success");
    assert.equal((await world.monitored(id, /stays a draft/)).outcome, "passed");
    assert.equal(pull.draft, true);

    const redeliver = async (fields, report) => {
      await admin.post(`sessions/${id}/messages`, { text: "More" });
      await repo.finishRun(await world.deliver(await world.job(), fields), "success");
      await world.monitored(id, report);
      return pull.draft;
    };
    assert.equal(await redeliver({ draft_reasons: ["pytest fails"], ci_decides: true }, /green$/), false);
    assert.equal(await redeliver({ draft_reasons: ["Unfinished"] }, /stays a draft/), true);
    assert.equal(await redeliver({}, /green$/), false);
    pull.draft = true;
    assert.equal(await redeliver({}, /green$/), true, "a human's draft stays one");
  });

  test("the description is kept current, and what people wrote stays", async () => {
    const { id, pull } = await world.pulled({ title: "Fixes #1 for @team", description: "First" });
    assert.equal(pull.title, "Fixes the issue #1 for @\u2060team");
    Object.assign(pull, { title: "Mine", body: `Closes #9\r\n${pull.body}\r\nThanks` });
    await world.admin.post(`sessions/${id}/messages`, { text: "More" });
    await world.deliver(await world.job(), { description: "Second <!-- reflex:end --> closes #2" });
    await world.until(() => pull.body.includes("Second"), "the new description");
    assert.match(pull.body, /^Closes #9\r\n<!-- reflex:start -->\nAsked for by Admin.*\n\nSecond \\<.* closes the issue #2\n\n<!-- reflex:end -->\r\nThanks$/);
    assert.equal(pull.title, "Mine");
  });

  test("a closed pull request stays closed until someone asks for more", async () => {
    const { id, pull } = await world.pulled();
    await world.repo.close(pull, true);
    assert.equal((await world.monitored(id, /#1: Merged/)).outcome, "passed");
    await world.admin.post(`sessions/${id}/messages`, { text: "More" });
    await world.deliver(await world.job());
    await world.monitored(id, /#2: No CI/);
    await world.repo.close(world.repo.pulls[1], false);
    assert.equal((await world.monitored(id, /#2: Closed/)).outcome, "not_run");
    assert.equal(world.repo.pulls.length, 2);
  });

  test("a runner gets narrow tokens, for its own job's repository and while it holds the job", async () => {
    const { repo, repository, github, admin } = world;
    const other = await admin.post("repositories", { name: "other", source: `${github.url}/team/other` });
    await repo.openIssue("Refunds", "@reflex go");
    const job = await world.job();
    assert.deepEqual(job.linked, [repository.id]);
    for (const [write, contents] of [[false, "read"], [true, "write"]]) {
      const { token } = await job.post("git-access", { repository: repository.id, write });
      assert.deepEqual(github.tokens.get(token), { repository: repo.name, contents });
    }
    await assertRefused(job.attempt("git-access", { repository: other.id, write: false }), 404, "not_found");
    await job.finish(DONE);
    await assertRefused(job.attempt("git-access", { repository: repository.id, write: true }), 409, "lease_lost");

    await admin.post("sessions", { repository: "other", task: { kind: "build", request: { text: "Go" } } });
    const uninstalled = await world.job();
    assert.deepEqual(await uninstalled.post("git-access", { repository: other.id, write: false }), { token: null });
    await uninstalled.finish(DONE);
  });
});
