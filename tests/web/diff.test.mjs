import assert from "node:assert/strict";
import { test } from "node:test";
import { postCorrection, region } from "./support/page.mjs";
import { onOneHost } from "./support/stack.mjs";

/** A path, its text before and after, and the lines that the page must show as removed and added. */
const FILES = [
  ["crlf.txt", "same\r\nold\r\n", "same\r\nnew\r\n", ["old"], ["new"]],
  ["carriage-return.txt", "same\nold\rline\n", "same\nnew\rline\n", ["old␍line"], ["new␍line"]],
  ["no-newline.txt", "same\nold", "same\nnew", ["old"], ["new"]],
  ["like-a-header.sql", "-- a/old\n@@ -1 +1 @@\n", "++ b/new\n@@ -1 +1 @@\n", ["-- a/old"], ["++ b/new"]],
  ["separators.txt", "old\f\u2028line\n", "new\f\u2028line\n", ["old\f\u2028line"], ["new\f\u2028line"]],
  ['café "menu" 日本.txt', "thé 🍵\n", "thé 🫖\n", ["thé 🍵"], ["thé 🫖"]],
  ["emptied.txt", "old\n", "", ["old"], []],
  ["file.constructor", "old\n", "new\n", ["old"], ["new"]],
];

onOneHost("the correction's diff", {}, (stack) => {
  test("files are shown as people really save them", async (t) => {
    const shop = await stack.registerShop();
    const side = (column) => Object.fromEntries(FILES.map((file) => [file[0], file[column]]));
    const before = shop.branch("before", "main", { ...side(1), "logo.png": "\0old" });
    const after = shop.branch("after", before, { ...side(2), "logo.png": "\0new" });
    const page = await stack.signIn(t);

    await postCorrection(page, shop, { before, after });
    await page.getByText("Not shown: 1 binary or very large file.").waitFor();

    for (const [path, , , removed, added] of FILES) {
      const file = region(page, "Correction").locator(".diff-file", { hasText: path });
      assert.deepEqual(await file.getByRole("deletion").allTextContents(), removed, path);
      assert.deepEqual(await file.getByRole("insertion").allTextContents(), added, path);
    }
  });
});
