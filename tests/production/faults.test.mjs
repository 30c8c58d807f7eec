// What the fault harness meets only by chance, staged one case at a time.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { Project } from "../support/project.mjs";

test("a runner", async (t) => {
  const [project, host] = [await Project.create(t), await startHost("native")];
  t.after(() => host.stop());
  await host.startRunner({ roots: [project.root] });
  await host.admin.post("repositories", { name: "shop", source: project.root });
  async function read(repository) {
    const { id } = await host.admin.post("sessions", { repository, task: { kind: "read", revision: "main" } });
    return until(async () => {
      const session = await host.admin.get(`sessions/${id}`);
      return !["queued", "running"].includes(session.status) && session;
    }, "the session to end");
  }
  async function assertFetches() {
    await project.write("rate.txt", String(Math.random())).commit("Set the rate");
    const { status, summary } = await read("shop");
    assert.equal(status, "completed", summary);
  }
  await project.git("branch", "tmp_fix");
  await assertFetches();
  const [clone] = fs.globSync(join(host.scratch, "runner-1/runner/repositories/*"));

  await t.test("clears away what a killed git has left in its clone", async () => {
    const debris = ["HEAD.lock", "refs/heads/main.lock", "objects/pack/tmp_pack_a", "tmp_index_a/index"];
    const kept = ["reflex/Cargo.lock"];
    for (const path of [...debris, ...kept]) {
      fs.mkdirSync(dirname(join(clone, path)), { recursive: true });
      fs.writeFileSync(join(clone, path), "");
    }
    await assertFetches();
    assert.deepEqual([...debris, ...kept].filter((path) => fs.existsSync(join(clone, path))), kept);
  });

  await t.test("finishes a clone that was cut off as it was made", async () => {
    for (const folder of ["objects", "refs"]) fs.rmSync(join(clone, folder), { recursive: true });
    fs.writeFileSync(join(clone, "config.lock"), "");
    await assertFetches();
  });

  await t.test("fetches again after a broken connection or a busy server, but not after a refusal", async (t) => {
    const answers = [503, "cut", 429, 404];
    const server = createServer((_, response) => {
      const answer = answers.shift();
      if (answer === "cut") response.destroy();
      else response.writeHead(answer ?? 418).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    await host.admin.post("repositories", { name: "far", source: `http://127.0.0.1:${server.address().port}/far.git` });
    assert.match((await read("far")).summary, /cannot fetch far.*not found/);
  });
});
