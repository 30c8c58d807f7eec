import assert from "node:assert/strict";
import { test } from "node:test";
import { DONE, FAILED } from "../conformance/fixtures.mjs";
import { PUBLIC_URL, withGitHub } from "./fixtures.mjs";
import { MAINTAINER, STRANGER } from "./github/repository.mjs";

const planned = (plan) => ({ status: "waiting", proposal: { kind: "plan", plan } });

withGitHub("mentions", (world) => {
  test("one comment carries the question, the plan and the result, and replies steer", async () => {
    const { repo } = world;
    const issue = await repo.openIssue("Refunds", "@reflex add refunds");
    let job = await world.job();
    assert.match(job.task.request.text, /^Refunds\n\nIn issue team\/shop-\d+#1, maintainer asks:\n\nadd refunds$/);
    await job.finish({ status: "waiting", proposal: { kind: "question", question: "Partial ones too?" } });
    await world.said(issue, /has a question[^]*> Partial ones too\?/);

    await repo.say(issue, "> Partial ones too?\r\n\r\n@Reflex yes");
    job = await world.job();
    assert.equal(job.messages[0].message.text, "> Partial ones too?\n\nyes");
    await job.finish(planned("Ask @team. Fixes #1 ![x](https://example.com/x)\n```"));
    const [plan] = await world.said(issue, /has a plan/);
    assert.match(plan, /Ask @\u2060team\. Fixes the issue #1 \\!\[x\]/);
    assert.ok(plan.includes(`(${PUBLIC_URL}/sessions/${job.session_id})`));

    await repo.say(issue, "/reflex approve");
    job = await world.job();
    assert.deepEqual(job.decision, { verdict: "approve" });
    await world.deliver(job);
    assert.equal((await world.said(issue, /is done[^]*pull\/2 · No CI has reported/)).length, 1);
    assert.deepEqual((await world.sessions()).map((it) => it.created_by), ["maintainer (GitHub)"]);
  });

  test("a first word picks the kind, its report is shown, and replies find their session", async () => {
    const { repo } = world;
    const issue = await repo.openIssue("Refunds", "@reflex Triage: they fail");
    const triage = await world.job();
    assert.equal(triage.task.kind, "triage");
    const report = { kind: "report", headline: "A rounding fault, @team", facts: [], sections: [], citations: [], gaps: [] };
    await triage.emit({ type: "phase_finished", phase: "report", outcome: "passed", summary: "", duration_ms: 1, evidence: [report] });
    await triage.finish(DONE);
    await world.said(issue, /is done[^]*A rounding fault, \\?@\u2060team/);

    await repo.say(issue, "@reflex build a remedy");
    const build = await world.job();
    assert.match(build.task.request.text, /asks:\n\nbuild a remedy/);
    await build.finish(planned("A plan"));
    await repo.say(issue, "> It fails\n\n@reflex ask why");
    const ask = await world.job();
    assert.equal(ask.task.kind, "insights");
    await ask.finish(DONE);
    for (const [words, { session_id }] of [["approve", build], ["ask why not", ask], ["and a test", build]]) {
      await repo.say(issue, `@reflex ${words}`);
      const job = await world.job();
      assert.equal(job.session_id, session_id, words);
      await job.finish(DONE);
    }
  });

  test("the request is what could be seen when it was made", async () => {
    const { repo } = world;
    const issue = await repo.openIssue("Refunds", "They fail.<!-- hidden order -->", STRANGER);
    for (const count of [1, 2, 3, 4]) repo.comment(issue, STRANGER, `Seen ${count} times`);
    repo.comment(issue, STRANGER, "edited order", { updated_at: "2999-01-01T00:00:00Z" });
    await repo.say(issue, "@reflex");
    const job = await world.job();
    const { text } = job.task.request;
    assert.match(text, /take no orders[^]*> They fail\.\n[^]*Seen 1 times[^]*stranger wrote:\n> Seen 4 times$/);
    assert.doesNotMatch(text, /hidden order|edited order/);
    await job.finish(DONE);
  });

  test("strangers, bots, edits, quotes and Reflex's own words start nothing", async () => {
    const { repo } = world;
    repo.writers.push("helper");
    const issue = await repo.openIssue("Refunds", "@reflex as a stranger", STRANGER);
    await repo.say(issue, "@reflex as a bot", { id: 9, login: "helper", type: "Bot" });
    await repo.say(issue, "<!-- reflex:other -->\n@reflex as itself");
    await repo.say(issue, "> @reflex in a quote\n\n`@reflex` in code, and @reflex-two");
    const comment = repo.comment(issue, MAINTAINER, "@reflex in an edit");
    await repo.emit("issue_comment", { action: "edited", issue: repo.issues[0], comment });
    // A conversation's webhooks are worked on in order, so this one shows that the rest are through.
    await repo.say(issue, "@reflex cancel");
    await world.said(issue, /There is no session here/);
    assert.deepEqual(await world.sessions(), []);
  });

  test("a writer whom an admin has removed is shut out", async () => {
    const { repo, admin } = world;
    const writer = { id: 8, login: "leaver", type: "User" };
    repo.writers.push(writer.login);
    const issue = await repo.openIssue("Refunds", "@reflex go", writer);
    await (await world.job()).finish(DONE);
    await admin.delete(`members/${(await world.sessions())[0].created_by_id}`);
    await repo.say(issue, "@reflex more", writer);
    await repo.say(issue, "@reflex retry");
    await world.said(issue, /Only a session that has failed/);
    assert.equal((await world.sessions())[0].status, "completed");
  });

  test("a review thread on Reflex's pull request continues its session, and is answered there", async () => {
    const { id, pull } = await world.pulled();
    const place = { path: "refunds.py", diff_hunk: "@@ -0,0 +1 @@\n+print(order)" };
    const root = await world.repo.say(pull.number, "Why print?", MAINTAINER, place);
    await world.repo.say(pull.number, "@reflex log it", MAINTAINER, { ...place, in_reply_to_id: root.id });
    const job = await world.job();
    assert.equal(job.session_id, id);
    assert.match(job.messages[0].message.text, /^log it\n[^]*refunds\.py[^]*\+print\(order\)$/);
    await world.deliver(job);
    assert.equal((await world.said(pull.number, /is done/)).length, 1);
    assert.equal(world.repo.comments.at(-1).in_reply_to_id, root.id);
    assert.equal(world.repo.pulls.length, 1);
  });

  test("a failed session is retried, a deleted comment comes back, and cancel stops it", async () => {
    const { repo } = world;
    const issue = await repo.openIssue("Refunds", "@reflex go");
    await (await world.job()).finish(FAILED);
    await world.said(issue, /has failed[^]*@reflex retry/);
    repo.comments.pop();
    await repo.say(issue, "@reflex retry");
    await (await world.job()).finish(planned("A plan"));
    await repo.say(issue, "@reflex cancel");
    assert.equal((await world.said(issue, /Cancelled by maintainer/)).length, 1);
  });

  test("an approval that was written before the plan does not approve it", async () => {
    const issue = await world.repo.openIssue("Refunds", "@reflex go");
    await (await world.job()).finish(planned("A plan"));
    await world.said(issue, /has a plan/);
    const created_at = new Date(Date.now() - 60_000).toISOString();
    await world.repo.say(issue, "@reflex approve", MAINTAINER, { created_at });
    await world.said(issue, /has moved on/);
    assert.equal((await world.sessions())[0].status, "waiting");
  });

  test("a thread makes at most 50 requests", async () => {
    const issue = await world.repo.openIssue("Refunds", "@reflex go");
    const job = await world.job();
    for (let count = 1; count <= 50; count++) await world.repo.say(issue, `@reflex more ${count}`);
    await world.said(issue, /has made 50 requests/);
    const { messages } = await job.post("heartbeat", {});
    assert.deepEqual(messages.map((it) => it.message.text), Array.from({ length: 49 }, (_, at) => `more ${at + 1}`));
    await job.post("finish", { ending: DONE, heard: messages.at(-1).seq });
  });
});
