import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "../web/support/audit.mjs";
import { button, heading, link } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { until } from "../support/process.mjs";
import { AGENT, cloneOf, CONVENTIONS, python, ruleFile } from "./clone.mjs";
import { SETTINGS } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";
import { Refusal } from "./github/routes.mjs";
import { FakeGitHub } from "./github/server.mjs";

const env = { REFLEX_SECRET_KEY: SETTINGS.REFLEX_SECRET_KEY };

onOneHost("the pages", { runner: false, env }, (stack) => {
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

  test("lead from a pull request's check to its lesson, and from that to the lessons' pull request", async (t) => {
    const { host } = stack;
    const github = Object.assign(await FakeGitHub.start(), { receiver: host.url });
    t.after(() => github.stop());
    await host.admin.put("forges/github", github.asApp);
    const repo = github.addRepository("store");
    await host.admin.post("repositories", { name: "store", source: repo.source });
    await stack.startRunner();
    repo.commit("main", ruleFile("no-todo", { kind: "forbidden_text", regex: "TODO" }));
    const clone = await cloneOf(repo.folder, host.scratch);
    const [mistake, corrected] = CONVENTIONS.logging.map(python);
    await clone.on("orders", "main");
    await clone.commit("Handle orders", { "orders.py": mistake, "notes.txt": "TODO\n" }, { by: AGENT });
    await clone.commit("Always log", { "orders.py": corrected });
    await clone.push();
    repo.openPull("orders", MAINTAINER, { title: "Handle orders" });
    await repo.announce();
    await until(async () => (await host.admin.get("rules")).rules[0]?.pull_url, "the lessons' pull request");

    const page = await stack.signIn(t);
    await page.goto(`/sessions/${repo.runs[0].external_id}`);
    await page.getByText("Keep to no-todo.").waitFor();
    await audit(page);
    await link(page, "Correction in #1: Handle orders").click();
    await page.getByText("Learned from team/store#1").waitFor();
    await audit(page);
    await link(page, /^Open .*print/).click();
    assert.equal(await link(page, "team/store#2").getAttribute("href"), repo.pulls[1].html_url);
    await page.getByText("Proposed", { exact: true }).first().waitFor();
    await audit(page);
  });
});
