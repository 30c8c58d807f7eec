import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "../conformance/fixtures.mjs";
import { audit } from "./support/audit.mjs";
import { button, heading } from "./support/page.mjs";
import { onOneHost } from "./support/stack.mjs";

onOneHost("the schedules page", { runner: false }, (stack) => {
  test("saves a template, runs it, pauses it and deletes it", async (t) => {
    const { admin } = stack.host;
    await admin.post("repositories", { name: "billing", source: "/srv/billing" });
    const page = await stack.signIn(t);
    await page.goto("/schedules");
    await heading(page, "Nothing is scheduled").waitFor();

    await button(page, "Stale pull requests").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("When").fill("on Mondays");
    await button(dialog, "Save").click();
    await dialog.getByText("must be five fields").waitFor();
    await audit(page);
    await dialog.getByLabel("When").fill("0 9 29 2 *");
    await dialog.getByLabel("Time zone").fill("Europe/Berlin");
    await button(dialog, "Save").click();

    const runs = page.getByRole("list", { name: "Latest runs of Stale pull requests" });
    await button(page, "Run Stale pull requests").click();
    await runs.getByRole("link").waitFor();
    await button(page, "Run Stale pull requests").click();
    await runs.getByText("has not ended").waitFor();
    await audit(page);

    await button(page, "Pause Stale pull requests").click();
    await page.getByText("Paused").waitFor();
    const [{ settings }] = await admin.get("schedules");
    assert.partialDeepStrictEqual(settings, { records: "open_pull_requests", task: { kind: "insights" } });
    await button(page, "Delete Stale pull requests").click();
    await button(dialog, "Delete").click();
    await heading(page, "Nothing is scheduled").waitFor();
  });

  test("an edit keeps the images of a request", async (t) => {
    const { admin } = stack.host;
    await admin.post("repositories", { name: "storefront", source: "/srv/storefront" });
    const task = { kind: "build", request: { text: "Match the sketch", images: [PNG] } };
    await admin.post("schedules", { name: "Nightly", repository: "storefront", cron: "0 9 29 2 *", time_zone: "UTC", task });
    const page = await stack.signIn(t);
    await page.goto("/schedules");
    await button(page, "Edit Nightly").click();
    await page.getByRole("textbox", { name: "Request" }).fill("Follow the sketch");
    await button(page, "Save").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    const [{ settings }] = await admin.get("schedules");
    assert.deepEqual(settings.task.request, { text: "Follow the sketch", images: [PNG] });
  });
});
