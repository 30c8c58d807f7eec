import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/process.mjs";
import { approve, passed, postCorrection, reaches, stage, stageStates } from "../web/support/page.mjs";
import { startRelay } from "../web/support/relay.mjs";
import { onEachHost } from "../web/support/stack.mjs";

/** The demo's correction with one slow test on both sides, so that a proof can be caught midway. */
function slowCorrection(shop) {
  const files = { "tests/test_slow.py": "import time\n\n\ndef test_takes_a_while():\n    time.sleep(3)\n" };
  return { before: shop.branch("slow-agent", "agent", files), after: shop.branch("slow-accepted", "accepted", files) };
}

const PASSED = { outcome: "passed", summary: "Held", evidence: [], duration_ms: 1 };

const testsAreRunning = (page) => stage(page, "Baseline kept").getByText("Running", { exact: true }).waitFor();

onEachHost("interruptions", { runner: false, env: { REFLEX_LEASE_SECONDS: "5" } }, (stack) => {
  async function startRunner(t) {
    const runner = await stack.startRunner();
    t.after(() => runner.stop("SIGKILL"));
    return runner;
  }

  test("what a lost runner reported no longer counts once another starts over", async (t) => {
    const page = await stack.signIn(t);
    await postCorrection(page, await stack.registerShop());
    // The test plays both runners, so that the timeline holds still.
    const scripted = await stack.host.admin.post("runners", { name: "scripted" });
    t.after(() => stack.host.admin.delete(`runners/${scripted.runner.id}`));
    const runner = stack.host.client(scripted.token);
    async function claimAndReport(events) {
      const job = await until(() => runner.post("runner/claim", { wait_seconds: 1 }), "a job");
      await runner.post(`runner/jobs/${job.id}/events`, { lease: job.lease, offset: 0, events });
      return job;
    }
    const started = (phase) => ({ type: "phase_started", phase });
    const finished = (phase) => ({ ...started(phase), type: "phase_finished", ...PASSED });

    await claimAndReport([started("capture"), finished("capture"), started("generalize"), finished("generalize")]);
    await stage(page, "Generalize").getByText("Held").waitFor();
    const { id, lease } = await claimAndReport([started("capture")]);
    await stage(page, "Capture").getByText("Running").waitFor();
    assert.deepEqual(await stageStates(page), ["Running", ...Array(7).fill("Not started")]);

    await runner.post(`runner/jobs/${id}/finish`, { lease, ending: { status: "failed", summary: "Out of disk" } });
    await reaches(page, "Failed");
    assert.deepEqual(await stageStates(page), passed(0, "Interrupted"));
  });

  test("a session says that no runner is online, and goes on when one starts", async (t) => {
    const page = await stack.signIn(t);
    await postCorrection(page, await stack.registerShop());
    await page.getByText("No runner is online.").waitFor();
    assert.deepEqual(await stageStates(page), Array(8).fill("Not started"));

    await startRunner(t);
    await reaches(page, "Needs approval");
    assert.equal(await page.getByText("No runner is online.").count(), 0);
  });

  test("a dropped stream resumes where it stopped", async (t) => {
    await startRunner(t);
    const shop = await stack.registerShop();
    const relay = await startRelay(stack.host.url);
    t.after(relay.stop);
    const page = await stack.signIn(t, { baseURL: relay.url });
    const session = await postCorrection(page, shop, slowCorrection(shop));
    await testsAreRunning(page);

    relay.cut();
    await page.getByRole("alert").getByText("Reconnecting").waitFor();
    const waits = async () => (await stack.host.admin.get(`sessions/${session}`)).status === "waiting";
    await until(waits, "the proof to finish unwatched");
    assert.deepEqual((await stageStates(page)).slice(6), ["Running", "Not started"]);

    const resumed = page.waitForResponse(/\/events\?/);
    relay.mend();
    assert.ok(Number(new URL((await resumed).url()).searchParams.get("after")) > 12);
    await reaches(page, "Needs approval");
    assert.deepEqual(await stageStates(page), passed(7, "Waiting"));
    assert.equal(await page.getByRole("alert").count(), 0);
  });

  test("the server is killed during the proof, before approval and after it", async (t) => {
    await startRunner(t);
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);
    await postCorrection(page, shop, slowCorrection(shop));
    await testsAreRunning(page);

    await stack.host.restart();
    await reaches(page, "Needs approval");

    await stack.host.restart();
    await approve(page);
    await reaches(page, "Completed");
    const shown = await page.getByRole("main").locator("section").allInnerTexts();

    await stack.host.restart();
    await page.reload();
    await reaches(page, "Completed");
    assert.deepEqual(await stageStates(page), passed(8));
    assert.deepEqual(await page.getByRole("main").locator("section").allInnerTexts(), shown);
    assert.equal(shop.reflexBranches().length, 1);
    await page.getByRole("link", { name: "Memory", exact: true }).click();
    await page.getByRole("link", { name: /print/ }).waitFor();
  });

  test("another runner takes over from one that is killed, and a third publishes", async (t) => {
    const first = await startRunner(t);
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);
    await postCorrection(page, shop, slowCorrection(shop));
    await testsAreRunning(page);

    await first.stop("SIGKILL");
    const second = await startRunner(t);
    await reaches(page, "Needs approval");
    assert.deepEqual(await stageStates(page), passed(7, "Waiting"));

    await second.stop("SIGKILL");
    await approve(page);
    await startRunner(t);
    await reaches(page, "Completed");
    assert.equal(shop.reflexBranches().length, 1);
  });
});
