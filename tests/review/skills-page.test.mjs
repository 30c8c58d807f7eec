// The library, a skill and curation in Chromium. The test plays the runner.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DONE, runnerClient } from "../conformance/fixtures.mjs";
import { audit } from "../web/support/audit.mjs";
import { button, heading, link, openTab, region } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { finishWith, played, publication, reads, text, UNLIMITED } from "./skills-played.mjs";

onOneHost("the skills' pages", { runner: false, ...UNLIMITED }, (stack) => {
  test("a proposal is edited, approved, measured and curated", async (t) => {
    const { admin, client } = stack.host;
    await admin.post("repositories", { name: "shop", source: "/srv/shop" });
    const runner = runnerClient(client((await admin.post("runners", { name: "Played" })).token));
    const skill = text("add-a-migration", "Number it after the last one.\n<!-- <b>Hidden</b> -->");
    const events = [{ type: "skill_proposed", repository: "shop", skill }];
    const { session_id } = await played({ admin, runner }, "shop", [], { events });
    const page = await stack.signIn(t);

    await page.goto(`/sessions/${session_id}`);
    await link(page, "See the skills").click();
    await page.getByText("Needs approval").last().waitFor();
    await audit(page);
    await page.goto("/inbox");
    await link(region(page, "Skills to decide on"), skill.name).click();
    await page.getByText("<!-- <b>Hidden</b> -->").waitFor();
    await button(page, "Edit").click();
    await page.getByLabel("Instructions").fill("Number it after the last one.\nNever edit a released one.");
    await button(page, "Propose this version").click();
    await heading(page, "Changes from version 1").waitFor();
    await audit(page);
    await button(page, "Approve version 2").click();
    await page.getByText("Not enough data").waitFor();
    const job = await publication(runner);
    assert.match(job.task.change.file, /Never edit a released one.\n$/);
    await finishWith(job);
    assert.deepEqual((await admin.get("skills?waiting=true")).skills, [], "the draft waits no more");

    const [{ digest }] = (await admin.get("skills")).skills;
    for (let run = 0; run < 24; run++) {
      const [given, size] = [run % 2 === 0, 100_000 + 7000 * run];
      const offered = [{ name: skill.name, digest, given }, { name: "deploy", given: true }];
      const usage = { input_tokens: given ? size / 2 : size, turns: 10 + (run % 7), draft: run % 5 === 0 };
      await played({ admin, runner }, "shop", offered, { by_chance: true, events: given ? [reads(skill.name)] : [], ...usage });
    }
    await page.reload();
    const tokens = page.getByRole("table", { name: "Random hold-out" }).getByRole("row", { name: /^Tokens/ });
    assert.match(await tokens.innerText(), /Better\s+−5\d% \(−\d+ to −\d+\)/);
    await page.getByText("12 runs with it, 12 without").waitFor();
    await audit(page);

    await link(page.getByRole("navigation", { name: "Main" }), "Memory").click();
    await openTab(page, "Curation");
    await button(page, "Survey now").click();
    await page.getByText("Last survey of shop").waitFor();
    const survey = await runner.claim();
    const observations = [{ subject: { kind: "rule", name: "no-eval" }, reason: "often_suppressed", evidence: ["It is suppressed in 3 places.", "`a.py:1`: A constant"] }];
    const report = { phase: "survey", outcome: "passed", summary: "1 observation", duration_ms: 1 };
    await survey.emit({ type: "phase_finished", ...report, evidence: [{ kind: "observations", observations }] });
    await survey.finish(DONE);
    await page.getByRole("article", { name: "no-eval: Often suppressed" }).waitFor();
    await audit(page);
    await button(page.getByRole("article", { name: "deploy: Unused" }), "Dismiss").click();
    await button(page, "Dismiss it").click();
    await button(page, "1 dismissed").waitFor();
    await button(page, "Turn on").click();
    await button(page, "Turn off").waitFor();

    await link(page, "Done").click();
    await link(page, "See the suggestions").waitFor();
    await audit(page);
  });
});
