// A Studio's work, handed over to a Build, as far as its pull request.

import assert from "node:assert/strict";
import { test } from "node:test";
import { edits, startStudio, writes } from "../studio/studio-support.mjs";
import { until } from "../support/process.mjs";
import { withGitHub } from "./fixtures.mjs";
import { startScripted } from "./journey.mjs";

withGitHub("a Studio", (world) => {
  test("opens one pull request with its work, on today's default branch", async (t) => {
    const { repo, admin } = world;
    repo.commit("main", { "index.html": "<h1>Menu</h1>\n", "menu.txt": "soup\n" });
    const { model } = await startScripted(t, world);
    const studio = await startStudio(admin, repo.name);
    model.steps.push(edits("menu.txt", "soup", "salad"), writes("prices.txt", "salad 4\n"), { say: "Swapped the dish" });
    await studio.ask("Turn soup into salad");
    const main = repo.commit("main", { "hours.txt": "9 to 5\n" });

    model.steps.push({ say: { findings: [] } });
    const handover = { text: "Serve salad\n\nIt is too warm for soup." };
    const open = () => admin.request("POST", `sessions/${studio.id}/pull-request`, handover, { "idempotency-key": "once" });
    const { id } = (await open()).body;
    const isMonitored = async () => {
      const { status, summary } = await admin.get(`sessions/${id}`);
      assert.notEqual(status, "failed", summary);
      return status === "completed" && (await Array.fromAsync(admin.events(id))).some((it) => it.body.phase === "monitor");
    };
    await until(isMonitored, "Monitor's first report", 90);
    assert.equal((await open()).body.id, id);
    await studio.sleep();

    assert.equal(repo.pulls.length, 1);
    const { head, base, title, body, draft } = repo.shown(repo.pulls[0]);
    assert.deepEqual([title, draft], ["Serve salad", false]);
    assert.match(body, /It is too warm for soup\./);
    assert.doesNotMatch(body, /Swapped the dish/);
    assert.deepEqual([base.ref, base.sha, repo.git("rev-parse", `${head.sha}^`)], ["main", main, main]);
    assert.match(head.ref, new RegExp(`^reflex/serve-salad-.*${id.slice(-6)}$`));
    assert.equal(repo.git("branch", "--format=%(refname:short)"), `main\n${head.ref}`);
    assert.equal(repo.git("diff", "--name-only", main, head.sha), "menu.txt\nprices.txt");
    assert.equal(repo.git("show", `${head.sha}:menu.txt`, `${head.sha}:prices.txt`), "salad\nsalad 4");
    assert.deepEqual([model.steps, model.faults], [[], []]);
  });
});
