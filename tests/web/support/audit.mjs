import assert from "node:assert/strict";
import axe from "axe-core";

const SCREENS = [
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 360 },
];

/** Holds the view to axe's rules in both themes, and to the width of a phone. */
export async function audit(page) {
  await page.locator("h1").waitFor();
  await page.getByRole("status", { name: "Loading" }).first().waitFor({ state: "detached" });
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
  await page.setViewportSize({ width: SCREENS[0].width, height: 800 });
}
