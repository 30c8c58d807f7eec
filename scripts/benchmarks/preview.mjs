// Times a hot reload, from the write of a source file to the change in the page, and a page load:
// in the workspace's frame through the gateway and the sandbox, and with Vite alone. The two take
// turns, and a time is the median of its runs.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { heldBuild } from "../../tests/studio/preview-support.mjs";
import { createApp, registerApp, startWithPreviews } from "../../tests/studio/support.mjs";
import { environment } from "../../tests/support/hosts.mjs";
import { launch } from "../../tests/support/process.mjs";
import { startRunnerWithModel } from "../../tests/web/support/model.mjs";
import { createStack } from "../../tests/web/support/stack.mjs";
import { median, readOptions } from "./support.mjs";

// `pause` is the milliseconds before each write.
const options = readOptions({ runs: 31, pause: 300 });

/** The dev server writes the file, so the write is the same on both sides and carries its time. */
const CONFIG = `import { readFileSync, writeFileSync } from "node:fs";
import react from "@vitejs/plugin-react";

function edit() {
  const text = readFileSync("src/App.jsx", "utf8");
  const now = performance.timeOrigin + performance.now();
  writeFileSync("src/App.jsx", text.replace(/<h1>.*<.h1>/, "<h1>" + now + "</h1>"));
}
const editor = (request, response) => (setTimeout(edit, ${options.pause}), response.end());
export default { plugins: [react(), { configureServer: (it) => void it.middlewares.use("/edit", editor) }] };
`;

function files(components) {
  const names = Array.from({ length: components }, (_, number) => `Part${number}`);
  return {
    "vite.config.js": CONFIG,
    "src/parts.js": names.map((name) => `export * from "./parts/${name}.jsx";\n`).join(""),
    "src/main.jsx": `import { createRoot } from "react-dom/client";
import { App } from "./App.jsx";
import "./parts.js";
createRoot(document.getElementById("root")).render(<App />);
window.loadedAt = performance.now();
`,
    ...Object.fromEntries(names.map((name) => [`src/parts/${name}.jsx`, `export const ${name} = () => <p>${name}</p>;\n`])),
  };
}

const hotReload = (frame) =>
  frame.evaluate(
    () =>
      new Promise((resolve) => {
        const heading = document.querySelector("h1");
        new MutationObserver((_, observer) => {
          resolve(performance.timeOrigin + performance.now() - heading.textContent);
          observer.disconnect();
        }).observe(heading, { subtree: true, characterData: true, childList: true });
        fetch("/edit");
      }),
  );

async function pageLoad(frame) {
  await Promise.all([frame.waitForNavigation(), frame.evaluate(() => void setTimeout(() => location.reload()))]);
  await frame.locator("h1").waitFor();
  return frame.evaluate(() => window.loadedAt);
}

const cleanUps = [];
const run = { after: (cleanUp) => cleanUps.push(cleanUp) };
const stack = createStack();

try {
  await startWithPreviews(stack, "native", { apart: true });
  const model = await startRunnerWithModel(run, stack);
  for (const components of [0, 500]) {
    const name = `bakery-${components}`;
    await registerApp(stack, name, files(components));
    const build = await heldBuild(stack, model, name);
    const workspace = await stack.signIn(run);
    await workspace.goto(`/sessions/${build.id}/preview`);
    const framed = await (await workspace.waitForSelector("iframe")).contentFrame();

    const { path } = createApp(join(stack.host.scratch, name), files(components));
    const vite = launch("sh", ["-c", 'cd "$0" && npm run dev -- --host 127.0.0.1 --port 0', path], environment());
    cleanUps.push(vite.stop);
    const alone = await stack.openPage(run);
    await alone.goto((await vite.waitFor(/(http:\S+)\s/))[1]);

    const frames = [framed, alone.mainFrame()];
    for (const frame of frames) await frame.getByText("Fresh today").waitFor();
    for (const [what, measure, runs] of [
      ["Hot reload", hotReload, options.runs],
      ["Page load", pageLoad, 7],
    ]) {
      await sleep(1000);
      const times = frames.map(() => []);
      for (let count = 0; count < runs; count++) {
        for (const [side, frame] of frames.entries()) times[side].push(await measure(frame));
      }
      const [through, direct] = times.map(median);
      const ratio = (through / direct).toFixed(2);
      console.log(`${what}, ${components} more components: ${through.toFixed(1)} ms, against ${direct.toFixed(1)} ms: ${ratio}x`);
    }
    await Promise.all([workspace.close(), alone.close(), vite.stop(), build.cancel()]);
  }
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  await stack.stop();
}
