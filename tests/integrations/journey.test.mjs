import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/process.mjs";
import { cloneOf } from "./clone.mjs";
import { withGitHub } from "./fixtures.mjs";
import { MAINTAINER, STRANGER } from "./github/repository.mjs";
import { done, journey, plan, startScripted, write } from "./journey.mjs";

withGitHub("a real runner", (world) => {
  test("takes a mention to a green pull request, and its correction to a rule in force", async (t) => {
    const { repo, github } = world;
    repo.echoes = true;
    const methods = ["openIssue", "say", "said", "setStatus", "pushToMain", "git"];
    const exposed = await journey(t, world, {
      ...Object.fromEntries(methods.map((name) => [name, repo[name].bind(repo)])),
      pulls: () => repo.pulls.map((it) => repo.shown(it)),
      clone: await cloneOf(repo.folder, world.scratch, () => repo.announce()),
      openPull: (branch) => repo.openPull(branch, MAINTAINER, { title: "More" }) && repo.announce(),
      merge: (number) => repo.merge(repo.issues[number - 1]),
      verdict: (commit) => repo.runs.findLast((it) => it.head_sha === commit)?.conclusion,
    });
    assert.deepEqual([...github.tokens.keys()].filter((token) => exposed.includes(token)), []);
  });

  test("takes a push that the forge refuses as a repeat for done", async (t) => {
    const { repo, github } = world;
    const { model } = await startScripted(t, world);
    github.intercepts.set("POST git write", (real) => real() && real());
    model.steps.push(plan("small"), write("1\n"), ...done("Set the rate"));
    const issue = await repo.openIssue("Set a rate", "@reflex make it 1");
    const status = await until(() => /is done|has failed/.exec(repo.said(issue)[0])?.input, "the end", 90);
    assert.match(status, /is done/);
    assert.equal(github.intercepts.size, 0);
  });

  test("builds on another's pull request: into its branch, or for a fork into its base", async (t) => {
    const { repo } = world;
    const { model } = await startScripted(t, world);
    for (const [branch, user, target] of [["ours", MAINTAINER, "ours"], ["theirs", STRANGER, "main"]]) {
      const commit = repo.commit(branch, { [`${branch}.txt`]: "Mine\n" });
      const { number } = repo.openPull(branch, user, { title: "Work", isFork: user === STRANGER });
      model.steps.push(plan("small"), write("1\n"), ...done("Set the rate"));
      await repo.say(number, `@reflex set the rate in ${commit}`);
      const own = await until(() => repo.issues[number], `a pull request on ${branch}`, 90);
      assert.deepEqual([own.target, repo.git("rev-parse", `${own.branch}^`)], [target, commit]);
      assert.match(own.body, new RegExp(`Asked for by maintainer \\(GitHub\\) in #${number}`));
      assert.equal(repo.git("rev-parse", branch), commit);
    }
    assert.deepEqual(model.faults, []);
  });
});

withGitHub("a runner whose forerunner pushes late", (world) => {
  test("goes on from that commit", async (t) => {
    const { repo, github } = world;
    const { model } = await startScripted(t, world);
    let branch, late;
    model.steps.push(plan("small"), write("1\n"), ...done("Set the rate"), ...done("Set the rate"));
    github.intercepts.set("GET git write", (real) => {
      const tree = `${repo.commit("draft", { "rate.txt": "1\n" })}^{tree}`;
      const identity = ["-c", "user.name=Reflex", "-c", "user.email=reflex@localhost"];
      late = repo.git(...identity, "commit-tree", tree, "-p", "main", "-m", `Earlier\n\nReflex-Session: ${id}`);
      repo.git("branch", (branch = `reflex/rate-${id.slice(-6)}`), late);
      return real();
    });
    const task = { kind: "build", request: { text: "Rate" } };
    const { id } = await world.admin.post("sessions", { repository: repo.name, task });
    const { body } = (await Array.fromAsync(world.admin.events(id))).findLast((it) => it.body.status);
    assert.deepEqual([body.status, repo.git("rev-parse", branch)], ["completed", late], body.message);
  });
}, { env: { REFLEX_LEASE_SECONDS: "5" } });
