import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.mjs";
import { approve, button, lessons, link, postCorrection, reaches, region, reword } from "./support/page.mjs";
import { onOneHost } from "./support/stack.mjs";

async function tabTo(page, target) {
  for (let presses = 0; presses < 100; presses++) {
    if (await target.and(page.locator(":focus")).count()) return;
    await page.keyboard.press("Tab");
    const inView = await page.locator(":focus").evaluate((control) => {
      const { x, y, width, height } = control.getBoundingClientRect();
      return control.contains(control.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
    });
    assert.ok(inView, "the focused control is covered");
  }
  assert.fail(`Tab does not reach ${target}`);
}

onOneHost("the pages of a lesson", {}, (stack) => {
  test("each passes axe, in both themes, and fits a phone", async (t) => {
    const page = await stack.signIn(t);
    await postCorrection(page, await stack.registerShop(), { words: "Use `structlog`." });
    await reaches(page, "Needs approval");
    for (const closed of await page.getByRole("button", { expanded: false }).elementHandles()) await closed.click();
    await audit(page);
    await approve(page);
    await button(page, "Run a fresh session").waitFor();
    await audit(page);

    await link(page, "Memory").click();
    await link(page, /print/).waitFor();
    await audit(page);
    await link(page, /print/).click();
    await region(page, "Origin").waitFor();
    await audit(page);
    await button(page, "Edit").click();
    await page.getByRole("dialog").waitFor();
    await audit(page);

    await page.goto("/teach?from=edit&before=agent");
    await page.getByRole("textbox", { name: "shop/refunds.py" }).waitFor();
    await audit(page);
  });

  test("a rule can be reworded and approved with the keyboard alone", async (t) => {
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);
    await postCorrection(page, shop);
    await reaches(page, "Needs approval");

    await tabTo(page, button(lessons(page).first(), "Edit the statement"));
    for (const [text, key] of [
      ["Kept wording.", "Enter"],
      ["Abandoned wording.", "Escape"],
    ]) {
      await page.keyboard.press("Enter");
      await page.keyboard.type(text);
      await page.keyboard.press(key);
    }
    await tabTo(page, page.getByRole("button", { name: /^Approve/ }));
    await page.keyboard.press("Enter");
    await reaches(page, "Completed");

    assert.match(shop.git("show", `${shop.reflexBranches()[0]}:AGENTS.md`), /Kept wording\./);
  });

  test("markup in words, paths, code and statements stays text", async (t) => {
    const markup = "<marquee>sale</marquee> & <b>more</b>";
    const shop = await stack.registerShop();
    const code = (revision) =>
      shop.git("show", `${revision}:shop/refunds.py`).replace("Giving money back.", `${markup}\u202e`);
    const pasted = { path: "shop/<marquee>.py", before: code("agent"), after: code("accepted") };
    const page = await stack.signIn(t);
    const noMarkup = async () => assert.equal(await page.locator("marquee, b").count(), 0);

    await postCorrection(page, shop, { pasted, words: markup });
    await reaches(page, "Needs approval");
    assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), markup);
    const diff = await region(page, "Correction").innerText();
    assert.ok(diff.includes(pasted.path) && diff.includes(`${markup}<U+202E>`), diff);
    await reword(lessons(page), markup);
    await noMarkup();

    await approve(page);
    await reaches(page, "Completed");
    await page.goto("/memory");
    await page.getByRole("link", { name: markup }).click();
    await page.getByRole("heading", { name: markup }).waitFor();
    await noMarkup();
  });
});
