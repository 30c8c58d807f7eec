// `reflex triage` and `reflex ask`: reports, citations, follow-ups, and going on to a Build.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SITE } from "./services/atlassian.mjs";
import { answers, assesses, call, calls, cite, createWorld, IN_CODE } from "./support.mjs";

const IN_TICKET = cite("S1", "one cent short   since Tuesday");

async function withJira(t) {
  const world = await createWorld(t);
  world.configure(world.services.settings("jira"));
  return world;
}

test("an assessment cites the ticket and the code, at the line where the host finds it", async (t) => {
  const { model, reflex, project } = await withJira(t);
  const evidence = [{ finding: "Customers get a cent too little.", citations: [IN_TICKET] }];
  model.steps.push(assesses({ evidence, suspects: [{ code: { ...IN_CODE, line: 40 }, reason: "It subtracts one." }] }));
  const { code, stdout } = await reflex("triage", "Look at SHOP-1");
  assert.equal(code, 0);
  assert.equal(
    stdout.replace(/at \w+/, "at COMMIT"),
    `## \\\`refund\\\` takes a cent off every refund

**Confidence:** High · **Code:** project at COMMIT

### Evidence

- Customers get a cent too little. \\[1\\]

### Suspected failure points

1. \`refunds.py:3\`: It subtracts one. \\[2\\]

### Next step

Return \`paid\` unchanged, and add a test.

### Citations

1. [SHOP-1: Refunds are short](<${SITE}/browse/SHOP-1>) (jira): “one cent short since Tuesday”
2. refunds.py:3 (project): “return paid - 1”
`,
  );
  assert.equal(await project.git("status", "--porcelain"), "");
});

test("invented citations go back to the model, and are left out if it insists", async (t) => {
  const world = await withJira(t);
  const invented = [
    cite("S1", "the database was dropped on Tuesday"),
    cite("S9", "one cent short since Tuesday"),
    cite("refunds.py", "return paid * 2"),
    cite("../../etc/passwd", "root:x:0:0:root"),
    cite("S1", "e"),
  ];
  const evidence = [
    { finding: "True.", citations: [IN_TICKET] },
    ...invented.map((citation) => ({ finding: "Invented.", citations: [IN_CODE, citation] })),
  ];
  const suspects = [{ code: IN_TICKET, reason: "Invented." }];
  const answer = assesses({ evidence, suspects });
  const { report, requests } = await world.investigate(["triage", "SHOP-1"], answer, answer, answer);
  assert.match(JSON.stringify(requests[1].input.at(-1)), /dropped.*not there.*S9.*no such file.*too short/);
  assert.doesNotMatch(JSON.stringify(report), /Invented|dropped|root:x/);
  assert.deepEqual(report.citations.map((it) => it.quote), ["one cent short since Tuesday"]);
  assert.match(report.headline, /^Unconfirmed: /);
  assert.match(report.facts[0].value, /^Medium \(the model said high/);
  assert.deepEqual(report.gaps, ["Left out 6 statements whose citations were not found"]);

  const mended = await world.investigate(["triage", "SHOP-1"], answer, assesses());
  assert.deepEqual([mended.report.facts[0].value, mended.report.gaps], ["High", []]);
});

test("a model cannot pass off its own words or marks as a citation", async (t) => {
  const world = await createWorld(t);
  world.configure(...["datadog", "amplitude"].map((name) => world.services.settings(name, 'kinds = ["insights"]')));
  const words = "the database was dropped";
  const echoes = calls(
    call("datadog_count_logs", { query: words, by: "version" }),
    call("datadog_metrics", { query: words }),
    call("amplitude_event_counts", { event: words }),
  );
  const code = "So `[1]`, paid[1] and\n\n```\nx = [1]\n```";
  const answer = answers(
    "By `refund`.",
    { text: code, citations: [cite("S1", "1000000 logs"), { ...IN_CODE, source: "dropped/../refunds.py" }] },
    ...["S1", "S2", "S3", "request"].map((source) => ({ text: "Invented.", citations: [cite(source, words)] })),
    ...["[1]", "\\[2\\]", "&#91;1]"].map((mark) => ({ text: `Invented. ${mark}`, citations: [] })),
  );
  const { report } = await world.investigate(["ask", "How?"], echoes, answer, answer, answer);
  assert.equal(report.sections[0].markdown, `${code}\n\n\\[1\\] \\[2\\]`);
  assert.equal(report.citations[1].title, "refunds.py:3");
  assert.deepEqual(report.gaps, ["Left out 7 statements whose citations were not found"]);
});

test("what the person pasted can be cited, and their follow-ups reach the Build", async (t) => {
  const world = await createWorld(t);
  const pasted = (quote) => assesses({ evidence: [{ finding: "It fails.", citations: [cite("request", quote)] }] });
  const { report } = await world.investigate(["triage", "CI says: expected 1000, got 999"], pasted("expected 1000"));
  assert.deepEqual(report.citations[0], { source: "request", title: "The request", quote: "expected 1000", url: null });
  world.model.steps.push(
    pasted("1000, got 999"),
    { say: { question: null, size: "small", plan: "Drop the cent." } },
    calls(call("edit_file", { path: "refunds.py", old: "paid - 1", new: "paid" })),
    { say: "Refund in full" },
    { say: { findings: [] } },
  );
  const { code, output } = await world.reflex("triage", "--build", "--continue", "Keep the signature as it is");
  assert.equal(code, 0, output);
  assert.match(JSON.stringify(world.model.requests.at(-4).input), /CI says.*Keep the signature.*A Triage of this/);
});

test("a follow-up goes on from the conversation, and can cite what was fetched before", async (t) => {
  const world = await withJira(t);
  await world.project.write(".reflex/config.toml", '[[setup]]\ncommand = "exit 1"\n').commit("Set-up that an answer does not need");
  const first = answers("By `refund`.", { text: "It takes a cent off.", citations: [IN_CODE] });
  await world.investigate(["ask", "How is SHOP-1 computed?"], first);
  const second = answers("Since Tuesday.", { text: "So the ticket says.", citations: [IN_TICKET] });
  const { report, requests } = await world.investigate(["ask", "--continue", "Since when?"], second);
  assert.match(JSON.stringify(requests[0].input), /How is SHOP-1.*takes a cent off.*Since when/);
  assert.deepEqual([report.headline, report.citations[0].source], ["Since Tuesday.", "jira"]);
  assert.equal(world.services.requests.length, 1);
});

test("--build goes on only from a sure assessment, and the Build is told of it", async (t) => {
  const { model, reflex, project } = await withJira(t);
  for (const doubt of [{ confidence: "medium" }, { fix_in_code: false }, { suspects: [] }]) {
    model.steps.push(assesses(doubt));
    const { code, output } = await reflex("triage", "--build", "SHOP-1");
    assert.deepEqual([code, /No Build was started/.test(output)], [1, true], output);
  }
  model.steps.push(
    assesses(),
    { say: { question: null, size: "small", plan: "Drop the cent." } },
    calls(call("edit_file", { path: "refunds.py", old: "paid - 1", new: "paid" })),
    { say: "Refund in full" },
    { say: { findings: [] } },
  );
  const { code, output } = await reflex("triage", "--build", "SHOP-1");
  assert.equal(code, 0, output);
  assert.match(JSON.stringify(model.requests[4].input), /one cent short.*A Triage of this request.*refunds.py:3/);
  assert.equal(await project.git("log", "-1", "--format=%s", "--branches=reflex/*"), "Refund in full");
});

test("a Build plans with its ticket, and its description names what could not be read", async (t) => {
  const { model, reflex, project } = await withJira(t);
  model.steps.push(
    calls(call("jira_search", { jql: 'text ~ "Slow page 29"' })),
    { say: { question: null, size: "small", plan: "Drop the cent." } },
    calls(call("edit_file", { path: "refunds.py", old: "paid - 1", new: "paid" })),
    { say: "Refund in full" },
    { say: { findings: [] } },
  );
  const { code, output } = await reflex("run", "Do SHOP-1 and SHOP-404");
  assert.equal(code, 0, output);
  assert.match(JSON.stringify(model.requests[1].input), /Acceptance criteria.*SHOP-129/);
  assert.match(project.read(/Description +(.+)/.exec(output)[1]), /Refund in full[^]*Could not be read[^]*SHOP-404/);
});
