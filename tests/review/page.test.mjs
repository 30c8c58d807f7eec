import assert from "node:assert/strict";
import { test } from "node:test";
import { SETTINGS } from "../integrations/fixtures.mjs";
import { MAINTAINER } from "../integrations/github/repository.mjs";
import { FakeGitHub } from "../integrations/github/server.mjs";
import { until } from "../support/process.mjs";
import { audit } from "../web/support/audit.mjs";
import { button, link, pick, reaches, region, send } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { BASE, builds, CHANGED, experiments, FALSE, finds, MENDED, startPanel, TRUE } from "./support.mjs";

const env = { REFLEX_SECRET_KEY: SETTINGS.REFLEX_SECRET_KEY };

onOneHost("the review's page", { runner: false, env }, (stack) => {
  test("shows every claim with its verdict, and dismisses, reopens and fixes a finding", async (t) => {
    const [github, { admin }, panel] = [await FakeGitHub.start(), stack.host, await startPanel(stack.host.scratch)];
    t.after(() => [github, panel].forEach((it) => it.stop()));
    await admin.put("forges/github", github.asApp);
    const repo = github.addRepository("shop");
    repo.commit("main", BASE);
    repo.commit("means", { "price.py": CHANGED, "logo.png": "\0" });
    repo.openPull("means", MAINTAINER, { title: "Add a mean", body: "Done when:\n- It rounds down\n- An empty cart gives 0" });
    await admin.post("repositories", { name: "shop", source: repo.source });
    await stack.startRunner(panel.env);
    const criteria = [{ criterion: "It rounds down", state: "met", reason: "It divides with `//`." }];
    const minor = { ...FALSE, severity: "minor", quote: "percent = min(percent, 100)", problem: "<img src=x> A typo is hidden." };
    panel.play({ lead: { say: { findings: [TRUE, FALSE, minor], criteria } }, verifier: experiments });

    const page = await stack.signIn(t);
    await pick(page, "Kind of session", "Review");
    await send(page, "New session", "#1");
    await reaches(page, "Completed");
    const finding = region(page, /^Findings/).getByRole("article", { name: "Major at price.py:6" });
    await button(finding, "Fix").waitFor();
    assert.match(await finding.innerText(), /Confirmed[^]*return total[^]*ZeroDivisionError[^]*python3 -c/);
    assert.match(await region(page, "Refuted").innerText(), /negative price[^]*It gives 0/);
    assert.match(await region(page, "Acceptance criteria").innerText(), /1 of 2 met[^]*Met[^]*Unclear/);
    await region(page, "Minor").getByText("<img src=x>").waitFor();
    await page.getByText("logo.png went unread").waitFor();
    await audit(page);

    await button(finding, "Dismiss").click();
    await page.getByLabel("Why").fill("Carts are never empty");
    await button(page.getByRole("dialog"), "Dismiss").click();
    await finding.getByText(/Dismissed by .*: Carts are never empty/).waitFor();
    await button(finding, "Reopen").click();
    panel.play({ other: builds("price.py", MENDED) });
    await button(finding, "Fix").click();
    await button(page.getByRole("dialog"), "Fix").click();
    await link(finding, "Its fix").click();
    await until(() => repo.pulls[1], "the fix's pull request");

    // Routing finds the kind and the branch.
    const routed = { question: null, kind: "review", repositories: ["shop"], title: "Look over means", before: null, after: "means" };
    panel.play({ other: { say: routed }, lead: finds(TRUE), verifier: experiments });
    const { id } = await admin.post("sessions", { task: { kind: "route", request: { text: "Would you look over means?" } } });
    await page.goto(`/sessions/${id}`);
    await button(finding, "Dismiss").waitFor();
    assert.equal(await button(finding, "Fix").count(), 0, "a branch has no pull request to fix");

    await page.goto("/settings/repositories");
    await button(page, "Edit shop").click();
    await page.getByLabel("Review every pull request").click();
    await until(async () => (await admin.get("repositories/shop/reviewing")).automatic, "the setting");
    await audit(page);
    assert.deepEqual(github.faults, []);
  });
});
