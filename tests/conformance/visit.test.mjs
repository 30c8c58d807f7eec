// A visit to the public demo, with the real runner, sandbox and tests.

import assert from "node:assert/strict";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { approved, run } from "./driving.mjs";

const pasted = (path, before, after) => ({
  kind: "learn",
  correction: { versions: { from: "files", files: [{ path, before, after }] } },
});

for (const kind of HOSTS) {
  describe(`a visit on ${kind}`, { timeout: 600_000 }, () => {
    let host, lesson;
    before(async () => {
      host = await startHost(kind, kind === "native" ? { flags: ["--demo"] } : { demo: true });
      if (kind !== "native") await host.startDemoRunner();
      lesson = { kind: "learn", correction: (await host.client().get("site")).demo.correction };
    });
    after(() => host?.stop());

    test("leads from the correction to a fresh agent that gets it right, for this visitor alone", async () => {
      const [visitor, other] = [await host.visitor(), await host.visitor()];
      const { id, branch, phases } = await approved(visitor, lesson);
      assert.ok(Object.values(phases).every(({ outcome }) => outcome === "passed"));
      assert.match(phases.baseline_kept.summary, /^24 tests passed/);

      const fresh = await run(visitor, { kind: "fresh", memory: branch }, { parent: id });
      const [control, informed] = ["control", "with_memory"].map(
        (phase) => fresh.phases[phase].evidence[0],
      );
      assert.deepEqual([informed.scripted, informed.breaches], [true, []]);
      assert.ok(control.breaches.length > 0);
      assert.ok((await visitor.get("metrics/trends")).prevented.total > 0);

      const peek = { kind: "read", revision: branch };
      assert.equal((await run(visitor, peek)).status, "completed");
      assert.equal((await run(other, peek)).status, "failed");
      await visitor.post("visit/reset");
      assert.equal((await run(visitor, peek)).status, "failed");
    });

    test("pasted code gives a real rule, is never run, and says so", async () => {
      const visitor = await host.visitor();
      // If it ran with the tests, it would break every one of them.
      const code = (call) => `raise SystemExit(1)\n\n\ndef stamp():\n    return ${call}\n`;
      const task = pasted(
        "tests/conftest.py",
        code("datetime.utcnow()"),
        code("datetime.now(UTC)"),
      );
      const { branch, phases, proposal } = await approved(visitor, task);
      assert.equal(phases.fails_before.outcome, "passed");
      assert.equal(phases.baseline_kept.outcome, "not_run");
      assert.match(phases.baseline_kept.summary, /parsed inside the sandbox and never executed/);
      const [{ rule }] = proposal.lessons;
      assert.match(JSON.stringify(rule.checks), /utcnow/);

      const edit = await approved(visitor, {
        kind: "revise",
        rule: rule.id,
        change: { action: "edit", level: "warn" },
      });
      for (const memory of [branch, edit.branch]) {
        assert.match(
          (await run(visitor, { kind: "fresh", memory })).summary,
          /demo's own correction/,
        );
      }
    });

    test("an error inside the sandbox reaches the visitor", async () => {
      const versions = { from: "revisions", before: "agent", after: "missing" };
      const session = await run(await host.visitor(), { kind: "learn", correction: { versions } });
      assert.deepEqual([session.status, /missing/.test(session.summary)], ["failed", true]);
    });

    if (kind === "native") {
      test("the runner deletes the repositories of visits that have ended", async () => {
        const homes = join(host.data, "runner/visitors");
        const [ended, ...current] = readdirSync(homes).map((name) => join(homes, name));
        utimesSync(ended, 0, 0);
        await run(await host.visitor(), { kind: "read", revision: "agent" });
        await until(() => !existsSync(ended), "the repository to be deleted");
        assert.ok(current.every(existsSync));
      });
    }
  });
}
