// Reviews of a pull request on a real Gitea, with a real runner and scripted models.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { SETTINGS } from "../../integrations/fixtures.mjs";
import { startGitea } from "../../integrations/gitea/server.mjs";
import { startHost } from "../../support/hosts.mjs";
import { until } from "../../support/process.mjs";
import { BASE, builds, CHANGED, experiments, FALSE, finds, MENDED, startPanel, TRUE } from "../support.mjs";

test("on Gitea, findings are published once, dismissed, fixed and closed", async (t) => {
  const [gitea, host] = [await startGitea(), await startHost("native", { env: SETTINGS })];
  const panel = await startPanel(host.scratch);
  t.after(() => Promise.all([host.stop(), gitea.stop()]).then(panel.stop));
  const call = (method, path, body) => gitea.maintainer.call(method, `repos/maintainer/shop/${path}`, body);
  const repo = await gitea.maintainer.call("POST", "user/repos", { name: "shop", auto_init: true, default_branch: "main" });
  const secret = randomUUID();
  const config = { url: `${host.url}/webhooks/gitea`, content_type: "json", secret };
  await call("POST", "hooks", { type: "gitea", active: true, config, events: ["issue_comment", "pull_request"] });
  await call("PUT", "collaborators/reflex", { permission: "admin" });
  await host.admin.put("forges/gitea", { url: gitea.url, token: gitea.reflex.token, webhook_secret: secret, lend_token: true });
  await host.admin.post("repositories", { name: "shop", source: repo.clone_url });
  await host.admin.put("repositories/shop/reviewing", { automatic: true });
  const runner = await host.startRunner({ env: panel.env });

  async function write(path, text, fields) {
    const old = await call("GET", `contents/${path}?ref=${fields.branch}`).catch(() => undefined);
    await call(old ? "PUT" : "POST", `contents/${path}`, { content: btoa(text), sha: old?.sha, ...fields });
  }
  const wait = (probe, what) =>
    until(probe, what, 90).catch((error) => assert.fail([error.message, host.process().output(), runner.output()].join("\n")));
  const reviews = () => call("GET", "pulls/1/reviews");
  const comments = async () => (await call("GET", `pulls/1/reviews/${(await reviews())[0].id}/comments`)).toSorted((a, b) => b.position - a.position);
  const rounds = async () => (await host.admin.get("sessions?kind=review")).sessions;

  await write("price.py", `${BASE["price.py"]}RATE = 1\n`, { branch: "main" });
  const removed = { ...TRUE, symbol: null, quote: "RATE = 1", problem: "Callers need the rate." };
  panel.play({ lead: finds(TRUE, FALSE, removed), verifier: experiments });
  await write("price.py", CHANGED, { branch: "main", new_branch: "means" });
  await call("POST", "pulls", { head: "means", base: "main", title: "Add a mean" });
  const first = await wait(async () => (await reviews()).find((it) => it.state !== "PENDING"), "a review");
  assert.deepEqual([first.state, first.official], ["COMMENT", false]);
  assert.match(first.body, /2 serious findings, 1 refuted/);
  assert.deepEqual((await comments()).map((it) => [it.position, it.original_position]), [[6, 0], [0, 3]]);
  const [mean, rate] = (await comments()).map((it) => /finding\/(\w+)/.exec(it.body)[1]);

  await write("notes.txt", "More.\n", { branch: "means" });
  await wait(async () => (await rounds()).filter((it) => it.status === "completed").length === 2, "a second round");
  await call("POST", "issues/1/comments", { body: `@reflex dismiss ${rate} Nobody uses it` });
  await wait(async () => /Dismissed.*Nobody uses it/.test((await comments())[1].body), "the dismissal");
  assert.equal((await reviews()).length, 1, "the second round said nothing");

  panel.play({ other: builds("price.py", MENDED) });
  await call("POST", "issues/1/comments", { body: `@reflex fix ${mean}` });
  const fix = await wait(async () => (await call("GET", "pulls")).find((it) => it.number > 1), "the fix");
  assert.equal(fix.base.ref, "means");
  panel.play({ other: { error: "billing" } });
  // It refuses while it looks for conflicts.
  await wait(() => call("POST", `pulls/${fix.number}/merge`, { Do: "merge" }).then(() => true, () => false), "the merge");
  await wait(async () => /Fixed/.test((await comments())[0].body), "the finding to be closed");
  const { findings } = await host.admin.get(`sessions/${(await rounds())[0].id}/rounds`);
  assert.ok(findings.find((it) => it.id === mean).learn_session);
  assert.deepEqual(await host.admin.get("outbox"), []);
});
