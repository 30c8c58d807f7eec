// A rollout on a real Gitea, where a merged branch is kept and used again.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { SETTINGS } from "../../integrations/fixtures.mjs";
import { startGitea } from "../../integrations/gitea/server.mjs";
import { startHost } from "../../support/hosts.mjs";
import { until } from "../../support/process.mjs";
import { addMember, DAY, ruleFiles, settled } from "../rollouts-support.mjs";

test("on Gitea, a rule is withdrawn, offered again, and merged to warn and to block", async (t) => {
  const [gitea, host] = [await startGitea(), await startHost("native", { env: SETTINGS })];
  t.after(() => Promise.all([host.stop(), gitea.stop()]));
  const { admin } = host;
  const call = (method, path, body) => gitea.maintainer.call(method, `repos/maintainer/${path}`, body);
  const secret = randomUUID();
  await admin.put("forges/gitea", { url: gitea.url, token: gitea.reflex.token, webhook_secret: secret, lend_token: true });
  for (const name of ["shop", "web"]) {
    const repo = await gitea.maintainer.call("POST", "user/repos", { name, auto_init: true, default_branch: "main" });
    const config = { url: `${host.url}/webhooks/gitea`, content_type: "json", secret };
    await call("POST", `${name}/hooks`, { type: "gitea", active: true, config, events: ["pull_request", "push"] });
    await call("PUT", `${name}/collaborators/reflex`, { permission: "admin" });
    await admin.post("repositories", { name, source: repo.clone_url });
  }
  const files = Object.entries(ruleFiles("no-print")).map(([path, text]) => ({ operation: "create", path, content: btoa(text) }));
  await call("POST", "shop/contents", { files });
  await host.startRunner();

  const author = await addMember(host, "Author", "maintainer");
  const { id } = await author.post("rollouts", { repository: "shop", rule: "no-print" });
  await settled(admin, id);
  const opened = (title) => until(async () => (await call("GET", "web/pulls?state=open")).find((it) => title.test(it.title)), `${title}`);
  await admin.post(`rollouts/${id}/decision`, { action: "approve", level: "warn" });
  await opened(/^Warn/);
  const { exemptions } = await admin.post(`rollouts/${id}/exemptions`, { repository: "web", reason: "Later.", until: Date.now() + DAY });
  await settled(admin, id, ({ at }) => at.web.pull?.is_open === false);
  await admin.delete(`rollouts/${id}/exemptions/${exemptions[0].id}`);
  await admin.post(`rollouts/${id}/decision`, { action: "approve", level: "block" });

  for (const level of ["warn", "block"]) {
    const { number } = await opened(new RegExp(`^${level}`, "i"));
    // It refuses while it looks for conflicts.
    await until(() => call("POST", `web/pulls/${number}/merge`, { Do: "squash" }).then(() => true, () => false), "the merge");
    await settled(admin, id, ({ at }) => at.web.standing.holds === level);
  }
  assert.deepEqual((await call("GET", "web/pulls?state=all")).map((it) => it.merged), [true, true, false]);
  assert.deepEqual(await admin.get("outbox"), []);
});
