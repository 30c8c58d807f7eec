// `scripts/deploy` and the real wrangler, against a fake of Cloudflare's API.

import assert from "node:assert/strict";
import { appendFileSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { client } from "../../support/client.mjs";
import { ROOT } from "../../support/hosts.mjs";
import { until } from "../../support/process.mjs";
import { ACCOUNT } from "../cloudflare/account.mjs";
import { useAccount } from "../cloudflare/support.mjs";

const world = useAccount();
const MIGRATIONS = readdirSync(join(ROOT, "migrations")).sort();

async function succeeds(...args) {
  const run = await world.deploy(...args);
  assert.equal(run.code, 0, `${run.output}\n${run.calls.join("\n")}`);
  return run;
}

async function isRefused(message, ...args) {
  const { code, output, calls } = await world.deploy(...args);
  assert.equal(code, 2, output);
  assert.match(output, message);
  assert.deepEqual(
    calls.filter((call) => !/^GET |\/query$/.test(call)),
    [],
  );
}

const query = (sql) => world.account.query(world.account.databases[0].uuid, sql);
const secretsFile = () =>
  join(world.home, "reflex/cloudflare", `reflex-${world.account.databases[0].uuid}.env`);

test("a first run that is cut off is completed by the next, with the same secrets", async () => {
  const { account } = world;
  account.refuse = /schedules$/;
  const cut = await world.deploy();
  account.refuse = undefined;
  assert.equal(cut.code, 2, cut.output);
  assert.ok(account.workers.has("reflex"), cut.output);
  const first = world.secrets("reflex");
  assert.deepEqual(Object.keys(first), ["REFLEX_ADMIN_TOKEN", "REFLEX_SECRET_KEY"]);

  const { output } = await succeeds();
  const url = "https://reflex.team.workers.dev";
  assert.deepEqual(world.secrets("reflex"), { ...first, REFLEX_PUBLIC_URL: url });
  assert.deepEqual([account.databases.length, account.buckets], [1, ["reflex-blobs"]]);
  assert.deepEqual(account.workers.get("reflex").schedules, [{ cron: "* * * * *" }]);
  const [{ results }] = await query("SELECT name FROM d1_migrations ORDER BY id");
  assert.deepEqual(
    results.map((row) => row.name),
    MIGRATIONS,
  );
  assert.equal(statSync(secretsFile()).mode & 0o777, 0o600);
  const logs = join(world.home, ".wrangler/logs");
  const logged = readdirSync(logs).map((file) => readFileSync(join(logs, file), "utf8"));
  const said = [cut.output, output, ...logged].join("");
  assert.ok(Object.values(first).every((secret) => !said.includes(secret)));
});

test("what was uploaded serves the API, and --sign-in gives a link", async () => {
  const url = await world.account.run("reflex");
  const admin = client(url, world.secrets("reflex").REFLEX_ADMIN_TOKEN);
  await admin.post("repositories", { name: "shop", source: "https://git.example.com/shop.git" });
  appendFileSync(secretsFile(), `REFLEX_PUBLIC_URL=${url}\r\n`);
  const { output } = await succeeds("--sign-in");
  assert.match(output, /^https:\/\/reflex\.team\.workers\.dev\/\S+#\w+$/m);
});

test("an upgrade from another machine keeps the secrets, the variables and the data", async () => {
  const worker = world.account.workers.get("reflex");
  worker.bindings.push({ type: "plain_text", name: "REFLEX_LEASE_SECONDS", text: "60" });
  const before = world.secrets("reflex");
  renameSync(secretsFile(), `${secretsFile()}.away`);
  await succeeds("--domain", "Reflex.example.com");
  renameSync(`${secretsFile()}.away`, secretsFile());

  const url = "https://reflex.example.com";
  assert.deepEqual(world.secrets("reflex"), { ...before, REFLEX_PUBLIC_URL: url });
  const { bindings, domains } = world.account.workers.get("reflex");
  assert.equal(domains[0].hostname, "reflex.example.com");
  assert.ok(bindings.some((it) => it.name === "REFLEX_LEASE_SECONDS"));
  assert.deepEqual((await query("SELECT name FROM repositories"))[0].results, [{ name: "shop" }]);
});

test("a Worker that was deleted comes back with its old key", async () => {
  const before = world.secrets("reflex");
  world.account.workers.delete("reflex");
  await succeeds();
  assert.equal(world.secrets("reflex").REFLEX_SECRET_KEY, before.REFLEX_SECRET_KEY);
});

test("a migration that fails leaves the old Worker in place", async () => {
  const before = world.account.workers.get("reflex");
  await query(`DELETE FROM d1_migrations WHERE name = '${MIGRATIONS[1]}'`);
  const { code, output } = await world.deploy();
  assert.equal(code, 2, output);
  assert.match(output, /wrangler d1 migrations` failed/);
  assert.equal(world.account.workers.get("reflex"), before);
});

test("nothing changes when the secrets cannot be listed, or the name is another's", async () => {
  const { account } = world;
  account.refuse = /secrets$/;
  await isRefused(/wrangler secret list` failed/);
  account.refuse = undefined;
  await isRefused(/live server, not a demo/, "--demo", "--name", "reflex");

  account.workers.set("blog", { bindings: [] });
  await isRefused(/Worker blog exists and is not Reflex/, "--name", "blog");
  await account.query(account.createDatabase("orders").uuid, "CREATE TABLE orders (id)");
  await isRefused(/database orders exists and is not Reflex's/, "--name", "orders");

  await query("INSERT INTO d1_migrations (name) VALUES ('9999_later.sql')");
  await isRefused(/newer release \(9999_later\.sql\)/);
});

// workerd starts containers only with Docker, so the object is given one that keeps a record.
const RECORDING = `
  import Worker, { Runner as Real } from "./worker.js";
  export { Topic } from "./worker.js";
  export class Runner extends Real {
    starts = [];
    signals = [];
    constructor(ctx, env) {
      super(ctx, env);
      const start = (options) => { this.starts.push(options); container.running = true; };
      const signal = (number) => this.signals.push(number);
      const container = { running: false, images: { runner: "old" }, start, signal, async setInactivityTimeout() {} };
      Object.defineProperty(ctx, "container", { value: container });
    }
    async upgrade() { this.ctx.container.images.runner = "new"; await this.alarm(); }
    async record() { return { starts: this.starts, signals: this.signals, alarm: await this.ctx.storage.getAlarm() }; }
  }
  export default class extends Worker {
    async fetch(request) {
      if (request.url.endsWith("/cron")) await this.scheduled({ cron: "", scheduledTime: 0 });
      else if (request.url.endsWith("/upgrade")) await this.env.RUNNER.getByName("runner").upgrade();
      else if (!request.url.endsWith("/record")) return super.fetch(request);
      return Response.json(await this.env.RUNNER.getByName("runner").record());
    }
  }`;

test("a demo's runner starts once, when a job waits, and holds only its own token", async () => {
  const image = `registry.cloudflare.com/${ACCOUNT}/reflex@sha256:${"1".repeat(64)}`;
  await succeeds("--demo", "--image", image);
  const { REFLEX_DEMO_RUNNER_TOKEN: token, ...others } = world.secrets("reflex-demo");
  assert.deepEqual(Object.keys(others), ["REFLEX_PUBLIC_URL"]);
  assert.equal(world.account.applications[0].scheduling_policy, "durable_object");
  const [{ images }] = world.account.workers.get("reflex-demo").metadata.containers;
  assert.deepEqual(images, { runner: image });
  await isRefused(/has an image of yours/, "--demo");

  const variables = { RUNNER_REFLEX_LOG_LEVEL: "debug" };
  const url = await world.account.run("reflex-demo", { entry: RECORDING, variables });
  const record = async (path) => (await fetch(`${url}/${path}`)).json();
  const visit = await client(url).request("POST", "visit");
  const visitor = client(url, undefined, { cookie: visit.headers.get("set-cookie").split(";")[0] });
  assert.deepEqual((await record("cron")).starts, []);

  const { correction } = (await visitor.get("site")).demo;
  await visitor.post("sessions", { repository: "shop", task: { kind: "learn", correction } });
  await until(async () => (await record("record")).starts.length, "the runner to start");
  const { starts, signals, alarm } = await record("cron");
  assert.deepEqual(starts, [
    {
      image: "old",
      instance: "standard-1",
      entrypoint: ["tini", "--", "reflex", "runner", "--exit-when-idle", "7200", "--demo"],
      env: {
        REFLEX_LOG_LEVEL: "debug",
        REFLEX_SERVER: others.REFLEX_PUBLIC_URL,
        REFLEX_RUNNER_TOKEN: token,
      },
      enableInternet: true,
    },
  ]);
  assert.ok(alarm > 0);
  assert.deepEqual([signals, (await record("upgrade")).signals], [[], [15]]);
});
