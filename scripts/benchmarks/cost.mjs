// Counts what Cloudflare would bill, on the deployed Worker in workerd, and prices a month of it.

import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build, DONE, progress, runnerClient } from "../../tests/conformance/fixtures.mjs";
import { startAccount } from "../../tests/production/cloudflare/account.mjs";
import { deployTo, secretsOf } from "../../tests/production/cloudflare/support.mjs";
import { client } from "../../tests/support/client.mjs";

if (process.argv.length > 2) {
  console.log("usage: scripts/bench cost\n\nIt takes no arguments, and about three minutes.");
  process.exit();
}

const SESSION_MINUTES = 10;
/** What the Workers Paid plan includes in a month, and US dollars for a million more. */
const PRICES = {
  requests: [10e6, 0.3],
  rowsRead: [25e9, 0.001],
  rowsWritten: [50e6, 1],
  objectRequests: [1e6, 0.15],
  objectGbSeconds: [400e3, 12.5],
  blobWrites: [1e6, 4.5],
};
const OBJECT_GB = 0.128;

const COUNTING = `
  import Worker, { Topic as Real } from "./index.js";
  const counts = { requests: 0, batches: 0, rowsRead: 0, rowsWritten: 0, objectRequests: 0,
    objectGbSeconds: 0, blobWrites: 0, databaseBytes: 0 };
  const watched = new Set();
  function watch(binding, method, count) {
    const prototype = Object.getPrototypeOf(binding), real = prototype[method];
    if (watched.has(prototype)) return;
    watched.add(prototype);
    prototype[method] = async function (...args) {
      const result = await real.apply(this, args);
      count(result);
      return result;
    };
  }
  // An object is billed for as long as any request to it is open.
  const busy = new Map();
  let settledAt = 0;
  function settle() {
    counts.objectGbSeconds += (busy.size * (Date.now() - settledAt) * ${OBJECT_GB}) / 1000;
    settledAt = Date.now();
  }
  export class Topic extends Real {
    async fetch(request) {
      settle();
      counts.objectRequests++;
      const key = (this.key ??= {});
      busy.set(key, (busy.get(key) ?? 0) + 1);
      try { return await super.fetch(request); } finally {
        settle();
        if (busy.get(key) > 1) busy.set(key, busy.get(key) - 1); else busy.delete(key);
      }
    }
  }
  export default class extends Worker {
    async fetch(request) {
      if (request.url.endsWith("/counts")) return settle(), Response.json(counts);
      watch(this.env.BLOBS, "put", () => counts.blobWrites++);
      watch(this.env.DB, "batch", (results) => {
        counts.batches++;
        for (const { meta } of results) {
          counts.rowsRead += meta.rows_read;
          counts.rowsWritten += meta.rows_written;
          counts.databaseBytes = meta.size_after;
        }
      });
      counts.requests++;
      return super.fetch(request);
    }
  }`;

const text = (bytes) => randomBytes(bytes / 2).toString("hex");
const combine = (...terms) =>
  Object.fromEntries(
    Object.keys(terms[0][1]).map((key) => [
      key,
      terms.reduce((sum, [times, it]) => sum + times * it[key], 0),
    ]),
  );

/** One watcher, and for each of `turns` six seconds and 2 KB of events. A checkpoint every ten. */
async function session(admin, runner, turns) {
  const { id } = await admin.post("sessions", build("Add refunds."));
  const watching = Array.fromAsync(admin.events(id));
  const job = await runner.claim();
  const beating = (async () => {
    while ((await job.attempt("heartbeat", { wait_seconds: 20 })).status < 300);
  })();
  for (let turn = 1; turn <= turns; turn++) {
    for (const bytes of [400, 1600]) {
      await job.emit(progress(text(bytes)));
      await sleep(3000);
    }
    if (turn % 10 === 0) await job.post("checkpoint", { state: text(200_000) });
  }
  await job.finish(DONE);
  await Promise.all([watching, beating]);
}

async function measure(url, admin) {
  const runner = runnerClient(client(url, (await admin.post("runners", { name: "one" })).token));
  await admin.post("repositories", { name: "shop", source: "https://git.example.com/shop.git" });
  const counts = async () => (await fetch(`${url}/counts`)).json();
  async function counted(work) {
    const before = await counts();
    await work();
    return combine([1, await counts()], [-1, before]);
  }
  const many = 30;
  const empty = await counted(async () => {
    for (let done = 0; done < many; done++) await session(admin, runner, 0);
  });
  const start = combine([1 / many, empty]);
  const minute = combine([1, await counted(() => session(admin, runner, 10))], [-1, start]);
  const idle = await counted(async () => {
    for (let polls = 0; polls < 3; polls++) await runner.claim(20);
  });
  return { start, minute, idle };
}

function report({ start, minute, idle }) {
  const rounded = (row) =>
    Object.fromEntries(Object.entries(row).map(([key, it]) => [key, Number(it.toPrecision(3))]));
  const show = (rows) =>
    console.table(
      Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, rounded(row)])),
    );
  const whole = combine([1, start], [SESSION_MINUTES, minute]);
  show({
    "start and end": start,
    "a minute of work": minute,
    "a session": whole,
    "a runner's idle minute": idle,
  });

  const month = (daily) => {
    const usage = combine([30 * daily, whole], [30 * 24 * 60, idle]);
    const cost = ([key, [included, price]]) => [
      key,
      (Math.max(0, usage[key] - included) * price) / 1e6,
    ];
    const costs = Object.fromEntries(Object.entries(PRICES).map(cost));
    const total = Object.values(costs).reduce((sum, it) => sum + it, 5);
    return { ...costs, total, daysTo10Gb: 10e9 / (daily * whole.databaseBytes) };
  };
  console.log("US dollars a month, with one runner always waiting:");
  show({ "100 a day": month(100), "10,000 a day": month(10_000) });
}

const home = mkdtempSync(join(tmpdir(), "reflex-cost-"));
const account = await startAccount(home);
try {
  const { code, output } = await deployTo(account, home, []);
  if (code !== 0) throw new Error(output);
  const url = await account.run("reflex", { entry: COUNTING });
  report(await measure(url, client(url, secretsOf(account, "reflex").REFLEX_ADMIN_TOKEN)));
} finally {
  await account.stop();
  rmSync(home, { recursive: true, force: true });
}
