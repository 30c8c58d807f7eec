import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "../web/support/audit.mjs";
import { button, heading } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { SETTINGS } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";
import { Refusal } from "./github/routes.mjs";
import { FakeGitHub } from "./github/server.mjs";

const env = { REFLEX_SECRET_KEY: SETTINGS.REFLEX_SECRET_KEY };

onOneHost("the settings page", { runner: false, env }, (stack) => {
  test("connects a token, shows what is held up, and disconnects", async (t) => {
    const github = await FakeGitHub.start();
    t.after(() => github.stop());
    github.tokens.set("plain", { user: MAINTAINER });
    const page = await stack.signIn(t);
    await page.goto("/settings/forges");
    await page.getByLabel("Address").fill(github.url);
    await page.getByLabel("Token", { exact: true }).fill("plain");
    await button(page, "Connect").click();
    await page.getByText("answers to @maintainer").waitFor();
    const secret = page.getByRole("status", { name: "New webhook secret" }).locator("code");
    Object.assign(github, { webhookSecret: await secret.innerText(), receiver: stack.host.url });

    const repo = github.addRepository("shop");
    await stack.host.admin.post("repositories", { name: "shop", source: repo.source });
    github.intercepts.set("GET /repos/{owner}/{repo}/collaborators/{username}/permission", () => {
      throw new Refusal(429, "Slow down", { "retry-after": "600" });
    });
    await repo.openIssue("Refunds", "/reflex go");
    await page.getByText("GitHub is limiting Reflex's requests.").waitFor();
    await audit(page);

    await button(page, "Disconnect GitHub").click();
    await button(page.getByRole("dialog"), "Disconnect").click();
    await heading(page, "No forge is connected").waitFor();
    await button(page, "Try now").click();
    await heading(page, "Not delivered").waitFor({ state: "detached" });
    assert.deepEqual(github.faults, []);
  });
});
