import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { delivered, DONE, runnerClient } from "../../conformance/fixtures.mjs";
import { HOSTS, startHost } from "../../support/hosts.mjs";
import { until } from "../../support/process.mjs";
import { cloneOf } from "../clone.mjs";
import { SETTINGS, withoutChecks } from "../fixtures.mjs";
import { journey } from "../journey.mjs";
import { startGitea } from "./server.mjs";

let gitea;
before(async () => (gitea = await startGitea()));
after(() => gitea?.stop());

/** A new repository, and a server that is connected to it. */
async function setUp(t, kind, name) {
  const host = await startHost(kind, { env: SETTINGS });
  t.after(() => host.stop());
  const call = (method, path, body, user = gitea.maintainer) =>
    user.call(method, `repos/maintainer/${name}/${path}`, body);
  const secret = randomUUID();
  const repo = await gitea.maintainer.call("POST", "user/repos", { name, private: true, auto_init: true, default_branch: "main" });
  await call("PUT", "collaborators/reflex", { permission: "admin" });
  await call("PUT", "collaborators/stranger", { permission: "read" });
  const config = { url: `${host.url}/webhooks/gitea`, content_type: "json", secret };
  const events = ["issues", "issue_comment", "pull_request", "pull_request_review", "push", "status"];
  await call("POST", "hooks", { type: "gitea", active: true, config, events });
  const { token } = gitea.reflex;
  const connect = () => host.admin.put("forges/gitea", { url: gitea.url, token, webhook_secret: secret, lend_token: true });
  await connect();
  await host.admin.post("repositories", { name, source: repo.clone_url });

  const bare = join(gitea.folder, "repositories/maintainer", `${name}.git`);
  const commit = async (files, fields) => {
    files = Object.entries(files).map(([path, text]) => ({ operation: "create", path, content: btoa(text) }));
    return (await call("POST", "contents", { files, ...fields })).commit.sha;
  };
  const forge = {
    git: (...args) => execFileSync("git", ["-C", bare, ...args], { encoding: "utf8" }).trim(),
    openIssue: async (title, body, user) => (await call("POST", "issues", { title, body }, user)).number,
    say: (number, body) => call("POST", `issues/${number}/comments`, { body }),
    said: async (number) =>
      (await call("GET", `issues/${number}/comments`)).filter((it) => it.user.login === "reflex").map((it) => it.body),
    pulls: () => call("GET", "pulls?state=all"),
    setStatus: (sha, state, description) => call("POST", `statuses/${sha}`, { state, description, context: "ci" }),
    pushToMain: commit,
    clone: await cloneOf(repo.clone_url.replace("//", `//maintainer:${gitea.maintainer.token}@`), host.scratch),
    openPull: (head) => call("POST", "pulls", { head, base: "main", title: "More" }),
    // It refuses while it looks for conflicts.
    merge: (number) => until(() => call("POST", `pulls/${number}/merge`, { Do: "squash" }).then(() => true, () => false), "a merge"),
    verdict: async (sha) => (await call("GET", `commits/${sha}/status`)).statuses?.find((it) => it.context === "Reflex rules")?.status,
  };
  return { host, forge, call, commit, connect };
}

for (const kind of HOSTS) {
  test(`on ${kind}, a mention on Gitea becomes a green pull request, and its correction a rule`, async (t) => {
    const { host, forge } = await setUp(t, kind, kind);
    const exposed = await journey(t, host, forge);
    assert.ok(!exposed.includes(gitea.reflex.token));
  });
}

test("a reader starts nothing, a draft becomes ready, reviews steer, a missed mention is found, and protection shows", async (t) => {
  const { host, forge, call, commit, connect } = await setUp(t, "native", "shop");
  const runner = withoutChecks(runnerClient(host.client((await host.admin.post("runners", { name: "Played" })).token)));
  const issue = await forge.openIssue("Refunds", "@reflex as a reader", gitea.stranger);
  await forge.say(issue, "@reflex as a writer");
  const job = await until(runner.claim, "a job");
  assert.match(job.task.request.text, /maintainer asks:\n\nas a writer/);

  const branch = "reflex/refunds";
  const sha = await commit({ "refunds.py": "print(1)\n" }, { new_branch: branch });
  const draft = { draft_reasons: ["pytest fails"], ci_decides: true };
  await job.emit(delivered({ repository: "shop", branch, commit: sha, title: "Add refunds", ...draft }));
  await job.finish(DONE);
  const pull = await until(async () => (await forge.pulls())[0], "a pull request");
  assert.equal(pull.draft, true);
  await forge.setStatus(sha, "success");
  await until(async () => (await forge.pulls())[0].title === "Add refunds", "the draft to be ready");

  await call("POST", `pulls/${pull.number}/reviews`, { event: "REQUEST_CHANGES", body: "@reflex add a test" });
  const next = await until(runner.claim, "a follow-up");
  assert.deepEqual([next.session_id, next.messages[0].message.text], [job.session_id, "add a test"]);

  const heard = (count) =>
    until(async () => (await next.post("heartbeat", {})).messages[count - 1]?.message.text, `message ${count}`);
  const comments = [{ path: "refunds.py", new_position: 1, body: "@reflex log it" }];
  await call("POST", `pulls/${pull.number}/reviews`, { event: "COMMENT", comments });
  assert.match(await heard(2), /^log it\n[^]*refunds\.py[^]*\+print\(1\)/);
  const [hook] = await call("GET", "hooks");
  await call("DELETE", `hooks/${hook.id}`);
  await forge.say(pull.number, "@reflex and rename it");
  await connect();
  assert.equal(await heard(3), "and rename it");

  assert.equal((await host.admin.get("repositories/shop/forge")).protected, false);
  await call("POST", "branch_protections", { rule_name: "main" });
  assert.equal((await host.admin.get("repositories/shop/forge")).protected, true);
});

test("a bug that two QA sessions report becomes one issue", async (t) => {
  const { host, call } = await setUp(t, "native", "bugs");
  const runner = withoutChecks(runnerClient(host.client((await host.admin.post("runners", { name: "Played" })).token)));
  const issue = { fingerprint: "0123456789abcdef", title: "Paying fails", body: "It answers 500." };
  for (const expected of ["filed", "known"]) {
    await host.admin.post("sessions", { repository: "bugs", task: { kind: "qa", request: { text: "" } } });
    const job = await until(runner.claim, "a job");
    assert.equal((await until(async () => (await job.post("file-issue", { issue })).fate, "the filing")).status, expected);
    const open = await job.post("issues", {});
    assert.deepEqual(open.map((it) => [it.link.key, it.fingerprint, it.text.split("\n")[0]]), [["#1", issue.fingerprint, issue.body]]);
    await job.finish(DONE);
  }
  assert.equal((await call("GET", "issues")).length, 1);
});
