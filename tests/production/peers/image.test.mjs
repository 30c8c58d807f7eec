// The public demo in the image, as on Cloudflare Containers: its sandbox is gVisor alone.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { approved, run } from "../../conformance/driving.mjs";
import { startHost } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";
import { IMAGE, podman, ULIMITS } from "../containers/support.mjs";

const name = `reflex-test-demo-${process.pid}`;
after(() => podman("rm", "--force", "--ignore", "--time=0", name));

test("the demo's runner proves, reads pasted code and runs a fresh agent, not as root", async (t) => {
  const host = await startHost("native", { demo: true });
  t.after(() => host.stop());
  const runner = launch("podman", [
    ...["--runtime=runc", "run", "--name", name, "--network=host", "--cap-drop=ALL"],
    ...["--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined"],
    ...Object.entries(ULIMITS).map(([limit, most]) => `--ulimit=${limit}=${most}`),
    ...[`--env=REFLEX_SERVER=${host.url}`, `--env=REFLEX_RUNNER_TOKEN=${host.demoToken}`],
    ...[IMAGE, "runner", "--exit-when-idle", "7200", "--demo"],
  ]);
  await runner.waitFor(/serving the public demo, with gVisor/);
  assert.equal(podman("exec", name, "id", "-u"), "10001\n");

  const visitor = await host.visitor();
  const { correction } = (await visitor.get("site")).demo;
  const { id, branch, phases } = await approved(visitor, { kind: "learn", correction });
  assert.match(phases.baseline_kept.summary, /^24 tests passed/);
  const fresh = await run(visitor, { kind: "fresh", memory: branch }, { parent: id });
  assert.equal(fresh.status, "completed", fresh.summary);

  const [before, after] = ["utcnow()", "now(UTC)"].map((call) => `stamp = datetime.${call}\n`);
  const versions = { from: "files", files: [{ path: "shop/clock.py", before, after }] };
  const pasted = await approved(visitor, { kind: "learn", correction: { versions } });
  assert.equal(pasted.phases.fails_before.outcome, "passed");
});
