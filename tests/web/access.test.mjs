import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/hosts.mjs";
import { button } from "./support/page.mjs";
import { startRelay } from "./support/relay.mjs";
import { onEachHost } from "./support/stack.mjs";

const signedOut = (page) => page.getByRole("heading", { name: "Sign in to Reflex" }).waitFor();

onEachHost("access", { runner: false }, (stack) => {
  test("a link signs one browser in, until it signs out", async (t) => {
    const link = await stack.host.signInLink();
    const page = await stack.openPage(t);
    await page.goto("/memory");
    await signedOut(page);

    // People open their link a second time.
    for (let visit = 0; visit < 2; visit++) {
      await page.goto(link);
      await page.waitForURL("/sessions");
    }

    const stranger = await stack.openPage(t);
    await stranger.goto(link);
    await signedOut(stranger);
    assert.match(await stranger.getByRole("alert").innerText(), /link/);

    await button(page, "Sign out").click();
    await signedOut(page);
    assert.equal((await page.request.get("/api/v1/sessions")).status(), 401);
  });

  test("a member is sent to an admin for a repository, and is signed out when removed", async (t) => {
    const { member } = await stack.host.admin.post("members", { name: "Reviewer" });
    const page = await stack.signIn(t, { member: member.id });

    await page.getByRole("link", { name: "Post a correction" }).click();
    await page.getByText("Ask an admin").waitFor();
    assert.equal(await button(page, "Register").count(), 0);

    await stack.host.admin.delete(`members/${member.id}`);
    await page.getByRole("link", { name: "Memory" }).click();
    await signedOut(page);
  });

  test("drafts end with the sign-in", async (t) => {
    const page = await stack.signIn(t);
    const draft = page.getByRole("textbox", { name: "New session" });
    await draft.fill("For my eyes only");
    await button(page, "Sign out").click();
    await signedOut(page);
    await page.goto(await stack.host.signInLink());
    assert.equal(await draft.inputValue(), "");
  });

  test("the audit log can be filtered by each subject that the manual lists", async (t) => {
    const manual = readFileSync(join(ROOT, "docs/access.md"), "utf8");
    const rows = manual.split("| `action` | Events |\n")[1].split("\n\n")[0].split("\n");
    const listed = rows.flatMap((row) => row.split("|")[1].match(/\w+/g) ?? []);
    const page = await stack.signIn(t);
    await page.goto("/settings/audit");
    const offered = await page.getByLabel("About").evaluate(({ options }) => [...options].map(({ value }) => value));
    assert.deepEqual(new Set(offered), new Set(["", ...listed]));
  });

  test("a view whose script cannot load says so, and leaves the navigation working", async (t) => {
    const page = await stack.signIn(t);
    // React logs what it has caught.
    page.removeAllListeners("console");
    await page.route("**/assets/MetricsPage-*.js", (route) => route.abort());
    await page.getByRole("link", { name: "Metrics" }).click();
    await page.getByRole("alert").getByText("could not be shown").waitFor();
    await page.getByRole("link", { name: "Memory" }).click();
    await page.getByText("No rules yet").waitFor();
  });

  test("a view that cannot load says so, and can be tried again", async (t) => {
    const relay = await startRelay(stack.host.url);
    t.after(relay.stop);
    const page = await stack.signIn(t, { baseURL: relay.url });

    // The view's code has to be there, for it to say that its data is not.
    await page.getByRole("link", { name: "Memory" }).click();
    await page.getByText("No rules yet").waitFor();
    relay.cut();
    await page.getByLabel("Status").selectOption("merged");
    assert.match(await page.getByRole("alert").innerText(), /cannot be reached/);

    relay.mend();
    await button(page, "Try again").click();
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  test("a form that the server refuses says why, and keeps what was typed", async (t) => {
    const page = await stack.signIn(t);
    await page.getByRole("link", { name: "Post a correction" }).click();
    await page.getByLabel("Name").fill("shop");
    await page.getByLabel("Source").fill("../shop");
    await button(page, "Register").click();
    assert.match(await page.getByRole("alert").innerText(), /absolute path/);
    await page.getByLabel("Source").fill(stack.createShop().path);
    await button(page, "Register").click();

    await page.getByLabel("Agent's revision").fill("main");
    await page.getByLabel("Accepted revision").fill("main");
    await button(page, "Find and prove the rule").click();
    assert.match(await page.getByRole("alert").innerText(), /are the same/);
    assert.equal(await page.getByLabel("Agent's revision").inputValue(), "main");
  });
});
