// The browser, as Build's agent has it: real Chromium, in the sandbox, on a real application.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "../support/project.mjs";
import { answers, audit, click, open, press, resize, screenshot, SHOP, startModel, type } from "./qa/shop.mjs";

/** What the tools say to an agent that makes these calls. */
async function browse(t, files, calls) {
  const [project, model] = [await Project.create(t), await startModel()];
  t.after(model.stop);
  for (const [path, content] of Object.entries(files)) project.write(path, content);
  await project.commit("Add the shop");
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

test("an application that does not start shows its log and what to change", async (t) => {
  const config = (rest) => ({ ...SHOP, ".reflex/config.toml": `\uFEFF[app]\r\n${rest}\r\n` });
  const [crash] = await browse(t, config('command = "echo DATABASE_URL is not set; exit 3"'), [open("/")]);
  assert.match(crash, /ended before it was ready.*under \[app\][^]*DATABASE_URL is not set\nIt exited with 3/);
  const [wrongPort] = await browse(t, config('command = "node server.mjs serve"\nport = 3000\ntimeout_seconds = 3'), [open("/")]);
  assert.match(wrongPort, /served nothing on port 3000 in 3 s, and listens on 4173/);
});
