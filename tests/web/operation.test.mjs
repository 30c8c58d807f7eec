import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.mjs";
import { button } from "./support/page.mjs";
import { onOneHost } from "./support/stack.mjs";

onOneHost("operation in the page", { runner: false }, (stack) => {
  test("a shorter retention is saved only once its deleting is confirmed", async (t) => {
    const page = await stack.signIn(t);
    await page.goto("/settings/retention");
    await page.getByLabel("Days").fill("90");
    await button(page, "Save").click();
    await audit(page);
    assert.deepEqual(await stack.host.admin.get("retention"), { days: null });
    await page.getByLabel("Start deleting").check();
    await button(page, "Save").click();
    await page.getByText("Saved").waitFor();
    assert.deepEqual(await stack.host.admin.get("retention"), { days: 90 });
  });

  test("a tab that is left alone asks once a minute, and at once when it is used again", async (t) => {
    const page = await stack.signIn(t);
    await page.clock.install();
    await page.goto("/settings/runners");
    await page.getByText("No runner is online").waitFor();
    const asked = () => page.waitForResponse("**/api/v1/runners").then((it) => it.finished());
    await Promise.all([asked(), page.clock.fastForward("03:00")]);

    let requests = 0;
    page.on("request", (request) => (requests += request.url().endsWith("/api/v1/runners")));
    await page.clock.runFor("00:40");
    assert.equal(requests, 0);
    await Promise.all([asked(), page.mouse.move(9, 9)]);
  });
});
