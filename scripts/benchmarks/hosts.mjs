// The same requests on the native host, on workerd and on Spin, taken in turns.

import { setTimeout as sleep } from "node:timers/promises";
import { DONE, newSession, progress, runnerClient } from "../../tests/conformance/fixtures.mjs";
import { startHost } from "../../tests/support/hosts.mjs";
import { median, readOptions } from "./support.mjs";

const CONNECTIONS = 16;

const options = readOptions({ hosts: "native,cloudflare,spin", rounds: 50, sessions: 200 });

const crowd = (act) => Promise.all(Array.from({ length: CONNECTIONS }, act));
const get = ({ url, adminToken }, path) => async () => {
  const response = await fetch(url + path, { headers: { authorization: `Bearer ${adminToken}` } });
  const body = await response.text();
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${body}`);
};

/** Gives the host a history, and the actions to time. */
async function prepare(host) {
  const { admin } = host;
  await admin.post("repositories", { name: "shop", source: "/srv/shop" });
  const runner = runnerClient(host.client((await admin.post("runners", { name: "Played" })).token));
  const start = () => admin.post("sessions", newSession()).then(() => runner.claim());
  for (let n = 0; n < options.sessions; n++) await (await start()).finish(DONE);

  const [busy, watched] = [await start(), await start()];
  const events = admin.events(watched.session_id, { query: "?after=2" });
  const list = get(host, "/api/v1/sessions?limit=50");
  let chores = 0;
  return {
    "The health check": get(host, "/healthz"),
    "A list of 50 sessions": list,
    [`${CONNECTIONS} such lists at once`]: () => crowd(list),
    "Storing an event": () => busy.emit(progress("Working")),
    [`${CONNECTIONS} writes at once`]: () => crowd(() => admin.post("runners", { name: `runner-${chores++}` })),
    "From an event to its reader": () => Promise.all([events.next(), watched.emit(progress("Working"))]),
  };
}

const [kinds, hosts] = [options.hosts.split(","), []];
try {
  const env = { REFLEX_REQUESTS_PER_MINUTE: "100000000", REFLEX_LEASE_SECONDS: "3600" };
  for (const kind of kinds) hosts.push(await startHost(kind, { env }));
  const actions = await Promise.all(hosts.map(prepare));
  console.log(`| Median, ms | ${kinds.join(" | ")} |\n|---|${"--:|".repeat(kinds.length)}`);
  for (const name of Object.keys(actions[0])) {
    const times = kinds.map(() => []);
    for (let round = 0; round < options.rounds; round++) {
      for (const [index, action] of actions.entries()) {
        // Out of step with a host that polls.
        await sleep(Math.random() * 50);
        const started = performance.now();
        await action[name]();
        times[index].push(performance.now() - started);
      }
    }
    console.log(`| ${name} | ${times.map((it) => median(it).toFixed(1)).join(" | ")} |`);
  }
} finally {
  await Promise.all(hosts.map((host) => host.stop()));
}
