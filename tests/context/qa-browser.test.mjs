// The browser, as agents have it: real Chromium, in the sandbox, on a real application.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ScriptedModel } from "../models/model.mjs";
import { Project } from "../support/project.mjs";
import { answers, audit, click, open, press, resize, screenshot, SHOP, type } from "./qa/shop.mjs";

async function setUp(t, files) {
  const [project, model] = [await Project.create(t), await ScriptedModel.start()];
  t.after(model.stop);
  for (const [path, content] of Object.entries(files)) project.write(path, content);
  await project.commit("Add the shop");
  return [project, model];
}

/** What the tools say to a Build's agent that makes these calls. */
async function browse(t, files, calls) {
  const [project, model] = await setUp(t, files);
  model.steps.push({ say: { question: null, size: "small", plan: "Look." } }, { calls }, { say: "Looked" });
  const { output } = await project.run("reflex", ["run", "Look at the shop"], { env: model.env });
  assert.deepEqual([model.faults, model.steps], [[], []], output);
  return answers(model.requests.at(-1));
}

test("an agent reads, uses and audits a detected application", async (t) => {
  const edit = { path: "server.mjs", content: SHOP["server.mjs"].replace("Teas", "Coffees") };
  const script = [
    [click("link", "Cart"), /No page is open/],
    [open("/"), /Symptom 1 \(console\): Uncaught TypeError[^]*keeps the page from analytics[^]*heading "Teas"/],
    [open("//elsewhere.invalid/"), /Only the application can be opened/],
    [open("file:///etc/passwd"), /Only the application can be opened/],
    [click("link", "Cart"), /^Step 2: no symptom[^]*at \/cart[^]*textbox "Quantity" = "1"/],
    [type("textbox", "Quantity", "é"), /textbox "Quantity" = "é"/],
    [type("combobox", "Wrap", "Paper"), /combobox "Wrap" = "Paper"/],
    [type("textbox", "Quantity", "3"), /= "3"/],
    [press("Enter"), /GET \/api\/total\?3 → 200[^]*text "Total: 12"/],
    [click("button", "Refund"), /Cannot use the button "Refund". It is disabled/],
    [click("button", "Pay"), /Symptom 2 \(request\): POST \/api\/orders\/\d+ → 500[^]*no table `payments`/],
    [audit(), /^Step 8: no symptom/],
    [open("/"), /Symptom 1 /],
    [click("link", "Sizes"), /at \/sizes/],
    [resize(360), /^Step 11/],
    [audit(), /\(layout\): .*table\.sizes makes it 708 px wide[^]*\(accessibility\): .*button-name/],
    [screenshot("The sizes"), /data:image\/jpeg;base64,\/9j\//],
    [{ name: "write_file", input: edit }, /./],
    [open("/", true), /heading "Coffees"/],
    [{ name: "write_file", input: { ...edit, content: SHOP["server.mjs"] } }, /./],
  ];
  const said = await browse(t, SHOP, script.map(([call]) => call));
  script.forEach(([, expected], index) => assert.match(said[index], expected));
});

test("a large page is read in parts, and its far end can be clicked", async (t) => {
  const rows = Array.from({ length: 1000 }, (_, row) => `<li><a href="#${row}">Details</a>`).join("");
  const read = { name: "browser_read", input: { from: 1990, wait_seconds: null } };
  const far = { name: "browser_click", input: { target: { role: "link", name: "Details", nth: 1000 } } };
  const site = { "index.html": `<!doctype html><title>Teas</title><ul>${rows}</ul>` };
  const [start, end, clicked] = await browse(t, site, [open("/"), read, far]);
  assert.match(start, /link "Details" nth=2 → \/#1\n[^]*browser_read gives more, from line \d+\]$/);
  assert.ok(start.length < 8000);
  assert.match(end, /link "Details" nth=1000 → \/#999\n$/);
  assert.match(clicked, /at \/#999\n/);
});

test("Triage has the browser, and Insights has not", async (t) => {
  const [project, model] = await setUp(t, SHOP);
  model.steps.push({ calls: [open("/")] }, { error: "billing" }, { error: "billing" });
  await project.run("reflex", ["triage", "No offers show"], { env: model.env });
  assert.match(answers(model.requests[1])[0], /Uncaught TypeError/);
  await project.run("reflex", ["ask", "What is this?"], { env: model.env });
  assert.doesNotMatch(JSON.stringify(model.requests[2].tools), /browser_/);
});

test("an application that does not start shows its log and what to change", async (t) => {
  const config = (rest) => ({ ...SHOP, ".reflex/config.toml": `\uFEFF[app]\r\n${rest}\r\n` });
  const [crash] = await browse(t, config('command = "echo DATABASE_URL is not set; exit 3"'), [open("/")]);
  assert.match(crash, /ended before it was ready.*under \[app\][^]*DATABASE_URL is not set\nIt exited with 3/);
  const [wrongPort] = await browse(t, config('command = "node server.mjs serve"\nport = 3000\ntimeout_seconds = 3'), [open("/")]);
  assert.match(wrongPort, /served nothing on port 3000 in 3 s, and listens on 4173/);
});
