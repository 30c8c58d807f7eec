// Inviting, granting and signing in with GitHub, and what each role then sees.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { SETTINGS } from "../integrations/fixtures.mjs";
import { FakeGitHub } from "../integrations/github/server.mjs";
import { audit } from "./support/audit.mjs";
import { button, heading, link, openTab, reaches } from "./support/page.mjs";
import { playRunner, started } from "./support/played.mjs";
import { onOneHost } from "./support/stack.mjs";

const env = { REFLEX_SECRET_KEY: SETTINGS.REFLEX_SECRET_KEY };

onOneHost("roles", { runner: false, env }, (stack) => {
  let runner;
  before(async () => {
    runner = await playRunner(stack.host);
    for (const name of ["shop", "vault"]) await stack.host.admin.post("repositories", { name, source: `/srv/${name}` });
  });

  test("someone is invited to one repository, joins with GitHub, and comes back with it", async (t) => {
    const github = await FakeGitHub.start();
    t.after(() => github.stop());
    const page = await stack.signIn(t);
    await page.goto("/settings/accounts");
    await audit(page);
    await page.getByLabel("Client ID").fill(github.oauth.client.client_id);
    await page.getByLabel("Client secret").fill(github.oauth.client.client_secret);
    await page.getByLabel("Enterprise address").fill(github.url);
    await button(page, "Turn on").click();
    github.oauth.user = { id: 10, login: "first" };
    await button(page, "Link a GitHub account").click();
    await page.getByText("first (GitHub)").waitFor();
    await audit(page);

    await openTab(page, "Members");
    await page.getByLabel("Name").fill("Noor");
    await page.getByLabel("Role in every repository").selectOption("guest");
    await page.getByLabel("Grant a higher role in").selectOption({ label: "shop" });
    await page.getByLabel("Role in shop").selectOption("contributor");
    await audit(page);
    await button(page, "Invite").click();
    const url = await page.getByRole("status", { name: "New invitation link" }).locator("code").innerText();
    await page.getByText("Guest; contributor in shop").waitFor();
    await audit(page);

    const noor = await stack.openPage(t);
    await noor.goto(url);
    await noor.getByText("as a contributor in one repository").waitFor();
    await audit(noor);
    github.oauth.user = { id: 11, login: "noor" };
    await button(noor, "Join with GitHub").click();
    await noor.getByRole("textbox", { name: "New session" }).waitFor();
    await button(noor, "Sign out").click();
    await heading(noor, "Sign in to Reflex").waitFor();

    await noor.goto("/settings/repositories");
    await button(noor, "Sign in with GitHub").click();
    await noor.getByText("/srv/shop").waitFor();
    assert.equal(await noor.getByText("vault").count(), 0);
    assert.equal(await link(noor, "Audit").count(), 0);

    const stranger = await stack.openPage(t);
    await stranger.goto("/");
    github.oauth.user = { id: 12, login: "stranger" };
    await button(stranger, "Sign in with GitHub").click();
    await stranger.getByText("has no access here").waitFor();
    await audit(stranger);
    github.oauth.user = undefined;
    await button(stranger, "Sign in with GitHub").click();
    await stranger.getByText("GitHub did not sign you in").waitFor();

    await openTab(page, "Audit");
    await page.getByText("Member signed in: Noor").waitFor();
    await audit(page);
    await page.getByLabel("About").selectOption("invitation");
    await page.getByText("Member signed in: Noor").waitFor({ state: "detached" });
    await page.getByText("Invitation accepted: Noor").waitFor();
    assert.deepEqual(github.faults, []);
  });

  test("a viewer is offered nothing that would be refused, and loses an open session with the grant", async (t) => {
    const job = await runner.build("shop", "Send receipts");
    await job.report([started("plan")]);
    await job.finish({ status: "waiting", proposal: { kind: "plan", plan: "1. Add receipts" } });
    const { member } = await stack.host.admin.post("members", { name: "Kim", grants: { shop: "viewer" } });
    const kim = await stack.signIn(t, { member: member.id });
    await link(kim, "Send receipts").waitFor();
    assert.equal(await link(kim, /Teach|New session/).or(kim.getByRole("textbox", { name: "New session" })).count(), 0);
    await link(kim, "Send receipts").click();
    await reaches(kim, "Needs approval");
    await kim.getByText("This waits for Admin or a maintainer to decide.").waitFor();
    assert.equal(await kim.getByRole("button", { name: /Approve|Cancel session|Send$/ }).count(), 0);
    await audit(kim);

    const page = await stack.signIn(t);
    await page.goto("/settings/members");
    await button(page, "Change the access of Kim").click();
    await audit(page);
    await button(page, "Remove the grant in shop").click();
    await button(page, "Save").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await stack.host.admin.post(`sessions/${job.session_id}/cancel`);
    await kim.getByText("There is no such session.").waitFor();
  });
});
