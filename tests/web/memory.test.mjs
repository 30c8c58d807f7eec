import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, button, lessons, link, reaches, region } from "./support/page.mjs";
import { onEachHost } from "./support/stack.mjs";

const MISTAKE =
  'import logging\r\n\r\nlog = logging.getLogger()\r\n\r\n\r\ndef send(order):\r\n    print("sent", order)\r\n';

// These tests follow one rule through its life, in order.
onEachHost("a rule's life", {}, (stack) => {
  let shop;
  let rulePage;
  let ruleFile;

  /** Approves the session on the page, merges its branch, and gives the rule as it then is. */
  async function approveAndMerge(page) {
    await approve(page);
    await reaches(page, "Completed");
    shop.git("merge", "--ff-only", await page.locator(".notice code").innerText());
    return shop.read(ruleFile);
  }

  async function act(t, name, fields, verb) {
    const page = await stack.signIn(t);
    await page.goto(rulePage);
    await button(page, name).click();
    for (const [field, text] of Object.entries(fields)) await page.getByRole("dialog").getByLabel(field).fill(text);
    await button(page, verb).click();
    await page.waitForURL("/sessions/*");
    return page;
  }

  test("it is taught by editing the agent's patch in place", async (t) => {
    shop = await stack.registerShop();
    shop.branch("receipts", "main", { "shop/receipts.py": MISTAKE, "notes.txt": "untouched\n" });
    const page = await stack.signIn(t);
    await link(page.getByRole("banner"), "Teach").click();
    await page.getByRole("radio", { name: "Edit the patch" }).check();
    await page.getByRole("textbox", { name: "Agent's branch" }).fill("reciepts");
    await page.keyboard.press("Enter");
    assert.match(await page.getByRole("alert").innerText(), /reciepts/);
    await page.getByRole("textbox", { name: "Agent's branch" }).fill("receipts");
    await button(page, "Open").click();

    const editor = page.getByRole("textbox", { name: "shop/receipts.py" });
    await editor.fill((await editor.inputValue()).replace("print(", "log.info("));
    // The edit outlives a reload, and the file keeps its own line ends.
    await page.reload();
    await editor.waitFor();
    await button(page, "Find and prove the rule").click();
    await page.waitForURL("/sessions/*");
    await reaches(page, "Needs approval");
    assert.deepEqual(await region(page, "Correction").getByRole("insertion").allTextContents(), [
      '    log.info("sent", order)',
    ]);

    const id = await lessons(page).getAttribute("aria-label");
    ruleFile = `.reflex/rules/${id}.yml`;
    assert.match(await approveAndMerge(page), /print/);
    rulePage = await link(page, `Open ${id}`).getAttribute("href");
  });

  test("it is reworded", async (t) => {
    const page = await act(t, "Edit", { Statement: "Log; never print." }, "Propose the edit");
    assert.match(await approveAndMerge(page), /Log; never print\./);
  });

  test("a false alarm narrows it, and is listed", async (t) => {
    const alarm = { Path: "scripts/usage.py", Line: "2", "The file's text": '\nprint("usage", file=sys.stderr)\n' };
    const was = shop.read(ruleFile);
    const page = await act(t, "Report a false alarm", alarm, "Narrow the rule");
    assert.notEqual(await approveAndMerge(page), was);
    await page.goto(rulePage);
    await region(page, "False alarms").getByText("1 reported").waitFor();
    await region(page, "False alarms").getByRole("link").waitFor();
  });

  test("it is retired", async (t) => {
    const page = await act(t, "Retire", { Reason: "We use a linter for this." }, "Propose to retire it");
    assert.match(await approveAndMerge(page), /retired: .*We use a linter/);
    await page.goto(rulePage);
    await page.getByText("Retired, not yet merged").waitFor();
    assert.equal(await button(page, "Retire").count(), 0);
  });
});
