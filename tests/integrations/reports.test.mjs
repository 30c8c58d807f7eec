import assert from "node:assert/strict";
import { test } from "node:test";
import { withGitHub } from "./fixtures.mjs";

const REPORT = {
  headline: "RefundMismatch comes from @team's rounding",
  facts: [{ label: "Confidence", value: "High" }],
  sections: [{ title: "Evidence", markdown: "RefundMismatch ![x](https://example.com/x) \\[1\\]" }],
  citations: [{ source: "jira", title: "SHOP-1](https://example.com)", quote: "a cent short", url: "https://a.example/1" }],
  gaps: [],
};
const reported = {
  ...{ type: "phase_finished", phase: "report", outcome: "passed", summary: "", duration_ms: 1 },
  evidence: [{ kind: "report", ...REPORT }],
};
const fetched = (readers) => ({ type: "fetched", call: "1", source: "jira", readers, items: [] });
const DONE = { status: "completed", summary: REPORT.headline };

withGitHub("reports", (world) => {
  test("a report is posted if all that was read is for anyone", async () => {
    const issue = await world.repo.openIssue("Refunds", "@reflex triage this");
    const job = await world.job();
    await job.emit(fetched("guest"), reported);
    await job.finish(DONE);
    const [said] = await world.said(issue, /is done[^]*Confidence[^]*Citations/);
    assert.match(said, /@\u2060team[^]*\\!\[x\][^]*\[SHOP-1\\\]\(https/);
  });

  test("no question, plan, error or report is posted after a source that is for members", async () => {
    const issue = await world.repo.openIssue("Refunds", "@reflex triage this");
    for (const [ending, headline] of [
      [{ status: "waiting", proposal: { kind: "question", question: "Is it the RefundMismatch?" } }, /question|waiting for an/],
      [{ status: "failed", summary: "RefundMismatch" }, /has failed/],
      [DONE, /is done/],
    ]) {
      const job = await world.job();
      await job.emit(fetched("viewer"), reported);
      await job.finish(ending);
      const [said] = await world.said(issue, headline);
      assert.match(said, /not for everyone/);
      assert.doesNotMatch(said, /RefundMismatch|SHOP-1/);
      if (ending !== DONE) await world.repo.say(issue, "@reflex go on");
    }
  });
});
