// Five sources against the slowest alone, and a million lines of logs against one page of them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SITE } from "../../tests/context/services/atlassian.mjs";
import { assesses, call, calls, createWorld, outputs } from "../../tests/context/support.mjs";
import { median, readOptions } from "./support.mjs";

const options = readOptions({ runs: 15 });

/** What each service takes to answer one request. A Figma frame takes two. */
const latency = { jira: 400, confluence: 300, datadog: 500, amplitude: 200, figma: 200 };
const SLOWEST = call("datadog_logs", { query: "service:shop" });
const FIVE = [
  call("jira_ticket", { key: "SHOP-1" }),
  call("confluence_page", { id: "11" }),
  call("amplitude_event_counts", { event: "Refund requested" }),
  call("figma_design", { file: "abc", node: "1:2" }),
  SLOWEST,
];
const LOGS_LINK = "https://app.datadoghq.com/logs?query=service%3Ashop";
const LINKS = `SHOP-1 SHOP-100 ${SITE}/wiki/spaces/ENG/pages/11/A https://www.figma.com/design/abc/A?node-id=1-2 ${LOGS_LINK}`;

const cleanUps = [];
const world = await createWorld({ after: (it) => cleanUps.push(it) }, { latency });
const { model, services, project } = world;
world.configure(...Object.keys(latency).map((name) => services.settings(name, 'kinds = ["triage"]')));

/** From the model's reply with these calls to its next request. */
async function onDemand(list) {
  let start, end;
  const steps = [() => ((start = performance.now()), calls(...list)), () => ((end = performance.now()), assesses())];
  assert.deepEqual((await world.investigate(["triage", "Refunds"], ...steps)).report.gaps, []);
  return end - start;
}

/** From the start of the command to the model's first request. */
async function upFront(request) {
  const start = performance.now();
  let end;
  const { report } = await world.investigate(["triage", request], () => ((end = performance.now()), assesses()));
  assert.deepEqual(report.gaps, []);
  return end - start;
}

for (const [name, measure, one, five] of [
  ["Asked for by the model", onDemand, [SLOWEST], FIVE],
  ["Named in the request", upFront, LOGS_LINK, LINKS],
]) {
  await measure(five);
  const [alone, together] = [[], []];
  for (let run = 0; run < options.runs; run++) {
    alone.push(await measure(one));
    together.push(await measure(five));
  }
  const [a, b] = [median(alone), median(together)];
  console.log(`${name}: the slowest alone ${a.toFixed(0)} ms, five ${b.toFixed(0)} ms, ${(b / a).toFixed(2)}x`);
}

/** Runs a Triage whose model takes `step` until that gives nothing. */
async function weigh(name, step) {
  const earlier = model.requests.length;
  const next = (request) => {
    const reply = step(model.requests.length - earlier === 1 ? undefined : outputs(request)[0]);
    if (reply) model.steps.push(next);
    return reply ?? assesses();
  };
  model.steps.push(next);
  const peak = join(project.scratch, "peak");
  await project.succeed("/usr/bin/time", ["-f", "%M", "-o", peak, "reflex", "triage", "Errors"], { env: world.env });
  const shown = model.requests.slice(earlier + 1).flatMap(outputs);
  const tokens = Math.round(Buffer.byteLength(shown.join("")) / 3);
  const mebibytes = (Number(readFileSync(peak, "utf8")) / 1024).toFixed(0);
  console.log(`${name}: ${shown.length} fetches, ${tokens} of 60000 tokens, peak memory ${mebibytes} MiB`);
}

services.latency = {};
const once = (last) => (last === undefined ? calls(SLOWEST) : undefined);
await weigh("One page of logs", once);
await weigh("A million logs, paged until Reflex stops it", (last) => {
  const cursor = /cursor "(.+)"/.exec(last ?? "")?.[1];
  return cursor ? calls(call(SLOWEST.name, { ...SLOWEST.input, cursor })) : once(last);
});
for (const [name, lines] of [
  ["45,000 lines in one answer (just under its limit)", 45_000],
  ["A million lines in one answer", 1_000_000],
]) {
  const message = "2026-03-01T14:00:00Z ERROR shop RefundMismatch: order 1 paid 1000 and got 999\n".repeat(lines);
  services.trouble.datadog = [(response) => response.end(JSON.stringify({ data: [{ attributes: { message } }] }))];
  await weigh(name, once);
}
for (const cleanUp of cleanUps) cleanUp();
