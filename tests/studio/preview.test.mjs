// A Build's preview, as a member sees it: a real Vite and React application in Chromium.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { audit } from "../web/support/audit.mjs";
import { startRunnerWithModel } from "../web/support/model.mjs";
import { button, heading } from "../web/support/page.mjs";
import { heldBuild } from "./preview-support.mjs";
import { previewOf, registerApp, withPreviews } from "./support.mjs";

withPreviews("a Build's preview", {}, (stack) => {
  test("shows why it cannot start, and then follows the agent's edits without a reload", async (t) => {
    const model = await startRunnerWithModel(t, stack);
    const app = await registerApp(stack, "bakery", { "vite.config.js": `throw new Error("<b>no oven</b>");` });
    const build = await heldBuild(stack, model, "bakery");
    const page = await stack.signIn(t);
    await page.goto(`/sessions/${build.id}/preview`);
    const preview = previewOf(page);
    await heading(preview, "The application has failed").waitFor();
    assert.match(await preview.locator("pre").innerText(), /under \[app\] in \.reflex\/config\.toml[^]*<b>no oven<\/b>/);

    await build.write("vite.config.js", readFileSync(new URL("app/vite.config.js", import.meta.url), "utf8"));
    await heading(preview, "Fresh today").waitFor();
    await button(preview, "Add to basket").first().click();
    await build.write("src/App.jsx", app.read("src/App.jsx").replace("Fresh today", "Still warm"));
    await heading(preview, "Still warm").waitFor();
    assert.equal(await preview.locator(".basket").innerText(), "1 in your basket");

    const inside = (script) => preview.locator("body").evaluate(script);
    for (const [device, width] of Object.entries({ Laptop: 1280, Phone: 390 })) {
      await button(page, device).click();
      await preview.locator("body").evaluate(async (_, wanted) => {
        while (innerWidth !== wanted) await new Promise(requestAnimationFrame);
      }, width);
    }
    await inside(() => history.pushState(null, "", "/basket?from=test"));
    await page.getByText("/basket?from=test").waitFor();
    await button(page, "Reload").click();
    await preview.getByText("0 in your basket").waitFor();
    assert.equal(await inside(() => location.pathname + location.search), "/basket?from=test");

    const [tab] = await Promise.all([page.context().waitForEvent("page"), button(page, "Open in a new tab").click()]);
    await heading(tab, "Still warm").waitFor();
    assert.doesNotMatch(tab.url(), /pass/);
    await tab.close();
    await audit(page);

    await button(page, "Share").click();
    await button(page, "Make a link").click();
    const links = page.getByRole("list", { name: "Share links" });
    const visitor = await stack.openPage(t);
    await visitor.goto(await links.locator("code").first().innerText());
    await heading(visitor, "Still warm").waitFor();
    await visitor.close();
    await button(links, "Revoke").click();
    await links.waitFor({ state: "detached" });
    await page.keyboard.press("Escape");

    // Other dependencies take a new sandbox, and the page that is open learns of its failure.
    await build.write("package.json", app.read("package.json").replace('"dev": "vite"', '"dev": "exit 7"'));
    await preview.getByText("It exited with 7").waitFor();

    await build.cancel();
    await heading(page, "The application is not running").waitFor();
    assert.deepEqual(model.faults, []);
  });
});
