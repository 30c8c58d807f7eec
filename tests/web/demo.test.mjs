import assert from "node:assert/strict";
import { test } from "node:test";
import { HOSTS } from "../support/hosts.mjs";
import { audit } from "./support/audit.mjs";
import {
  approve,
  button,
  heading,
  lessons,
  link,
  passed,
  reaches,
  region,
  stage,
  stageStates,
} from "./support/page.mjs";
import { onEachHost } from "./support/stack.mjs";

const stop = (page, name) =>
  page.getByRole("complementary", { name: "Tour" }).locator("[aria-current=step]", { hasText: name });

onEachHost("the public demo", { demo: true }, (stack) => {
  const auditOnce = (page) => stack.host.kind === HOSTS[0] && audit(page);

  test("a visitor walks from the mistake to a fresh session, apart from others, and resets", async (t) => {
    const page = await stack.openPage(t);
    await page.goto("/");
    await auditOnce(page);
    await button(page, "Start the tour").click();
    await reaches(page, "Needs approval");
    await stop(page, "Approve").waitFor();
    assert.match(await region(page, "Correction").getByRole("deletion").first().innerText(), /print\(/);
    assert.match(await stage(page, "Baseline kept").innerText(), /24 tests/);

    await approve(page);
    await stop(page, "Remember").waitFor();
    await page.waitForFunction(() => scrollY === 0 && document.activeElement.innerText.includes("Does it stick?"));
    assert.ok(await page.evaluate("document.activeElement !== document.body"));
    assert.deepEqual(await stageStates(page), passed(8));
    const lesson = page.url();
    await button(page, "Run a fresh session").click();
    const [control, taught] = [region(page, "Without memory"), region(page, "With memory")];
    await taught.getByText("No violations").waitFor();
    await reaches(page, "Completed");
    const [violations] = /^\d+/.exec(await control.getByText(/^\d+ violations$/).innerText());
    for (const arm of [control, taught]) await arm.getByText("Scripted agent", { exact: true }).waitFor();
    const flagged = await control.locator("[data-flagged] ins").allTextContents();
    assert.equal(flagged.length, Number(violations));
    assert.match(flagged.join(), /print\(/);
    assert.doesNotMatch(await taught.innerText(), /print\(/);
    await page.getByText("That is the whole loop.").waitFor();
    await auditOnce(page);
    await link(page, "See the metrics").click();
    await link(page, /^Mistakes prevented [1-9]/).click();
    await page
      .getByText(/shop\/gift_cards.py:\d+/)
      .first()
      .waitFor();
    await page.getByText("a scripted agent made these").waitFor();

    const other = await stack.openPage(t);
    await other.goto(lesson);
    await other
      .getByRole("alert")
      .getByText(/session/)
      .waitFor();
    await link(other, "Memory").click();
    await heading(other, "No rules yet").waitFor();

    await button(page, "Reset").click();
    await button(page, "Start the tour").waitFor();
    await link(page, "Memory").click();
    await heading(page, "No rules yet").waitFor();
  });

  test("a visitor's own correction becomes a rule, and the stage says that it was never run", async (t) => {
    const page = await stack.openPage(t);
    await page.goto("/");
    await link(page, "Paste your own correction").click();
    const code = (call) => `export function name(user) {\n  return user.name.${call}();\n}\n`;
    await page.getByLabel("Path").fill("src/users.js");
    await page.getByRole("textbox", { name: "Agent's version" }).fill(code("trimRight"));
    await page.getByLabel("Accepted version").fill(code("trimEnd"));
    await page.reload();
    assert.equal(await page.getByLabel("Accepted revision").inputValue(), "accepted");
    await button(page, "Find and prove the rule").click();
    await reaches(page, "Needs approval");
    assert.deepEqual(await stageStates(page), passed(6, "Not run", "Waiting"));
    assert.match(await stage(page, "Baseline kept").innerText(), /never (executed|run)/);
    assert.match(await lessons(page).getByRole("heading").innerText(), /trimEnd/);
    await page.setViewportSize({ width: 360, height: 800 });
    await page.locator(".proof-in-brief").getByText("6 of 8 stages passed.").waitFor();
    await approve(page);
    await reaches(page, "Completed");
    assert.equal(await button(page, "Run a fresh session").count(), 0);

    await link(page.getByRole("banner"), "Teach").click();
    assert.equal(await page.getByLabel("Path").inputValue(), "");
    await page.getByRole("radio", { name: "Edit the patch" }).check();
    await page.getByRole("textbox", { name: "shop/refunds.py" }).waitFor();

    // With no cookie, as after a visit has expired, the page becomes a new visitor's.
    await page.context().clearCookies();
    await link(page, "Memory").click();
    await heading(page, "No rules yet").waitFor();
  });
});
