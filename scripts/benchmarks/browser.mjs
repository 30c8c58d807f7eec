// A step in Reflex's browser, against the same step through Playwright's MCP server, in turns.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { answers, click, open, screenshot, type } from "../../tests/context/qa/shop.mjs";
import { ScriptedModel } from "../../tests/models/model.mjs";
import { ROOT } from "../../tests/support/hosts.mjs";
import { Project } from "../../tests/support/project.mjs";
import { median, readOptions } from "./support.mjs";

const APP = `import { createServer } from "node:http";
const row = (_, n) => "<tr><td>Tea " + n + "<td><a href='/tea/" + n + "'>Details</a>";
const server = createServer((request, response) => {
  const rows = Array.from({ length: Number(request.url.slice(1)) || 0 }, row).join("");
  response.writeHead(200, { "content-type": "text/html" }).end(\`<!doctype html><title>Teas</title>
    <input aria-label=Name><button>Add</button><p></p><table>\${rows}</table>
    <script>document.querySelector("button").onclick = async () =>
      document.querySelector("p").textContent = "Added " + (await fetch("/0")).status</script>\`);
}).listen(0, "127.0.0.1", () => console.log(server.address().port));`;

const options = readOptions({ rounds: 7, rows: "20,200,2000" });

const cleanUps = [];
process.on("exit", () => cleanUps.reverse().forEach((cleanUp) => cleanUp()));
const project = await Project.create({ after: (cleanUp) => cleanUps.push(cleanUp) });
project.write("app.mjs", APP).write(".reflex/config.toml", '[app]\ncommand = "node app.mjs"');
await project.commit("Add the application");

function start(...args) {
  const child = spawn(process.execPath, args, { cwd: project.scratch, stdio: ["pipe", "pipe", "inherit"] });
  cleanUps.push(() => child.kill());
  return [child.stdin, createInterface(child.stdout)];
}

const [port] = await once(start(join(project.root, "app.mjs"))[1], "line");
const chromium = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", chromium];
const [input, output] = start(join(ROOT, "tests/node_modules/playwright-core/cli.js"), "mcp", ...flags);
const lines = output[Symbol.asyncIterator]();
let lastId = 0;

async function ask(method, params) {
  input.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params })}\n`);
  for (;;) {
    const { id, result, error } = JSON.parse((await lines.next()).value);
    if (id === lastId) return assert.ok(result && !result.isError, JSON.stringify(error ?? result));
  }
}

await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } });

const stepsOn = (rows) => ({
  open: [open(`/${rows}`), "browser_navigate", { url: `http://127.0.0.1:${port}/${rows}` }],
  type: [type("textbox", "Name", "Sencha"), "browser_type", { target: "input", text: "Sencha" }],
  click: [click("button", "Add"), "browser_click", { target: "button" }],
  screenshot: [screenshot("The list"), "browser_take_screenshot", { type: "jpeg" }],
});

const [model, times] = [await ScriptedModel.start(), new Map()];
model.held = false;
const script = [["first page, with start-up", stepsOn(0).open]];
for (let round = 0; round < options.rounds; round++) {
  for (const rows of options.rows.split(",")) {
    script.push(...Object.entries(stepsOn(rows)).map(([name, step]) => [`${name}, ${rows} rows`, step]));
  }
}

// Reflex's time runs from the model's reply to its next request. The peer takes its turn in between.
let pending;
function finishPending(request) {
  if (!pending) return;
  times.get(pending.name).ours.push(performance.now() - pending.since);
  assert.doesNotMatch(answers(request).at(-1), /^Error/);
}
const turn = ([name, [call, tool, args]]) => async (request) => {
  finishPending(request);
  if (!times.has(name)) times.set(name, { ours: [], theirs: [] });
  const started = performance.now();
  await ask("tools/call", { name: tool, arguments: args });
  times.get(name).theirs.push(performance.now() - started);
  pending = { name, since: performance.now() };
  return { calls: [call] };
};
model.steps.push({ say: { question: null, size: "small", plan: "Look." } }, ...script.map(turn));
model.steps.push((request) => (finishPending(request), { say: "Looked" }));
const run = await project.run("reflex", ["run", "Look"], { env: model.env });
assert.deepEqual([model.faults, model.steps], [[], []], run.output);
await ask("tools/call", { name: "browser_close", arguments: {} });

console.log("| Step | Reflex | Playwright MCP | Ratio |\n|---|---|---|---|");
for (const [name, { ours, theirs }] of times) {
  const [a, b] = [ours, theirs].map(median);
  console.log(`| ${name} | ${a.toFixed(0)} ms | ${b.toFixed(0)} ms | ${(a / b).toFixed(2)}× |`);
}
process.exit();
