// `reflex up` and `reflex runner` as an operator meets them.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { environment, REFLEX, startHost } from "../support/hosts.mjs";
import { launch, until } from "../support/process.mjs";

describe("the server's commands", { timeout: 300_000 }, () => {
  let host;
  before(async () => (host = await startHost("native", { flags: [] })));
  after(() => host?.stop());

  const folder = (name) => join(host.scratch, name);
  const up = (data, ...flags) => ["up", "--listen", "127.0.0.1:0", "--data", data, ...flags];
  const runner = (server = host.url) => ["runner", "--server", server, "--data", folder("runner")];

  async function assertFails(args, variables, message) {
    const child = launch(REFLEX, args, environment(variables));
    assert.equal(await child.exited, 2, child.output());
    assert.match(child.output(), message);
  }

  test("with no settings, the printed link is the way in", async (t) => {
    const server = launch(REFLEX, up(folder("plain")), environment());
    t.after(() => server.stop("SIGKILL"));
    const [, url, code] = await server.waitFor(/(http:\S+)\/sign-in#(\w+)\s/);
    assert.equal((await host.client().post(`${url}/api/v1/sign-in`, { code })).role, "admin");
    assert.equal(await server.stop("SIGTERM"), 0);
  });

  test("in a folder that others can read, the data is still private", async (t) => {
    mkdirSync(folder("shared"), 0o755);
    const server = launch(REFLEX, up(folder("shared")), environment());
    t.after(() => server.stop("SIGKILL"));
    await server.waitFor(/listening/);
    const names = readdirSync(folder("shared"));
    assert.ok(
      ["reflex.db", "reflex.db-wal", "blobs", "runner"].every((name) => names.includes(name)),
    );
    for (const name of names)
      assert.equal(statSync(join(folder("shared"), name)).mode & 0o077, 0, name);
  });

  test("a damaged database is named, and left as it is", async () => {
    const [database, content] = [
      join(folder("damaged"), "reflex.db"),
      "not a database\n".repeat(100),
    ];
    mkdirSync(folder("damaged"));
    writeFileSync(database, content);
    await assertFails(
      up(folder("damaged")),
      {},
      /cannot open .*reflex\.db: file is not a database/,
    );
    assert.equal(readFileSync(database, "utf8"), content);
  });

  test("the built-in runner is one runner, also after a restart", async () => {
    await host.restart();
    const restarted = Date.now();
    await host.admin.post("repositories", { name: "shop", source: host.scratch });
    const versions = { from: "revisions", before: "a", after: "b" };
    const task = { kind: "learn", correction: { versions } };
    const { id } = await host.admin.post("sessions", { repository: "shop", task });
    const summary = await until(
      async () => (await host.admin.get(`sessions/${id}`)).summary,
      "the job",
    );
    assert.match(summary, /--root/, "a local path needs the operator's leave");

    const runners = await host.admin.get("runners");
    assert.deepEqual(
      runners.map(({ name }) => name),
      ["Built-in runner"],
    );
    assert.ok(runners[0].last_seen_at >= restarted);
  });

  test("a server that cannot start says why and what to do", async () => {
    writeFileSync(folder("file"), "");
    const taken = ["up", "--listen", new URL(host.url).host, "--data", folder("other")];
    await assertFails(taken, {}, /cannot listen on .*--listen/);
    await assertFails(up(host.data), {}, /another Reflex server is using/);
    await assertFails(up(folder("file")), {}, /cannot write to .*--data/);
    await assertFails(up(folder("other"), "--root", folder("missing")), {}, /--root .*missing/);
    await assertFails(
      up(folder("other")),
      { REFLEX_PUBLIC_URL: "reflex.example" },
      /must be like https:/,
    );
  });

  test("a demo takes no key, and a demo and a live server no data of the other's", async (t) => {
    await assertFails(
      up(folder("keyed"), "--demo"),
      { OPENAI_API_KEY: "any" },
      /OPENAI_API_KEY is set/,
    );
    await assertFails(
      [...runner(), "--demo"],
      { REFLEX_RUNNER_TOKEN: "any", REFLEX_MODEL: "a/b" },
      /REFLEX_MODEL is set/,
    );
    for (const [first, second, message] of [
      [["--demo"], [], /is a public demo's/],
      [[], ["--demo"], /is a live server's/],
    ]) {
      const data = folder(`mode-${first.length}`);
      const server = launch(REFLEX, up(data, ...first), environment());
      t.after(() => server.stop("SIGKILL"));
      await server.waitFor(/listening/);
      await server.stop();
      await assertFails(up(data, ...second), {}, message);
    }
  });

  test("scripts/run refuses a port or a folder that it cannot have, before it builds", async () => {
    const run = fileURLToPath(new URL("../../scripts/run", import.meta.url));
    const [demo, busy] = [folder("demo"), new URL(host.url).port];
    for (const [command, message] of [
      [[run, "--port", "65536"], /from 1 to 65535/],
      [[run, "--data", demo, "--port", busy], /in use; choose another with --port/],
      [["flock", join(demo, "native"), run, "--data", demo, "--port", busy], /is running on/],
      [[run, "--data", join(host.data, "reflex.db")], /cannot write to .*--data/],
    ]) {
      const child = launch(command[0], command.slice(1), environment());
      assert.equal(await child.exited, 2, child.output());
      assert.match(child.output(), message);
    }
  });

  test("a runner that cannot start says why and what to do", async () => {
    await assertFails(runner(), {}, /set REFLEX_RUNNER_TOKEN/);
    await assertFails(runner(), { REFLEX_RUNNER_TOKEN: host.adminToken }, /Only a runner's token/);
    const unwritable = ["runner", "--server", host.url, "--data", join(host.data, "reflex.db")];
    await assertFails(unwritable, { REFLEX_RUNNER_TOKEN: "any" }, /cannot write to .*--data/);
    await assertFails(runner(new URL(host.url).host), { REFLEX_RUNNER_TOKEN: "any" }, /https:\/\//);
  });

  test("a runner outlasts its server's restart, and stops when told", async () => {
    const started = await host.startRunner();
    const seen = async () =>
      (await host.admin.get("runners")).find(({ id }) => id === started.id).last_seen_at;
    const before = await seen();
    await host.restart();
    await until(async () => (await seen()) > before, "the runner to ask again");
    assert.equal(await started.stop("SIGTERM"), 0);
  });
});
