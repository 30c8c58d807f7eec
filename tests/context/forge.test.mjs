// Sources in sessions that start on a forge: a stranger's code, and a runner that dies.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { withGitHub } from "../integrations/fixtures.mjs";
import { MAINTAINER, STRANGER } from "../integrations/github/repository.mjs";
import { until } from "../support/process.mjs";
import { assesses, BUGGY, call, calls, cite, createWorld, toolsOf } from "./support.mjs";

/** Since it was last asked. */
const ticketsRead = ({ requests }) => requests.splice(0).filter((it) => it.route.includes("/issue/")).length;

withGitHub(
  "context sources",
  (host) => {
    async function start(t) {
      const world = await createWorld(t);
      world.configure(world.services.settings("jira"));
      async function startRunner() {
        const runner = await host.startRunner({ env: world.env });
        t.after(() => runner.stop("SIGKILL"));
        return runner;
      }
      const said = (number, pattern) =>
        until(() => host.repo.said(number).some((it) => pattern.test(it)), `a comment with ${pattern}`, 90).catch((error) =>
          assert.fail([error, host.repo.said(number), world.model.faults].join("\n")),
        );
      return { ...world, startRunner, said };
    }

    test("what writes to a branch gets no restricted source on a fork's pull request", async (t) => {
      const [{ repo }, { model, services, startRunner, said }] = [host, await start(t)];
      await startRunner();
      const got = {};
      for (const kind of ["build", "coverage"]) {
        for (const [side, user] of Object.entries({ ours: MAINTAINER, fork: STRANGER })) {
          const branch = `${kind}-${side}`;
          const commit = repo.commit(branch, { [`${branch}.txt`]: "Mine\n" });
          const { number } = repo.openPull(branch, user, { title: "Work", isFork: user === STRANGER });
          model.steps.push({ say: { question: null, size: "large", plan: "Wait for approval." } });
          await repo.say(number, `@reflex ${kind} SHOP-1 in ${commit}`);
          await said(number, /has a plan|waiting for an approval/);
          got[branch] = [toolsOf(model.requests.at(-1)).includes("jira_ticket"), ticketsRead(services)];
        }
      }
      assert.deepEqual(got, {
        "build-ours": [true, 1],
        "build-fork": [false, 0],
        "coverage-ours": [true, 1],
        "coverage-fork": [false, 0],
      });
    });

    test("a Triage outlives its runner, and its thread is told nothing of the ticket", async (t) => {
      const [{ repo, admin }, { model, services, startRunner, said }] = [host, await start(t)];
      repo.commit("main", { "refunds.py": BUGGY });
      const first = await startRunner();
      // A checkpoint is due only after some seconds of work.
      const slowly = () => sleep(3000, calls(call("read_file", { path: "refunds.py" })));
      model.steps.push(slowly, async () => (await first.stop("SIGKILL"), { say: "Unheard" }));
      const number = await repo.openIssue("Refunds", "@reflex triage SHOP-1 as support reports it");
      await first.exited;
      const citations = [cite("S1", "one cent short since Tuesday"), cite("request", "as support reports it")];
      model.steps.push(assesses({ headline: "Short since Tuesday", evidence: [{ finding: "It is known.", citations }] }));
      await startRunner();
      await said(number, /is done/);

      const [{ id }] = await host.sessions();
      const { headline, gaps } = await admin.get(`sessions/${id}/report`);
      assert.deepEqual([headline, gaps, ticketsRead(services)], ["Short since Tuesday", [], 1]);
      assert.doesNotMatch(repo.said(number).join(), /Tuesday/);
    });
  },
  { hosts: ["native"], env: { REFLEX_LEASE_SECONDS: "6" } },
);
