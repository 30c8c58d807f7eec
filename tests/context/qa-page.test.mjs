// QA from the page: the request, the report and its screenshots.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ScriptedModel } from "../models/model.mjs";
import { Project } from "../support/project.mjs";
import { audit } from "../web/support/audit.mjs";
import { pick } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { PLANTED, screenshot, SHOP, suspect, suspects, TOUR } from "./qa/shop.mjs";

onOneHost("QA's page", { runner: false }, (stack) => {
  test("starts with no words, and shows each bug with its proof", async (t) => {
    const [project, model] = [await Project.create(t), await ScriptedModel.start()];
    t.after(model.stop);
    for (const [path, content] of Object.entries(SHOP)) project.write(path, content);
    await project.commit("Add the shop");
    await stack.host.admin.post("repositories", { name: "shop", source: project.root });
    await stack.host.startRunner({ roots: [project.root], env: model.env });
    model.steps.push({ calls: [...TOUR, screenshot("The sizes on a phone")] });
    model.steps.push(suspects(PLANTED[1], PLANTED[3], suspect("A <b>hunch</b>")));

    const page = await stack.signIn(t);
    await pick(page, "Kind of session", "QA");
    await page.getByRole("button", { name: "Start" }).click();
    await page.getByRole("heading", { name: "2 bugs reproduced: 2 not filed" }).waitFor();
    assert.equal(await page.locator("h1").innerText(), "Explore the whole application");
    const paying = page.getByRole("article", { name: "Paying fails" });
    await paying.getByRole("button", { name: "Console, requests and logs" }).click();
    assert.match(await paying.innerText(), /nowhere to file[^]*Click the button "Pay"[^]*→ 500[^]*no table/);
    await paying.locator('canvas[width="1280"]').waitFor();
    assert.match(await page.getByRole("article", { name: "A <b>hunch</b>" }).innerText(), /Not reproduced/);
    await audit(page);

    for (const tab of ["Screenshots", "Conversation"]) {
      await page.getByRole("link", { name: tab }).click();
      await page.getByRole("figure").first().waitFor();
      assert.equal(await page.getByLabel("Follow-up").count(), 0);
      await audit(page);
    }
    assert.deepEqual(model.faults, []);
  });
});
