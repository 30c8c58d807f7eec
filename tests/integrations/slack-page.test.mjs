import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "../web/support/audit.mjs";
import { button, heading, openTab } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { SETTINGS } from "./fixtures.mjs";
import { FakeSlack } from "./slack/server.mjs";

onOneHost("the settings of Slack and webhooks", { runner: false, env: SETTINGS }, (stack) => {
  test("connects Slack, links an account, and looks after a webhook", async (t) => {
    const [slack, { admin, url }] = [await FakeSlack.start(), stack.host];
    t.after(() => slack.stop());
    const channel = Object.assign(slack, { receiver: url }).addChannel();
    await admin.post("repositories", { name: "shop", source: "/srv/shop" });
    const page = await stack.signIn(t);
    const shown = (name) => page.getByRole("status", { name }).locator("code").first().innerText();

    await page.goto("/settings/slack");
    const create = new URL(await page.getByRole("link", { name: "Make the app" }).getAttribute("href"));
    slack.scopes = JSON.parse(create.searchParams.get("manifest_json")).oauth_config.scopes.bot;
    await audit(page);
    await page.getByLabel("Bot token").fill(slack.token);
    await page.getByLabel("Signing secret").fill(slack.signingSecret);
    await page.getByLabel("API address").fill(`${slack.url}/api`);
    await button(page, "Connect").click();
    await page.getByText("its token works").waitFor();
    await button(page, "Get a code").click();
    assert.match(await channel.command("UADMIN", (await shown("New command")).replace("/reflex ", "")), /as Admin/);
    await audit(page);

    await openTab(page, "Webhooks");
    await page.getByLabel("Name", { exact: true }).fill("Alerts");
    await page.getByLabel("Template").fill("Find the cause of {{ title }}");
    await page.getByLabel("Repository").selectOption("shop");
    await page.getByLabel("Slack channel").fill(channel.name);
    await button(page, "Add").click();
    const secret = await shown("New secret");
    assert.match(secret, /^whsec_/);
    await audit(page);

    const [{ settings }] = await admin.get("webhooks");
    await button(page, "Edit Alerts").click();
    await page.getByRole("dialog").getByLabel("Most sessions").fill("3");
    await button(page, "Save").click();
    await page.getByText("3 an hour").waitFor();
    assert.deepEqual((await admin.get("webhooks"))[0].settings, { ...settings, per_hour: 3 });
    await button(page, "Replace the secret of Alerts").click();
    await button(page, "Replace").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.notEqual(await shown("New secret"), secret);
    await button(page, "Remove Alerts").click();
    await button(page.getByRole("dialog"), "Remove").click();
    await heading(page, "There are no webhooks").waitFor();

    await openTab(page, "Slack");
    await button(page, "Disconnect Slack").click();
    await button(page.getByRole("dialog"), "Disconnect").click();
    await heading(page, "Slack is not connected").waitFor();
    assert.deepEqual(slack.faults, []);
  });
});
