// The fake GitHub with a real runner that has no model, and a developer's clone.

import assert from "node:assert/strict";
import { before, beforeEach } from "node:test";
import { until } from "../support/process.mjs";
import { cloneOf } from "./clone.mjs";
import { withGitHub } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";

export function withRunner(subject, define) {
  withGitHub(subject, (world) => {
    let runner;
    before(async () => (runner = await world.startRunner()));
    beforeEach(async () => {
      world.repo.echoes = true;
      world.clone = await cloneOf(world.repo.folder, world.scratch, () => world.repo.announce());
    });

    world.eventually = (probe, what) =>
      until(probe, what, 90).catch(async (error) => {
        const checks = await world.admin.get(`sessions?repository=${world.repo.name}&kind=check`);
        const sessions = [...(await world.sessions()), ...checks.sessions].map((it) => `${it.title}: ${it.summary}`);
        const logs = [runner, world.process()].map((it) => it.output().slice(-1500));
        throw new Error([error.message, ...world.github.faults, ...sessions, ...logs].join("\n"));
      });

    /** Pushes the clone's branch, and opens its pull request. */
    world.propose = async (fields, user = MAINTAINER) => {
      await world.clone.push();
      const branch = await world.clone.git("branch", "--show-current");
      const pull = world.repo.openPull(branch, user, { title: `Work on ${branch}`, body: "", ...fields });
      await world.repo.announce();
      return pull;
    };

    /** Waits until the last verdict on the pull request's head has this conclusion, and gives it. */
    world.verdict = (pull, conclusion) =>
      world.eventually(() => {
        const run = world.repo.runs.findLast((it) => it.head_sha === world.repo.shown(pull).head.sha);
        return run?.conclusion === conclusion && run;
      }, `the verdict ${conclusion} on #${pull.number}`);

    /** The Learn sessions that the pull requests' checks have started, listed or not. */
    world.unasked = async () => {
      const { sessions } = await world.admin.get(`sessions?repository=${world.repo.name}&kind=check`);
      assert.ok(sessions.length > 0);
      const children = await Promise.all(sessions.map((it) => world.admin.get(`sessions?parent=${it.id}`)));
      return children.flatMap((it) => it.sessions);
    };
    define(world);
  });
}
