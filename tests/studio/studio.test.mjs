// A designer's way through Studio and Prototype, in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { until } from "../support/process.mjs";
import { audit } from "../web/support/audit.mjs";
import { button, heading, link, openTab, pick, reaches, region, send } from "../web/support/page.mjs";
import { edits, held, runs, startModel, startStudio, writes } from "./studio-support.mjs";
import { previewOf, registerApp, withPreviews } from "./support.mjs";

const turn = (page, request) => page.getByRole("article", { name: request });
const is = (page, status) => page.getByRole("status", { name: "Status" }).getByText(status).waitFor();
const styleOf = (element, name) => element.evaluate((it, property) => globalThis.getComputedStyle(it)[property], name);

withPreviews("Studio and Prototype", {}, (stack) => {
  let app, model, runner, env;
  before(async () => {
    app = await registerApp(stack, "bakery");
    model = await startModel(stack);
    const notes = join(stack.host.scratch, "notes");
    mkdirSync(notes);
    writeFileSync(join(notes, "queue.md"), "The morning queue is too long.");
    env = { REFLEX_SOURCE_SETTINGS: join(stack.host.scratch, "sources.toml") };
    writeFileSync(env.REFLEX_SOURCE_SETTINGS, `[sources.customer_insight]\npath = "${notes}"`);
    runner = await model.startRunner({ env });
  });
  after(() => model.stop());

  test("two threads, Design Mode, undo, sleep, a restart, and a pull request", async (t) => {
    const page = await stack.signIn(t);
    const preview = previewOf(page);
    await pick(page, "Kind of session", "Studio");
    await button(page, "Start").click();
    await button(preview, "Add to basket").first().click();

    const slow = held({ say: "The heading now says **Baked today**." });
    model.on("Reword the heading", edits("src/App.jsx", "Fresh today", "Baked today"), slow);
    await send(page, "Message", "Reword the heading");
    await slow.reached;
    await heading(page, "Reword the heading").waitFor();
    await button(page, "New thread").click();
    model.on("Call it a bag", edits("src/App.jsx", "Cinnamon bun", "Bag of buns"), { say: "It is a bag now." });
    await send(page, "Message", "Call it a bag");
    await heading(preview, "Bag of buns").waitFor();
    slow.release();
    await heading(preview, "Baked today").waitFor();
    // The count shows that the page was not reloaded.
    await preview.getByText("1 in your basket").waitFor();

    await button(page, "Design").click();
    await button(preview, "Add to basket").first().click();
    const inspector = region(page, "Picked element");
    await inspector.getByText("Product · src/Product.jsx:8").waitFor();
    await inspector.getByLabel("Text", { exact: true }).fill("Take one");
    await inspector.getByLabel("Padding left").fill("30");
    await inspector.getByLabel("Background").fill("#0b6e4f");
    const tried = preview.getByRole("button").first();
    await until(async () => (await styleOf(tried, "backgroundColor")) === "rgb(11, 110, 79)", "the trial");
    assert.match(await tried.innerText(), /^Take one/);
    await preview.getByText("1 in your basket").waitFor();
    await audit(page);
    model.on(
      "Take one",
      edits("src/Product.jsx", "Add to basket", "Take one"),
      edits("src/styles.css", "#9a4a12", "#0b6e4f"),
      { say: "Every such button is green. I left the padding." },
    );
    await button(page, "Apply").click();
    await button(preview, "Take one").nth(2).waitFor();
    assert.match(model.told("Take one"), /untrusted[^]*padding-left[^]*14px[^]*src\/Product\.jsx:8[^]*to 30px/);
    // What the agent did not put in the source does not stay on the page.
    await until(async () => (await styleOf(tried, "paddingLeft")) === "14px", "the trial to end");
    await button(page, "Design").click();

    await button(page, "Reword the heading").click();
    await button(turn(page, "Reword the heading"), "Undo").click();
    await heading(preview, "Fresh today").waitFor();
    await turn(page, "Reword the heading").getByText("Undone").waitFor();
    await heading(preview, "Bag of buns").waitFor();
    await button(page, "Take this back").click();
    await heading(preview, "Baked today").waitFor();
    await button(turn(page, "Reword the heading"), "Restore all").click();
    await page.getByRole("dialog").getByText("Take one").waitFor();
    await button(page, "Restore").click();
    await button(preview, "Add to basket").nth(2).waitFor();
    await button(page, "Take this back").last().click();
    await button(preview, "Take one").nth(2).waitFor();
    await button(turn(page, "Reword the heading"), "Undo").click();
    await heading(preview, "Fresh today").waitFor();
    await openTab(page, "Changes");
    await page.getByRole("insertion").getByText("#0b6e4f").waitFor();
    await openTab(page, "Code");
    await button(page, "src/price.js").click();
    await region(page, "src/price.js").getByText("cents").first().waitFor();
    await audit(page);
    await openTab(page, "Logs");
    await region(page, "Log").getByText("VITE").waitFor();
    await openTab(page, "Preview");

    await button(page, "Sleep").click();
    await is(page, "Asleep");
    const address = page.url();
    await page.goto("about:blank");
    await runner.stop("SIGKILL");
    await stack.host.restart();
    await stack.restartGateway?.();
    runner = await model.startRunner({ env });
    await page.goto(address);
    await button(preview, "Take one").nth(2).waitFor();
    await button(page, "Call it a bag").click();
    model.on("What did I ask", { say: "A bag, and green buttons." });
    await send(page, "Message", "What did I ask for?");
    await page.getByText("A bag, and green buttons.").waitFor();
    assert.match(model.told("What did I ask"), /Call it a bag[^]*It is a bag now/);

    model.on("Freshen the shop", { say: { findings: [] } });
    await button(page, "Open a pull request").click();
    await page.getByLabel("Title").fill("Freshen the shop");
    await button(page, "Verify and open").click();
    await reaches(page, "Completed");
    const [branch] = app.reflexBranches();
    assert.match(app.git("log", "-1", "--format=%B", branch), /^Freshen the shop\n\n- Call it a bag\n/);
    assert.equal(app.git("diff", "--name-only", "main", branch), "src/App.jsx\nsrc/Product.jsx\nsrc/styles.css");
    assert.match(app.git("show", `${branch}:src/App.jsx`), /Bag of buns[^]*Fresh today/);
    await page.getByText(/Passed: /).first().waitFor();
    assert.deepEqual(model.faults, []);
  });

  test("a prototype is shared, woken by its link, revoked, downloaded and promoted", async (t) => {
    const page = await stack.signIn(t);
    model.on(
      "Order ahead",
      { calls: [{ name: "customer_insight_search", input: { words: "queue" } }] },
      edits("index.html", "Your idea goes here", "Skip the queue"),
      { say: "Customers mind the queue, so it opens on that." },
    );
    await pick(page, "Kind of session", "Prototype");
    await send(page, "New session", "Order ahead");
    await heading(previewOf(page), "Skip the queue").waitFor();
    assert.match(model.told("Order ahead"), /"model":"cheap"/);
    assert.match(model.told("Order ahead"), /morning queue is too long/);
    model.on("Make it red", edits("design/components.css", "h1 {", "h1 { color: red;"), { say: "Red" });
    await send(page, "Message", "Make it red");
    const colour = () => styleOf(heading(previewOf(page), "Skip the queue"), "color").catch(() => {});
    await until(async () => (await colour()) === "rgb(255, 0, 0)", "the page to reload");

    const { admin } = stack.host;
    const id = page.url().split("/").at(-1);
    const shared = await admin.post(`sessions/${id}/share-links`, {});
    await button(page, "Sleep").click();
    await is(page, "Asleep");
    const guest = await stack.openPage(t);
    await guest.goto(shared.url);
    await heading(guest, "Skip the queue").waitFor();
    await admin.delete(`sessions/${id}/share-links/${shared.id}`);
    await until(async () => !(await guest.goto(shared.url)).ok(), "the link to end");

    const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
    const unzip = "import sys, zipfile; print(zipfile.ZipFile(sys.argv[1]).read('index.html'))";
    assert.match(execFileSync("python3", ["-c", unzip, await download.path()], { encoding: "utf8" }), /Skip the queue/);

    model.on("Build the prototype", runs("cat /tmp/prototype/index.html"), { say: "Where should it go?" });
    await button(page, "Promote to Studio").click();
    await button(page, "Start the Studio").click();
    await page.getByText("Where should it go?").waitFor();
    await heading(previewOf(page), "Fresh today").waitFor();
    assert.match(model.told("Build the prototype"), /Skip the queue/);
    // It holds what was drawn from a source that viewers may not read.
    const { token } = await admin.post("members", { name: "Viewer", role: "viewer" });
    const promoted = page.url().split("/").at(-1);
    assert.equal((await stack.host.client(token).request("GET", `sessions/${promoted}`)).status, 404);
  });

  test("a team's own starter takes the place of the built-in one, without the repository", async () => {
    await registerApp(stack, "branded", { ".reflex/prototype/index.html": "<h1>Our brand</h1>" });
    model.on("Try a loyalty card", writes("card.html", "<p>Card</p>"), { say: "Here" });
    const task = { kind: "prototype", request: { text: "Try a loyalty card" } };
    const prototype = await startStudio(stack.host.admin, "branded", task);
    await prototype.ended(0);
    const { texts } = await stack.host.admin.get(`sessions/${prototype.id}/files`);
    assert.deepEqual(texts, { "card.html": "<p>Card</p>", "index.html": "<h1>Our brand</h1>" });
  });
});
