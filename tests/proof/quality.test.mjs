import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import axe from "axe-core";
import { approve, button, lessons, postCorrection, reaches, region, reword } from "./support/page.mjs";
import { onEachHost } from "./support/stack.mjs";

const SCREENS = [
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 360 },
];

/** Holds the view to axe's rules in both themes, and to the width of a phone. */
async function audit(page) {
  await page.getByRole("heading", { level: 1 }).waitFor();
  await page.getByRole("status", { name: "Loading" }).waitFor({ state: "detached" });
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of SCREENS) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    const where = `${page.url()}, ${colorScheme}, ${width} px`;
    const found = violations.map(({ id, nodes: [node] }) => `${id}: ${node.html}\n${node.failureSummary}`);
    assert.deepEqual(found, [], where);
    assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= width, `${where} scrolls sideways`);
  }
}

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

onEachHost("the page", {}, (stack) => {
  test("every view passes axe, in both themes, and fits a phone", async (t) => {
    const page = await stack.signIn(t);
    const auditAll = async (...paths) => {
      for (const path of paths) {
        await page.goto(path);
        await audit(page);
      }
    };
    await auditAll("/sessions", "/rules", "/sessions/unknown", "/unknown");

    await postCorrection(page, await stack.registerShop(), { words: "Use `structlog`." });
    await reaches(page, "Needs approval");
    for (const closed of await page.getByRole("button", { expanded: false }).elementHandles()) await closed.click();
    await audit(page);
    await approve(page);
    await reaches(page, "Completed");
    await auditAll(page.url(), "/sessions", "/teach", "/metrics", "/repositories", "/rules");
    await page.getByRole("link", { name: /print/ }).click();
    await region(page, "Origin").waitFor();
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
    await page.goto("/rules");
    await page.getByRole("link", { name: markup }).click();
    await page.getByRole("heading", { name: markup }).waitFor();
    await noMarkup();
  });

  test("the first load is under 200 KB gzipped, all from the server, under a strict policy", async (t) => {
    const page = await stack.openPage(t);
    const responses = [];
    page.on("response", (response) => responses.push(response));
    const document = await page.goto("/", { waitUntil: "networkidle" });

    const policy = document.headers()["content-security-policy"];
    assert.match(policy, /default-src 'self'/);
    assert.doesNotMatch(policy, /unsafe/);
    let bytes = 0;
    for (const response of responses.filter((response) => response.ok())) {
      assert.equal(new URL(response.url()).origin, stack.host.url);
      bytes += gzipSync(await response.body()).length;
    }
    assert.ok(bytes > 50_000 && bytes < 200_000, `${bytes} bytes`);
  });
});
