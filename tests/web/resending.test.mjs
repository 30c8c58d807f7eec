import assert from "node:assert/strict";
import { before, test } from "node:test";
import { button, send } from "./support/page.mjs";
import { onOneHost } from "./support/stack.mjs";

/** The server acts on the next POST to `path`, and the page hears nothing. */
async function sendUnanswered(page, path, box, text) {
  const lose = async (route) => {
    if (route.request().method() !== "POST") return route.fallback();
    await route.fetch({ headers: await route.request().allHeaders() });
    await route.abort();
  };
  await page.route(path, lose);
  await send(page, box, text);
  await page.getByRole("alert").getByText("cannot be reached").waitFor();
  await page.unroute(path, lose);
}

onOneHost("a request whose answer is lost", { runner: false }, (stack) => {
  before(() => stack.host.admin.post("repositories", { name: "shop", source: "/srv/shop" }));
  const titles = async (text) => (await stack.host.admin.get(`sessions?text=${text}`)).sessions.map((it) => it.title);

  test("starts one session, though it is sent again after a reload", async (t) => {
    const page = await stack.signIn(t);
    await sendUnanswered(page, "**/api/v1/sessions", "New session", "Send receipts");
    await page.reload();
    await button(page, "Start").click();
    await page.waitForURL("/sessions/*");
    assert.deepEqual(await titles("receipts"), ["Send receipts"]);
  });

  test("is the same request, though it is sent again before the repositories have loaded", async (t) => {
    const page = await stack.signIn(t);
    await sendUnanswered(page, "**/api/v1/sessions", "New session", "Print labels");
    const { promise: clicked, resolve } = Promise.withResolvers();
    await page.route("**/api/v1/repositories", (route) => clicked.then(() => route.fallback()));
    await page.reload();
    await button(page, "Start").click();
    resolve();
    await page.waitForURL("/sessions/*");
    assert.deepEqual(await titles("labels"), ["Print labels"]);
  });

  test("is still known after a request of another kind", async (t) => {
    const task = { kind: "build", request: { text: "Add gift cards" } };
    const { id } = await stack.host.admin.post("sessions", { repository: "shop", task });
    const page = await stack.signIn(t);
    await sendUnanswered(page, "**/api/v1/sessions", "New session", "Track parcels");
    await page.goto(`/sessions/${id}`);
    await send(page, "Follow-up", "Go on");
    await page.waitForFunction(() => document.querySelector(".message-box textarea").value === "");
    await page.goto("/sessions");
    await button(page, "Start").click();
    await page.waitForURL("/sessions/*");
    assert.deepEqual(await titles("parcels"), ["Track parcels"]);
  });

  test("does not hold up another request", async (t) => {
    const page = await stack.signIn(t);
    await sendUnanswered(page, "**/api/v1/sessions", "New session", "Add refunds");
    await send(page, "New session", "Add partial refunds");
    await page.waitForURL("/sessions/*");
    assert.deepEqual(await titles("refunds"), ["Add partial refunds", "Add refunds"]);
  });

  test("is one message, and the same words can be said again once it is answered", async (t) => {
    const task = { kind: "build", request: { text: "Add coupons" } };
    const { id } = await stack.host.admin.post("sessions", { repository: "shop", task });
    const page = await stack.signIn(t);
    await page.goto(`/sessions/${id}`);
    await sendUnanswered(page, "**/messages", "Follow-up", "Go on");
    for (const text of ["Go on", "Go on", "That is all"]) {
      await send(page, "Follow-up", text);
      await page.waitForFunction(() => document.querySelector(".message-box textarea").value === "");
    }
    const said = page.locator(".person-said p");
    await said.getByText("That is all").waitFor();
    assert.deepEqual(await said.allTextContents(), ["Add coupons", "Go on", "Go on", "That is all"]);
  });
});
