// Waking a Studio, against starting its application by hand. Both end when Chromium shows the page.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { edits, startModel, startStudio } from "../../tests/studio/studio-support.mjs";
import { createApp, registerApp } from "../../tests/studio/support.mjs";
import { environment } from "../../tests/support/hosts.mjs";
import { launch } from "../../tests/support/process.mjs";
import { createStack } from "../../tests/web/support/stack.mjs";
import { median, readOptions } from "./support.mjs";

// Each size is FILES:TURNS.
const options = readOptions({ runs: 7, sizes: "0:1,5000:50" });

// Playwright's own waits poll too seldom.
const ANNOUNCE = `new MutationObserver(() => document.querySelector(".product") && console.log("shown"))
  .observe(document, { childList: true, subtree: true })`;

const stack = createStack();
await stack.start("native");
const model = await startModel(stack);
await model.startRunner();

/** Milliseconds from the call of `go` until the page in a new profile shows the application. */
async function timeToPage(go) {
  let close;
  const page = await stack.openPage({ after: (cleanUp) => (close = cleanUp) });
  await page.addInitScript(ANNOUNCE);
  const shown = page.waitForEvent("console", (message) => message.text() === "shown");
  const started = performance.now();
  await Promise.all([shown, go(page)]);
  const time = performance.now() - started;
  await close();
  return time;
}

async function byHand({ path }, { cached }) {
  if (!cached) rmSync(join(path, "node_modules/.vite"), { recursive: true, force: true });
  let server;
  const time = await timeToPage(async (page) => {
    server = launch("npm", ["--prefix", path, "run", "dev"], environment());
    await page.goto((await server.waitFor(/Local:\s+(\S+)/))[1], { waitUntil: "commit" });
  });
  await server.stop();
  return time;
}

console.log("| Further files | Turns | Waking | Own start, cold | Ratio | Own start, cached | Ratio |");
console.log("|---|---|---|---|---|---|---|");
for (const size of options.sizes.split(",")) {
  const [count, turns] = size.split(":").map(Number);
  const further = Array.from({ length: count }, (_, n) => [`lib/${n % 100}/${n}.js`, `export default ${n};\n`.repeat(40)]);
  const files = Object.fromEntries(further);
  await registerApp(stack, `app-${count}`, files);
  const own = createApp(join(stack.host.scratch, `own-${count}`), files);
  const studio = await startStudio(stack.host.admin, `app-${count}`);
  for (let turn = 0; turn < turns; turn++) {
    model.on("Go on", edits("src/App.jsx", "</h1>", "!</h1>"), { say: "Done" });
    assert.equal((await studio.ask("Go on", 0)).outcome, "done");
  }
  const { url } = await stack.host.admin.post(`sessions/${studio.id}/share-links`, {});

  const [woken, cold, cached] = [[], [], []];
  for (let run = 0; run < options.runs; run++) {
    await studio.sleep();
    cold.push(await byHand(own, { cached: false }));
    cached.push(await byHand(own, { cached: true }));
    woken.push(await timeToPage((page) => page.goto(url, { waitUntil: "commit" })));
  }
  await studio.sleep();
  const seconds = (times) => `${(median(times) / 1000).toFixed(2)} s`;
  const against = (floor) => `${seconds(floor)} | ${(median(woken) / median(floor)).toFixed(2)}×`;
  console.log(`| ${count} | ${turns} | ${seconds(woken)} | ${against(cold)} | ${against(cached)} |`);
}
await stack.stop();
process.exit();
