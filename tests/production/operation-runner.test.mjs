// Real runners as an orchestrator treats them: probed, drained, and read through their logs.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { FAILED, progress, runnerClient } from "../conformance/fixtures.mjs";
import { KEY, ScriptedModel } from "../models/model.mjs";
import { environment, REFLEX, startHost } from "../support/hosts.mjs";
import { launch, until } from "../support/process.mjs";
import { createShop } from "../web/support/shop.mjs";
import { Project } from "../support/project.mjs";

const PLAN = { say: { question: null, size: "small", plan: "Add a file." } };
const call = (name, input) => ({ calls: [{ name, input }] });
const write = (path) => call("write_file", { path, content: "RATE = 1\n" });
const DONE = [{ say: "Add rates" }, { say: { findings: [] } }];

const model = await ScriptedModel.start();
const cleanUp = [];
let host, token, project, shop;
let runners = [];

before(async () => {
  host = await startHost("native", { env: { REFLEX_LOG_LEVEL: "debug" } });
  ({ token } = await host.admin.post("runners", { name: "Replicas" }));
  project = await Project.create({ after: (step) => cleanUp.push(step) });
  await project.write(".reflex/config.toml", '[[check]]\nname = "ok"\ncommand = "true"\n').commit("Check");
  const source = join(host.scratch, "plain.git");
  await project.git("clone", "--bare", ".", source);
  await host.admin.post("repositories", { name: "plain", source });
  shop = createShop(join(host.scratch, "shop"));
  await host.admin.post("repositories", { name: "shop", source: shop.path });
});

afterEach(async () => {
  await Promise.all(runners.map((runner) => runner.stop("SIGKILL")));
  runners = [];
  assert.deepEqual([model.faults, model.steps], [[], []]);
});

after(async () => {
  model.stop();
  cleanUp.forEach((step) => step());
  await host?.stop();
});

const lines = (output) => output.split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
const session = (id) => host.admin.get(`sessions/${id}`);
const probe = (data) => launch(REFLEX, ["runner", "--probe", "--data", data], environment()).exited;

function startRunner(flags = [], env = {}) {
  const data = fs.mkdtempSync(join(host.scratch, "runner-"));
  const temporary = join(data, "tmp");
  fs.mkdirSync(temporary);
  const runner = launch(
    REFLEX,
    ["runner", "--server", host.url, "--data", data, "--root", host.scratch, ...flags],
    environment({
      ...{ REFLEX_RUNNER_TOKEN: token, REFLEX_LOG_LEVEL: "debug", TMPDIR: temporary },
      ...model.env,
      ...env,
    }),
  );
  runners.push(runner);
  return {
    ...runner,
    data,
    sandboxes: () => fs.globSync(join(temporary, "reflex-sandbox-*/tasks/*")),
    /** To the runner alone, as Kubernetes sends it. */
    async terminate() {
      process.kill(runner.pid, "SIGTERM");
      await runner.waitFor(/the runner is stopping/);
    },
  };
}

async function build() {
  const task = { kind: "build", request: { text: "Add the confidential rates" } };
  return (await host.admin.post("sessions", { repository: "plain", task })).id;
}

/** A step of the model that answers only when the test lets it. */
function held(step) {
  const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  return { step: () => (asked.resolve(), answer.promise), asked: asked.promise, answer: () => answer.resolve(step) };
}

test("on SIGTERM a runner finishes its job and claims no other, and its log has no secret", async () => {
  const last = held(DONE[0]);
  model.steps.push(PLAN, write("rates.py"), last.step, DONE[1]);
  const [runner, id] = [startRunner(["--drain-seconds", "600"]), await build()];
  await last.asked;
  await runner.terminate();
  const later = await build();
  last.answer();
  assert.equal(await runner.exited, 0, runner.output());
  assert.deepEqual([(await session(id)).status, (await session(later)).status], ["completed", "queued"]);
  assert.equal((await host.admin.get("monitoring/queue")).runners, 0);
  await host.admin.post(`sessions/${later}/cancel`);

  const logged = lines(runner.output());
  assert.equal(logged.length, runner.output().trim().split("\n").length);
  assert.ok(logged.every(({ time, level }) => Date.parse(time) && level));
  const ofJob = logged.filter((line) => line.session === id).map((line) => line.message);
  assert.deepEqual(ofJob, ["took a job", "finished the job"]);

  const { headers } = await host.admin.request("GET", "sessions?text=confidential");
  const request = headers.get("x-request-id");
  const line = await until(() => lines(host.process().output()).find((it) => it.request === request), "its line");
  assert.partialDeepStrictEqual(line, { method: "GET", path: "/api/v1/sessions", status: 200 });
  assert.ok(line.queries >= 2);
  const everything = JSON.stringify([logged, lines(host.process().output())]);
  for (const secret of [token, KEY, host.adminToken, "confidential"]) assert.ok(!everything.includes(secret));
});

test("a job that goes on is handed back at a checkpoint, and loses no turn of the model", async () => {
  const slow = held(write("first.py"));
  model.steps.push(PLAN, slow.step);
  const [runner, id] = [startRunner(["--drain-seconds", "12"]), await build()];
  await slow.asked;
  await runner.terminate();
  const halfway = Date.now() + 6000;
  await until(() => Date.now() > halfway, "half of the drain");
  slow.answer();
  assert.equal(await runner.exited, 0, runner.output());
  assert.equal((await session(id)).status, "queued");
  assert.deepEqual(runner.sandboxes(), []);

  model.steps.push(write("second.py"), ...DONE);
  startRunner();
  const log = JSON.stringify(await Array.fromAsync(host.admin.events(id)));
  assert.match(log, /shutting down/);
  assert.doesNotMatch(log, /Cancelled/);
  const [{ commit }] = (await session(id)).branches;
  const files = await project.git("--git-dir", join(host.scratch, "plain.git"), "ls-tree", "--name-only", commit);
  assert.match(files, /first\.py\nsecond\.py/);
});

test("a second signal ends tests that heed no cancel, and leaves no sandbox", async () => {
  const marker = `sleep 9${process.pid}`;
  const sleepers = () =>
    fs.globSync("/proc/[0-9]*/cmdline").filter((file) => {
      try {
        return fs.readFileSync(file, "utf8").replaceAll("\0", " ").trim() === marker;
      } catch {
        return false;
      }
    });
  const slow = `import subprocess\n\n\ndef test_never_ends():\n    subprocess.run("${marker}".split())\n`;
  const [before, after] = ["agent", "accepted"].map((it) => shop.branch(`slow-${it}`, it, { "tests/test_slow.py": slow }));
  const task = { kind: "learn", correction: { versions: { from: "revisions", before, after } } };
  const runner = startRunner(["--drain-seconds", "600"], { REFLEX_MODEL: "", OPENAI_API_KEY: "" });
  const { id } = await host.admin.post("sessions", { repository: "shop", task });
  await until(() => sleepers().length, "the tests to run", 120);
  assert.notDeepEqual(runner.sandboxes(), []);

  await runner.terminate();
  process.kill(runner.pid, "SIGTERM");
  assert.equal(await runner.exited, 0, runner.output());
  assert.deepEqual([sleepers(), runner.sandboxes()], [[], []]);
  assert.equal((await session(id)).status, "queued");
  await host.admin.post(`sessions/${id}/cancel`);
  const log = await Array.fromAsync(host.admin.events(id));
  assert.ok(!log.some(({ body }) => body.type === "phase_finished" && body.phase === "baseline_kept"));
});

test("a probe passes while the runner hears from its server, and an idle one can exit", async () => {
  const runner = startRunner(["--exit-when-idle", "3"]);
  await until(async () => (await probe(runner.data)) === 0, "the probe to pass");
  assert.equal(await runner.exited, 0, runner.output());
  assert.equal(await probe(runner.data), 1);
});

test("a busy stream ends before a Worker would cut it off", async () => {
  const id = await build();
  const job = await runnerClient(host.client(token)).claim();
  let seen = 0;
  for await (const { seq } of host.admin.events(id)) {
    seen = seq;
    assert.ok(seen < 1000);
    if (seq >= 2) await job.emit(progress("More"));
  }
  await job.finish(FAILED);
  const isStream = ({ path, queries }) => queries && path === `/api/v1/sessions/${id}/events`;
  const { queries } = await until(() => lines(host.process().output()).find(isStream), "its line");
  assert.ok(queries >= 500 && queries < 510, `${queries} queries`);
  const rest = await Array.fromAsync(host.admin.events(id, { query: `?after=${seen}` }));
  assert.deepEqual([rest[0].seq, rest.at(-1).body.status], [seen + 1, "failed"]);
});
