// Every GET route of the OpenAPI document, on one team's data and on ten times as much.
//
// Both servers hold 100 days, so the larger is of a busier team, not an older one. Their requests
// take turns. A route that has a parameter which is not known here stops the run.

import { Agent, get } from "node:http";
import { buffer } from "node:stream/consumers";
import { operations } from "../../tests/support/client.mjs";
import { SIZES, startWithHistory } from "./history.mjs";

if (process.argv.includes("--help")) {
  console.log("usage: scripts/bench routes");
  process.exit();
}

const ROUNDS = 30;
const FILTERED = [
  "sessions?status=waiting",
  "sessions?repository=shop",
  "sessions?waits_for_me=true",
  "sessions?text=gift",
  "sessions?text=absent",
  "catches?repository=quiet",
  "catches?rule=rule-1",
  "rules?repository=shop",
];
const AS_GUEST = ["sessions", "rules", "catches", "deliveries", "spending", "metrics", "metrics/trends"];

async function start(size) {
  const { host, values, guest } = await startWithHistory(size);
  const fill = (path) =>
    path.replaceAll(/([\w-]+)\/\{\w+\}/g, (_, kind) => {
      if (!values[kind]) throw new Error(`${path} needs a value in \`values\``);
      return `${kind}/${values[kind]}`;
    });
  const agent = new Agent({ keepAlive: true });
  async function read(path, asGuest) {
    const headers = { authorization: `Bearer ${asGuest ? guest.token : host.adminToken}` };
    const response = await new Promise((resolve, reject) => get(host.url + fill(path), { agent, headers }, resolve).on("error", reject));
    await buffer(response);
    if (response.statusCode === 500) throw new Error(`${path} failed:\n${host.process().output()}`);
    return response.statusCode;
  }
  return { read, stop: () => (agent.destroy(), host.stop()) };
}

const cases = [
  ...operations.filter(({ method }) => method === "GET").map(({ path }) => ({ path })),
  ...FILTERED.map((path) => ({ path: `/api/v1/${path}` })),
  ...AS_GUEST.map((path) => ({ path: `/api/v1/${path}`, asGuest: true })),
].map((it) => ({ ...it, times: SIZES.map(() => []) }));

const servers = [];
try {
  for (const size of SIZES) servers.push(await start(size));
  for (let round = 0; round < ROUNDS; round++) {
    for (const it of cases) {
      for (const place of round % 2 ? [0, 1] : [1, 0]) {
        const started = performance.now();
        it.status = await servers[place].read(it.path, it.asGuest);
        it.times[place].push(performance.now() - started);
      }
    }
  }
} finally {
  await Promise.all(servers.map((server) => server.stop()));
}

const rows = cases.map(({ path, asGuest, status, times }) => {
  const [usual, large] = times.map((list) => list.toSorted((a, b) => a - b)[ROUNDS >> 1]);
  const notes = [asGuest && "as a guest who sees none of it", status !== 200 && `answers ${status}`].filter(Boolean);
  return { name: [path, ...notes].join(", "), usual, large };
});
for (const { name, usual, large } of rows.toSorted((a, b) => b.large / b.usual - a.large / a.usual)) {
  const times = [usual, large].map((ms) => `${ms.toFixed(2).padStart(7)} ms`).join("");
  console.log(`${(large / usual).toFixed(1).padStart(5)}×${times}  ${name}`);
}
