// A full disk gives a clear error, damages nothing, and is forgotten once there is room.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { client } from "../support/client.mjs";
import { environment, REFLEX, startHost } from "../support/hosts.mjs";
import { launch, until } from "../support/process.mjs";
import { CORRECTED, MISTAKE, Project } from "../support/project.mjs";
import { Disk, PAGE } from "./disk.mjs";

const CLEAR = /disk is full.*Free some space/is;

/** The working tree's files and git's hooks. A rule's date and commits differ from run to run. */
function contents(root) {
  const paths = fs.readdirSync(root, { recursive: true }).filter((path) => !/^\.git(?!\/hooks)\b/.test(path));
  const read = (path) => (fs.lstatSync(path).isFile() ? fs.readFileSync(path, "utf8") : "");
  const steady = (text) => text.replaceAll(/\b[0-9a-f]{40}\b|\d{4}-\d\d-\d\dT[\d:.]+Z/g, "…");
  return Object.fromEntries(paths.map((path) => [path, steady(read(join(root, path)))]));
}

/** Runs the command with no room, then with ever more, until it succeeds. Each try has a new copy. */
async function squeeze(t, project, args, { isAtomic = true } = {}) {
  const disk = await Disk.create(t, 4);
  const copy = join(disk.outside, "project");
  const env = { TMPDIR: join(disk.path, "tmp") };
  const run = (program, args) => project.run(...disk.inside(program, args, "project"), { env });
  function reset() {
    for (const name of fs.readdirSync(disk.outside)) fs.rmSync(join(disk.outside, name), { recursive: true });
    fs.mkdirSync(join(disk.outside, "tmp"));
    return project.succeed("cp", ["--archive", project.root, copy]);
  }

  await reset();
  const before = contents(copy);
  assert.equal((await run("reflex", args)).code, 0);
  const after = contents(copy);
  assert.notDeepEqual(after, before);

  for (let pages = 0; ; pages += 1 + (pages >> 3)) {
    await reset();
    disk.fill(pages * PAGE);
    const { code, output } = await run("reflex", args);
    const [now, context] = [contents(copy), `with ${pages} pages: ${output}`];
    if (code === 0) {
      assert.deepEqual(now, after, context);
      return assert.ok(pages > 0, "it never ran out of room");
    }
    assert.equal(code, 2, context);
    assert.match(output, CLEAR, context);
    if (isAtomic) assert.deepEqual(now, before, context);
    for (const path of Object.keys({ ...before, ...now })) {
      assert.ok([before[path], after[path]].includes(now[path]), `${path} is damaged ${context}`);
    }
    disk.free();
    const again = await run("sh", ["-c", 'git fsck --no-dangling && reflex "$@"', "sh", ...args]);
    assert.equal(again.code, 0, `${again.output} after ${context}`);
    assert.deepEqual(contents(copy), after, context);
  }
}

test("`reflex learn` writes all of the memory or none", async (t) => {
  const project = await Project.create(t);
  await project.write("AGENTS.md", "Ours.\n".repeat(1000)).write("refunds.py", MISTAKE).commit("Add refunds");
  await squeeze(t, project.write("refunds.py", CORRECTED), ["learn", "--yes", "--skip-baseline"]);
});

test("`reflex init` leaves each file as it was or as it should be", async (t) => {
  const project = await Project.create(t);
  project.write(".claude/settings.json", '{ "model": "opus" }\n');
  await squeeze(t, project, ["init", "--git-hooks"], { isAtomic: false });
});

test("`reflex check --fix` leaves each file as it was or repaired", async (t) => {
  const project = await Project.create(t);
  const check = { kind: "forbidden_syntax", language: "python", rule: { pattern: "print($$$A)" }, fix: "repr($$$A)" };
  const rule = { version: 1, id: "no-print", statement: "Do not print.", checks: [check] };
  await project.write(".reflex/rules/no-print.yml", JSON.stringify(rule)).commit("Add a rule");
  project.write("small.py", MISTAKE).write("large.py", MISTAKE + "# Ours.\n".repeat(1000));
  await squeeze(t, project, ["check", "--fix"], { isAtomic: false });
});

test("a server refuses what it cannot store, still answers reads, and keeps what it acknowledged", async (t) => {
  const disk = await Disk.create(t, 16);
  const token = randomBytes(32).toString("hex");
  async function start() {
    const args = ["up", "--no-runner", "--listen", "127.0.0.1:0", "--data", "data"];
    // Its log is on the same disk.
    const [program, inside] = disk.inside("sh", ["-c", 'exec "$0" "$@" 2>>log', REFLEX, ...args]);
    const server = launch(program, inside, environment({ REFLEX_ADMIN_TOKEN: token }));
    t.after(() => server.stop("SIGKILL"));
    const [, url] = await server.waitFor(/listening on (http:\S+)\s/);
    return { ...client(url, token), ...server };
  }
  let server = await start();
  await server.post("repositories", { name: "shop", source: "/srv/shop" });

  const acknowledged = new Map();
  async function ask(size) {
    const text = randomBytes(size / 2).toString("hex");
    const task = { kind: "build", request: { text } };
    const { status, body } = await server.request("POST", "sessions", { repository: "shop", task });
    if (status === 201) acknowledged.set(body.id, text);
    else assert.deepEqual([status, body.code, CLEAR.test(body.message)], [507, "disk_full", true]);
    return status === 201;
  }
  async function assertKept() {
    const { sessions } = await server.get("sessions?limit=200");
    assert.deepEqual(new Set(sessions.map(({ id }) => id)), new Set(acknowledged.keys()));
    for (const [id, text] of acknowledged) assert.equal((await server.get(`sessions/${id}`)).task.request.text, text);
  }

  // The larger ones go to the blob store.
  for (const size of [100, 40_000]) {
    disk.fill(100 * PAGE);
    while (await ask(size));
    disk.fill();
    for (let tries = 0; tries < 100; tries++) await ask(size);
    await assertKept();
    await server.get("/healthz");
  }
  disk.free();
  assert.ok(await ask(40_000));

  disk.fill();
  await ask(100);
  await server.stop("SIGKILL");
  disk.free();
  server = await start();
  await assertKept();
  await server.stop();
  const scratch = (await Project.create(t)).scratch;
  for (const name of fs.readdirSync(join(disk.outside, "data")).filter((it) => it.startsWith("reflex.db"))) {
    fs.copyFileSync(join(disk.outside, "data", name), join(scratch, name));
  }
  assert.equal(new DatabaseSync(join(scratch, "reflex.db")).prepare("PRAGMA integrity_check").get().integrity_check, "ok");
});

test("a runner that is out of room takes no job, and one that runs out says so", async (t) => {
  const [disk, project, host] = [await Disk.create(t, 96), await Project.create(t), await startHost("native")];
  t.after(() => host.stop());
  const { admin } = host;
  await admin.post("repositories", { name: "shop", source: project.root });
  const files = [{ path: "refunds.py", before: MISTAKE, after: CORRECTED }];
  const task = { kind: "learn", correction: { versions: { from: "files", files } } };
  const teach = async () => (await admin.post("sessions", { repository: "shop", task })).id;
  const rest = (id) =>
    until(async () => {
      const session = await admin.get(`sessions/${id}`);
      return !["queued", "running"].includes(session.status) && session;
    }, "the session to rest");

  const first = await teach();
  disk.fill(8 << 20);
  const { token } = await admin.post("runners", { name: "cramped" });
  const args = ["runner", "--server", host.url, "--data", "data", "--root", project.root, "--jobs", "1"];
  const runner = launch(...disk.inside(REFLEX, args), environment({ REFLEX_RUNNER_TOKEN: token }));
  t.after(() => runner.stop("SIGKILL"));
  await runner.waitFor(CLEAR);
  assert.equal((await admin.get(`sessions/${first}`)).status, "queued");
  disk.free();
  assert.equal((await rest(first)).status, "waiting");

  await project.git("config", "core.compression", "0");
  await project.git("config", "core.bigFileThreshold", "1m");
  await project.write("large.bin", Buffer.concat(Array(66).fill(randomBytes(1 << 20)))).commit("Grow");
  disk.fill(65 << 20);
  const second = await rest(await teach());
  assert.deepEqual([second.status, CLEAR.test(second.summary)], ["failed", true], second.summary);
  disk.free();
  await admin.post(`sessions/${second.id}/retry`);
  assert.equal((await rest(second.id)).status, "waiting");
});
