// A short run of the fault harness, and proof that its audit notices each kind of breach.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTS } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";
import { audit, LEFT, LOG, LOST, TWICE } from "../faults/audit.mjs";
import { run } from "../faults/harness.mjs";
import { stragglerOf } from "../faults/model.mjs";
import { World } from "../faults/world.mjs";

/** Does one wrong thing after another to a run that was clean, and gives what the audit must say. */
async function* plant(t, world, [api, github, slack]) {
  const { admin } = world.host;
  const task = { kind: "build", request: { text: api.name } };
  await admin.post(`sessions/${(await admin.post("sessions", { repository: api.repo.name, task })).id}/cancel`);
  yield [TWICE, /sessions: 2/];

  api.wishes.push("wish-0-9");
  yield [LOST, /grants of wish-0-9: 0/];

  const [{ branch, user }] = github.pulls;
  github.repo.commit(branch, {});
  yield [TWICE, /a commit changes nothing/];
  github.repo.openPull(branch, user, { state: "closed", title: "Again" });
  yield [TWICE, /pull requests: 2/];
  github.repo.comment(github.channel.issue, user, github.repo.said(github.channel.issue)[0]);
  yield [TWICE, /the comment #/];
  github.repo.runs.push(github.repo.runs[0]);
  yield [TWICE, /the check Reflex rules/];
  slack.channel.channel.add(slack.channel.channel.posts.at(-1));
  yield [TWICE, /Slack.*the post/];

  api.watcher.events.splice(3, 1);
  yield [LOG, /the watcher saw another log/];
  const lease = [...world.leases.values()].find((it) => it.session === slack.session && it.acknowledged > 1);
  lease.sent.unshift(lease.sent[1]);
  yield [LOG, /that were acknowledged/];

  mkdirSync(join(world.fleet[0].temporary, "reflex-sandbox-0/tasks/abandoned"), { recursive: true });
  yield [LEFT, /abandoned/];
  const straggler = launch("sh", ["-c", "echo up; sleep 600; :", stragglerOf(world.id)], process.env);
  t.after(() => straggler.stop());
  await straggler.waitFor(/up/);
  yield [LEFT, /process/];
}

for (const kind of HOSTS) {
  test(`faults lose and repeat nothing on ${kind}`, async (t) => {
    const options = { kind, seed: process.env.REFLEX_TEST_SEED ?? "1", sessions: 20, runners: 8 };
    const world = new World();
    t.after(() => world.stop());
    await world.start(options);
    const { stories, breaches } = await run(world, options, (line) => t.diagnostic(line));
    assert.deepEqual(breaches, []);

    const planted = await Array.fromAsync(plant(t, world, stories));
    const found = await audit(world, stories.slice(0, 3));
    const isFound = ([promise, pattern]) => found.some((it) => it.promise === promise && pattern.test(it.detail));
    assert.deepEqual(planted.filter((it) => !isFound(it)), []);
  });
}
