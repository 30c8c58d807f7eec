// `reflex qa` on a real application, with Jira as the tracker. The tests build on each other.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ScriptedModel } from "../models/model.mjs";
import { Project } from "../support/project.mjs";
import { Jira, TOKEN } from "./qa/jira.mjs";
import { audit, click, NO_DUPLICATES, open, PLANTED, press, resize, SHOP, suspect, suspects, TOUR, type } from "./qa/shop.mjs";

const cleanUps = [];
let project, model, jira;

before(async () => {
  [project, model, jira] = await Promise.all([Project.create({ after: (it) => cleanUps.push(it) }), ScriptedModel.start(), Jira.start()]);
  cleanUps.push(model.stop, jira.stop);
  for (const [path, content] of Object.entries(SHOP)) project.write(path, content);
  await project.commit("Add the shop");
  const settings = `[sources.jira]\nurl = "${jira.url}"\nemail = "reflex@example.com"\nfile_bugs_in = "shop"`;
  project.write(join(project.home, ".config/reflex/sources.toml"), settings);
});
after(() => cleanUps.forEach((cleanUp) => cleanUp()));

async function qa(steps, { args = [], code = 1 } = {}) {
  model.steps.push(...steps);
  const run = await project.run("reflex", ["qa", ...args], { env: { ...model.env, ATLASSIAN_API_TOKEN: TOKEN } });
  assert.deepEqual([run.code, model.faults, model.steps, jira.faults], [code, [], [], []], run.output);
  return run.output;
}

const titled = (title) => jira.issues.filter((issue) => issue.fields.summary === title);
const textOf = (node) => node.text ?? node.content.map(textOf).join("\n");
const offers = () => [{ calls: [open("/")] }, suspects(PLANTED[0])];

test("each planted fault is filed with its evidence, and no unproven claim is", async () => {
  const invented = [suspect("The cart is empty", { step: 2, shows: "Nothing here" }), suspect("Made up", { symptom: 99 }), suspect("A hunch")];
  const output = await qa([{ calls: TOUR }, suspects(...PLANTED, ...invented, suspect("Offers again", { symptom: 1 }))]);
  assert.match(output, /5 bugs reproduced: 4 filed, 1 not filed[^]*Offers again[^]*same symptom as “Offers never show”/);
  assert.match(output, /The cart is empty[^]*did not happen again[^]*Made up[^]*names nothing/);
  assert.deepEqual(jira.issues.map((it) => it.fields.summary), PLANTED.map((it) => it.title));

  const [, paying, , sizes] = jira.issues.map((it) => textOf(it.fields.description));
  assert.match(paying, /Click the button "Pay"[^]*POST \/api\/orders\/\d+ → 500[^]*Mend it[^]*no table `payments`/);
  assert.match(sizes, /reproduce\nMake the window 360 × 740\nOpen \/sizes\nCheck accessibility/);
  for (const { attachment } of jira.issues) assert.equal(attachment.toString("latin1", 6, 10), "JFIF");
  const sessions = join(project.root, ".git/reflex/qa");
  assert.equal(readdirSync(sessions).filter((name) => name.endsWith(".jpg")).length, 3);

  assert.deepEqual(model.requests[0].tools.filter(({ name }) => /write|edit|shell|file_|create/.test(name)), []);
  assert.ok(!JSON.stringify(model.requests).includes(TOKEN));
});

test("a second run files nothing twice, by another route and in other words", async () => {
  const retold = PLANTED.map((bug) => ({ ...bug, title: `Again: ${bug.title}` }));
  // As on another machine.
  rmSync(join(project.root, ".git/reflex/filed"), { recursive: true });
  jira.index();
  const route = [resize(400), open("/sizes"), audit(), open("/cart"), click("button", "Pay"), open("/")];
  assert.match(await qa([{ calls: route }, suspects(...retold)]), /4 bugs reproduced: 4 known already/);
  assert.equal(jira.issues.length, 4);
});

test("a person's issue is recognized, and a bug that needs earlier steps gets them", async () => {
  const { key } = jira.add({ summary: "Basket sum shows garbage if you type letters" });
  jira.index();
  const order = (quantity) => [open("/cart"), type("textbox", "Quantity", quantity), press("Enter")];
  const bugs = [suspect("The total is NaN", { step: 3, shows: "Total:  NaN" }), suspect("News are stale", { symptom: /\): Stale$/ })];
  const duplicates = [{ bug: 1, issue: key }, { bug: 2, issue: "SHOP-999" }];
  jira.mishap = "lose the answer";
  const output = await qa([{ calls: [...order("x"), ...order("7"), open("/news")] }, suspects(...bugs), { say: { duplicates } }]);
  assert.match(JSON.stringify(model.requests.at(-1)), /Basket sum/);
  assert.match(output, new RegExp(`Known.*${key}[^]*Jira did not confirm it`));
  assert.deepEqual(titled("The total is NaN"), []);
  assert.match(textOf(titled("News are stale")[0].fields.description), /Enter "7"[^]*Open \/news/);

  // The issue whose answer was lost shows in the search only while the next run is filing.
  const late = () => (setTimeout(() => jira.index(), 500), NO_DUPLICATES);
  assert.match(await qa([{ calls: [...order("7"), open("/news")] }, suspects(bugs[1]), late]), /1 known already/);
  assert.equal(titled("News are stale").length, 1);
});

test("a bug that was declined stays closed, and one that was fixed is filed again, once", async () => {
  const [first] = titled("Offers never show");
  jira.close(first, "Won't Do");
  assert.match(await qa([...offers(), NO_DUPLICATES]), /closed without a fix/);
  jira.close(first, "Done");
  assert.match(await qa([...offers(), NO_DUPLICATES], { args: ["--no-file"] }), /1 not filed/);
  assert.match(await qa([...offers(), NO_DUPLICATES]), /1 filed/);
  assert.match(await qa([...offers(), NO_DUPLICATES]), /1 known already/, "the search does not have it yet");
  assert.equal(titled("Offers never show").length, 2);
});

test("only a 404 means that an issue which the search lacks was deleted", async () => {
  for (const status of [429, 500]) {
    jira.readFails = status;
    assert.match(await qa([...offers(), NO_DUPLICATES]), new RegExp(`1 not filed[^]*${status}`));
  }
  jira.readFails = 404;
  assert.match(await qa([...offers(), NO_DUPLICATES]), /1 filed/);
  jira.readFails = undefined;
  assert.equal(titled("Offers never show").length, 3);
});

test("what shows only without the earlier steps is not reproduced", async () => {
  const calls = [open("/cart"), press("Tab"), press("Enter"), open("/basket")];
  const lost = suspect("The basket loses its tea", { step: 4, shows: "Your basket is empty" });
  assert.match(await qa([{ calls }, suspects(lost)], { code: 0 }), /did not happen again/);
});

test("two versions of an API are two bugs, and a refusal keeps the steps before it", async () => {
  const bugs = ["v1", "v2"].map((it) => suspect(`No teas in ${it}`, { symptom: new RegExp(`/${it}/`) }));
  const calls = [open("/api/v1/teas"), open("/api/v2/teas")];
  assert.match(await qa([{ calls }, suspects(...bugs), NO_DUPLICATES]), /2 bugs reproduced: 2 filed/);
  assert.match(textOf(titled("No teas in v2")[0].fields.description), /Open \/api\/v1\/teas\nOpen \/api\/v2/);
});

test("wrong words that were declined stay closed, however they are quoted", async () => {
  const calls = [open("/cart"), type("textbox", "Quantity", "x"), press("Enter")];
  const quoting = (shows) => [{ calls }, suspects(suspect("No number", { step: 3, shows })), NO_DUPLICATES];
  assert.match(await qa(quoting("Total: NaN")), /1 filed/);
  jira.close(titled("No number")[0], "Won't Do");
  assert.match(await qa(quoting("NaN")), /closed without a fix/);
});

test("when the model that compares fails, bugs are reported and not filed", async () => {
  const { length } = jira.issues;
  const found = suspects(PLANTED[1], suspect("No help", { symptom: /→ 404/ }));
  const output = await qa([{ calls: [open("/cart"), click("button", "Pay"), open("/help")] }, found, { error: "billing" }]);
  assert.match(output, /2 bugs reproduced: 1 known already, 1 not filed[^]*No help[^]*could not be compared/);
  assert.equal(jira.issues.length, length);
});

test("nothing is filed while the open issues cannot be read", async () => {
  jira.isDown = true;
  assert.match(await qa(offers()), /1 not filed[^]*open issues cannot be read.*403/);
});

test("a model near the end of its budget is told to answer", async () => {
  project.write(join(project.home, ".config/reflex/models.toml"), "budget.turns = 6");
  const wander = ["/a", "/b", "/c", "/d", "/e"].map((path) => ({ calls: [open(path)] }));
  assert.match(await qa([...wander, suspects()], { code: 0 }), /No bug was reproduced in 5 steps[^]*GET \/a → 404/);
  assert.match(JSON.stringify(model.requests.at(-1)), /budget is nearly spent/);
});
