// Every GET route of the OpenAPI document, on one team's data and on ten times as much.
//
// Both servers hold 100 days, so the larger is of a busier team, not an older one. Their requests
// take turns. A route that has a parameter which is not known here, or that is refused, stops the
// run. GitHub and Slack are the tests' fakes.

import { Agent, get } from "node:http";
import { buffer } from "node:stream/consumers";
import { SETTINGS } from "../../tests/integrations/fixtures.mjs";
import { FakeGitHub } from "../../tests/integrations/github/server.mjs";
import { connect } from "../../tests/integrations/slack/fixtures.mjs";
import { FakeSlack } from "../../tests/integrations/slack/server.mjs";
import { operations } from "../../tests/support/client.mjs";
import { SIZES, startWithHistory } from "./history.mjs";

if (process.argv.includes("--help")) {
  console.log("usage: scripts/bench routes");
  process.exit();
}

const ROUNDS = 30;
const { REFLEX_SECRET_KEY, REFLEX_PUBLIC_URL } = SETTINGS;
const FILTERED = [
  "sessions?status=waiting",
  "sessions?repository=shop",
  "sessions?waits_for_me=true",
  "sessions?text=gift",
  "sessions?text=unique",
  "sessions?text=absent",
  "catches?repository=quiet",
  "catches?rule=rule-1",
  "rules?repository=shop",
];
const AS_GUEST = ["sessions", "rules", "catches", "deliveries", "spending", "metrics", "metrics/trends"];

async function start(size) {
  const { host, values, guest } = await startWithHistory(size, { REFLEX_SECRET_KEY, REFLEX_PUBLIC_URL });
  const [github, slack] = [await FakeGitHub.start(), await FakeSlack.start()];
  await host.admin.post("repositories", { name: "hosted", source: github.addRepository("hosted").source });
  await host.admin.put("forges/github", github.asApp);
  await connect(slack, host);
  const prototype = { sessions: values.prototype };
  const byEnding = { forge: { repositories: "hosted" }, files: prototype, download: prototype };
  const fill = (path) =>
    path.replaceAll(/([\w-]+)\/\{\w+\}/g, (_, kind) => {
      const value = byEnding[path.split("/").at(-1)]?.[kind] ?? values[kind];
      if (!value) throw new Error(`${path} needs a value in \`values\``);
      return `${kind}/${value}`;
    });
  const agent = new Agent({ keepAlive: true });
  async function read(path, asGuest) {
    const headers = { authorization: `Bearer ${asGuest ? guest.token : host.adminToken}` };
    const response = await new Promise((resolve, reject) => get(host.url + fill(path), { agent, headers }, resolve).on("error", reject));
    const body = await buffer(response);
    if (response.statusCode !== 200) throw new Error(`${path} failed: ${body}\n${host.process().output()}`);
    return body.length;
  }
  return { read, stop: () => (agent.destroy(), github.stop(), slack.stop(), host.stop()) };
}

const cases = [
  ...operations.filter(({ method }) => method === "GET").map(({ path }) => ({ path })),
  ...FILTERED.map((path) => ({ path: `/api/v1/${path}` })),
  ...AS_GUEST.map((path) => ({ path: `/api/v1/${path}`, asGuest: true })),
].map((it) => ({ ...it, times: SIZES.map(() => []), bytes: [] }));

const servers = [];
try {
  for (const size of SIZES) servers.push(await start(size));
  for (let round = 0; round < ROUNDS; round++) {
    for (const it of cases) {
      for (const place of round % 2 ? [0, 1] : [1, 0]) {
        const started = performance.now();
        it.bytes[place] = await servers[place].read(it.path, it.asGuest);
        it.times[place].push(performance.now() - started);
      }
    }
  }
} finally {
  await Promise.all(servers.map((server) => server.stop()));
}

const rows = cases.map(({ path, asGuest, bytes, times }) => {
  const [usual, large] = times.map((list) => list.toSorted((a, b) => a - b)[ROUNDS >> 1]);
  const notes = [asGuest && "as a guest who sees none of it", bytes[1] > 1.5 * bytes[0] && `whose answer is ${(bytes[1] / bytes[0]).toFixed(1)}× as long`].filter(Boolean);
  return { name: [path, ...notes].join(", "), usual, large };
});
for (const { name, usual, large } of rows.toSorted((a, b) => b.large / b.usual - a.large / a.usual)) {
  const times = [usual, large].map((ms) => `${ms.toFixed(2).padStart(7)} ms`).join("");
  console.log(`${(large / usual).toFixed(1).padStart(5)}×${times}  ${name}`);
}
