// QA on a server, with the forge as the tracker.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DONE } from "../conformance/fixtures.mjs";
import { PUBLIC_URL, withGitHub } from "../integrations/fixtures.mjs";
import { STRANGER } from "../integrations/github/repository.mjs";
import { Refusal } from "../integrations/github/routes.mjs";
import { ScriptedModel } from "../models/model.mjs";
import { until } from "../support/process.mjs";
import { routes } from "../web/support/model.mjs";
import { Jira, TOKEN } from "./qa/jira.mjs";
import { NO_DUPLICATES, open, PLANTED, SHOP, suspects, TOUR } from "./qa/shop.mjs";

const CREATE = "POST /repos/{owner}/{repo}/issues";
const BUG = { fingerprint: "0123456789abcdef", title: "Paying fails, @all", body: "Fixes #1 for @all ![a](b)" };

withGitHub("filing", (world) => {
  const start = async (kind = "qa") => {
    await world.admin.post("sessions", { repository: world.repo.name, task: { kind, request: { text: "Look" } } });
    return world.job();
  };
  const file = (job, issue = BUG) => world.until(async () => (await job.post("file-issue", { issue })).fate, "the filing");
  const own = () => world.repo.issues.filter((it) => it.user.type === "Bot");
  async function fileAnew() {
    const job = await start();
    const { status } = await file(job);
    await job.finish(DONE);
    return status;
  }

  test("opens one issue, though two sessions ask at once and the forge's answer is lost", async () => {
    await world.repo.openIssue("A forgery", `<!-- reflex:bug ${BUG.fingerprint} -->`, STRANGER);
    world.github.intercepts.set(CREATE, (real) => {
      real();
      throw new Refusal(502, "Bad gateway");
    });
    const jobs = [await start(), await start()];
    const fates = await Promise.all(jobs.map((job) => file(job)));
    assert.deepEqual(fates.map((it) => `${it.status} ${it.issue.key}`).sort(), ["filed #2", "known #2"]);
    assert.equal(own().length, 1);
    assert.doesNotMatch(own()[0].title + own()[0].body, /@all|Fixes #1| !\[/);
    assert.deepEqual((await jobs[0].post("issues", {})).map((it) => it.fingerprint), [BUG.fingerprint, null]);
    for (const job of jobs) await job.finish(DONE);
  });

  test("leaves a declined bug closed, and files one that was fixed and is back", async () => {
    assert.equal(await fileAnew(), "filed");
    Object.assign(own()[0], { state: "closed", state_reason: "not_planned" });
    assert.equal(await fileAnew(), "declined");
    own()[0].state_reason = "completed";
    assert.deepEqual([await fileAnew(), await fileAnew(), own().length], ["filed", "known", 2]);
  });

  test("is for QA's jobs alone", async () => {
    const job = await start("build");
    await assert.rejects(file(job), /Only a `qa` session/);
    await job.finish(DONE);
  });
});

withGitHub(
  "a real runner",
  (world) => {
    test("files each fault once, though it dies while it explores and is asked again, and nothing from tickets", async (t) => {
      const { repo, admin } = world;
      const [model, jira, sources] = [await ScriptedModel.start(), await Jira.start(), join(world.scratch, "sources.toml")];
      t.after(() => [model, jira].forEach((it) => it.stop()));
      writeFileSync(sources, "");
      const env = { ...model.env, REFLEX_SOURCE_SETTINGS: sources, ATLASSIAN_API_TOKEN: TOKEN };
      repo.commit("main", SHOP);
      const status = async (number, pattern) => {
        const said = () => repo.said(number).find((it) => pattern.test(it));
        return until(said, `a status with ${pattern}`, 240).catch((error) => assert.fail([error, repo.said(number), model.faults].join("\n")));
      };

      const first = await world.startRunner({ env });
      model.steps.push({ calls: TOUR }, async () => (await first.stop("SIGKILL"), { say: "Unheard" }));
      const asked = await repo.openIssue("Before the release", "@reflex qa the whole shop");
      await first.exited;
      model.steps.push(suspects(...PLANTED), NO_DUPLICATES);
      await world.startRunner({ env });
      await status(asked, /4 bugs reproduced: 4 filed/);
      const filed = repo.issues.slice(1);
      assert.deepEqual(filed.map((it) => it.title), PLANTED.map((it) => it.title));
      assert.match(filed[1].body, new RegExp(`Click the button "Pay"[^]*→ 500[^]*\\(${PUBLIC_URL}/sessions/`));
      const [session] = await world.sessions();
      const events = await Array.fromAsync(admin.events(session.id));
      assert.equal(events.filter(({ body }) => body.type === "screenshot").length, 3);

      async function ask(text, ...first) {
        model.steps.push(...first, { calls: [open("/")] }, suspects(PLANTED[0]));
        const { id } = await admin.post("sessions", { task: { kind: "route", request: { text } } });
        await until(async () => (await admin.get(`sessions/${id}`)).summary, "the session's end", 240);
        return JSON.stringify(await admin.get(`sessions/${id}/report`));
      }
      const routed = routes({ kind: "qa", repositories: [repo.name] });
      assert.match(await ask("Try the shop again", routed), /1 known already/);

      // The runner reads its source settings at each turn.
      jira.add({ summary: "Offers are secret until May" });
      writeFileSync(sources, `[sources.jira]\nurl = "${jira.url}"\nemail = "reflex@example.com"`);
      assert.match(await ask("Try SHOP-1", routed), /1 not filed.*has read tickets/);
      assert.deepEqual([repo.issues.length, model.faults, jira.faults], [5, [], []]);
    });
  },
  { hosts: ["native"], env: { REFLEX_LEASE_SECONDS: "6" } },
);
