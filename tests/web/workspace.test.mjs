import assert from "node:assert/strict";
import { test } from "node:test";
import { button, heading, link, openTab, pick, reaches, region, send, startsAgain } from "./support/page.mjs";
import { draftBuild, playRunner, started } from "./support/played.mjs";
import { onEachHost } from "./support/stack.mjs";

const rows = (page) => page.locator(".list-text > a");

/** Waits until the page lists exactly these titles. */
async function lists(page, ...titles) {
  const shows = (wanted) =>
    [...document.querySelectorAll(".list-text > a")].map((row) => row.textContent).join() === wanted;
  await page.waitForFunction(shows, titles.join(), { timeout: 15_000 }).catch(() => {});
  assert.deepEqual(await rows(page).allTextContents(), titles);
}

// These tests follow one workspace from its first run, in order.
onEachHost("a workspace", { runner: false }, (stack) => {
  let runner;

  test("the first run says what is missing, and the settings supply it", async (t) => {
    const page = await stack.signIn(t);
    await region(page, "Get started").getByText("0 of 5 done").waitFor();
    await page.getByText("No runner is online.").waitFor();

    await link(page, "Register a repository").click();
    for (const name of ["shop", "storefront"]) {
      await page.getByLabel("Name").fill(name);
      await page.getByLabel("Source").fill(`/srv/${name}`);
      await button(page, "Register").click();
      await button(page, `Edit ${name}`).waitFor();
    }

    await openTab(page, "Runners");
    await page.getByLabel("Name").fill("laptop");
    await button(page, "Add").click();
    const [, token] = /TOKEN=(\S+) reflex runner/.exec(
      await page.getByRole("status", { name: "New command" }).innerText(),
    );
    await stack.host.client(token).post("runner/claim", { wait_seconds: 0, isolation: "gVisor" });
    await page.getByText("Isolation: gVisor").waitFor();

    await link(page, "Sessions").click();
    await page.getByText("2 of 5 done").waitFor();
    await page.getByText("No model is configured.").waitFor();

    await page.goto("/settings/runners");
    await button(page, "Remove laptop").click();
    await button(page.getByRole("dialog"), "Remove").click();
    await heading(page, "No runner is online").waitFor();
    runner = await playRunner(stack.host);
    await openTab(page, "Models");
    await page.getByText("scripted/model").waitFor();
  });

  test("a token works until it is revoked, and a new member's link signs them in", async (t) => {
    const page = await stack.signIn(t);
    const secret = (name) => page.getByRole("status", { name }).locator("code").innerText();
    await page.goto("/settings/tokens");
    await page.getByLabel("Name").fill("CI");
    await button(page, "Make").click();
    const api = stack.host.client(await secret("New token"));
    assert.equal((await api.get("me")).id, "owner");
    await button(page, "Revoke CI").click();
    await button(page.getByRole("dialog"), "Revoke").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal((await api.request("GET", "me")).status, 401);

    await openTab(page, "Members");
    await page.getByLabel("Name").fill("Reviewer");
    await button(page, "Invite").click();
    const invited = await stack.openPage(t);
    await invited.goto(await secret("New invitation link"));
    await button(invited, "Join").click();
    await invited.getByRole("banner").getByText("Reviewer").waitFor();
  });

  test("the composer sends what was chosen, with images", async (t) => {
    const page = await stack.signIn(t);
    await send(page, "New session", "Tidy the imports");
    const routed = await runner.claim();
    assert.deepEqual([routed.task.kind, routed.repositories.length], ["route", 2]);
    await routed.finish({ status: "waiting", proposal: { kind: "question", question: "In **which** repository?" } });
    await reaches(page, "Needs an answer");

    await page.keyboard.press("c");
    await pick(page, "Kind of session", "Build");
    await pick(page, "Work in", "storefront", "shop");
    await pick(page, "Plan", "Always ask");
    const buffer = await page.screenshot();
    const attach = (name, mimeType, buffer) =>
      page.locator("input[type=file]").setInputFiles({ name, mimeType, buffer });
    await attach("notes.png", "image/png", Buffer.from("not an image"));
    await page.getByRole("alert").getByText("notes.png is not").waitFor();
    await attach("page.png", "image/png", buffer);
    await button(page, "Enlarge image 1").waitFor();
    await send(page, "New session", "Send a receipt");

    const job = await runner.claim();
    const images = [{ media_type: "image/png", base64: buffer.toString("base64") }];
    assert.deepEqual(job.task, { kind: "build", approve_plan: "always", request: { text: "Send a receipt", images } });
    assert.deepEqual(
      job.repositories.map(({ name }) => name),
      ["storefront", "shop"],
    );
    await page.waitForURL(job.path);
    await page.locator(".person-said canvas[width='1280']").waitFor();
    await job.report(draftBuild("shop"));
    await job.finish({ status: "completed", summary: "Pushed a draft" });
    await reaches(page, "Draft");
  });

  test("the inbox, search, filters and the palette find sessions, by keyboard", async (t) => {
    const page = await stack.signIn(t);
    await lists(page, "Send a receipt", "Tidy the imports");
    await page.keyboard.press("/");
    await page.keyboard.type("RECEIPT");
    await lists(page, "Send a receipt");
    await page.reload();
    await lists(page, "Send a receipt");
    await page.getByLabel("Status").selectOption("waiting");
    await link(page, "Clear the filters").click();
    await lists(page, "Send a receipt", "Tidy the imports");

    await page.keyboard.press("Shift+?");
    await page.getByRole("dialog").getByText("Go to Inbox").waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.keyboard.type("gi");
    await heading(page, "Inbox").waitFor();
    await link(page, "Inbox 1").waitFor();
    await lists(page, "Tidy the imports");
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await send(page, "Follow-up", "In shop");
    const job = await runner.claim();
    assert.equal(job.messages[0].message.text, "In shop");
    const task = { kind: "build", request: job.task.request };
    await job.finish({ status: "routed", task, repositories: [job.repositories[0].id], title: "Sort the imports" });
    await heading(page, "Sort the imports").waitFor();
    const build = await runner.claim();
    await build.report([started("branch")]);
    await page.getByRole("status", { name: "Current activity" }).getByText("Branch").waitFor();
    await build.finish({ status: "failed", summary: "Out of disk" });
    await reaches(page, "Failed");
    await button(page, "Retry").click();
    await startsAgain(page);
    await button(page, "Cancel session").click();
    await reaches(page, "Cancelled");

    for (const [typed, shown] of [
      ["receipt", "Send a receipt"],
      ["dark", "Use the dark theme"],
    ]) {
      await page.keyboard.press("ControlOrMeta+k");
      await page.getByRole("combobox", { name: "Search and commands" }).fill(typed);
      await page.locator("[data-highlighted]", { hasText: shown }).waitFor();
      await page.keyboard.press("Enter");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }
    await page.reload();
    await heading(page, "Send a receipt").waitFor();
    assert.equal(await page.evaluate("getComputedStyle(document.body).colorScheme"), "dark");
  });

  test("each metric leads to the events behind it, and a spent budget refuses more", async (t) => {
    const page = await stack.signIn(t);
    for (const [figure, behind] of [
      ["Mistakes prevented 1", ["Send a receipt"]],
      ["Time to pull request", ["Send a receipt"]],
      ["scripted/model $0.25", ["Send a receipt", "Send a receipt"]],
    ]) {
      await page.goto("/metrics");
      await link(page, figure).click();
      await page.waitForURL("/metrics/*");
      await lists(page, ...behind);
    }
    await rows(page).first().click();
    assert.equal(await page.getByRole("row", { name: "Total" }).getByRole("cell").last().innerText(), "$0.25");

    await page.goto("/settings/budgets");
    await page.getByLabel("Dollars per person").fill("0.2");
    await button(page, "Save").click();
    await page.getByText("Saved").waitFor();
    await link(page, "Sessions").click();
    await send(page, "New session", "One more thing");
    assert.match(await page.getByRole("alert").innerText(), /budget/);
    assert.equal(await page.getByRole("textbox", { name: "New session" }).inputValue(), "One more thing");
  });
});
