// Every GET route of the OpenAPI document, on one team's data and on ten times as much.
//
// Both servers hold 100 days, so the larger is of a busier team, not an older one. Their requests
// take turns. A route that has a parameter which is not known here stops the run.

import { Agent, get } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { buffer } from "node:stream/consumers";
import { lesson, newSession, progress } from "../../tests/conformance/fixtures.mjs";
import { operations } from "../../tests/support/client.mjs";
import { startHost } from "../../tests/support/hosts.mjs";

if (process.argv.includes("--help")) {
  console.log("usage: scripts/bench routes");
  process.exit();
}

const [ROUNDS, DAY_MS] = [30, 86_400_000];
const SIZES = [
  { sessions: 1000, rules: 50 },
  { sessions: 10_000, rules: 500 },
];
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

/** Each session has 100 events, a delivery, a catch and three phases' spending, by one of five people. */
function addHistory(data, { sessions, rules }) {
  const json = (value) => `'${JSON.stringify(value)}'`;
  const count = (to) => `WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${to})`;
  const day = `created_at / ${DAY_MS} * ${DAY_MS}`;
  const database = new DatabaseSync(join(data, "reflex.db"));
  database.exec(`PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE;
    ${count(5)} INSERT INTO principals (id, workspace_id, role, name) SELECT 'p' || n, 'default', 'contributor', 'P' || n FROM counter;
    ${count(sessions)}
    INSERT INTO sessions (id, workspace_id, kind, title, status, task, created_by, created_at, updated_at)
    SELECT 's' || n, 'default', 'learn', 'Gift cards', 'completed', ${json(newSession().task)}, 'p' || (n % 5 + 1),
           ${Date.now()} - (${sessions} - n) * ${(100 * DAY_MS) / sessions}, 0 FROM counter;
    UPDATE sessions SET repository_id = (SELECT id FROM repositories WHERE name = 'shop');
    INSERT INTO session_repositories SELECT repository_id, number, workspace_id, 0 FROM sessions;
    INSERT INTO session_texts SELECT number, workspace_id, 'add gift cards to the checkout', 'done' FROM sessions;
    INSERT INTO jobs (id, workspace_id, session_id, state, created_by, created_at) SELECT id, workspace_id, id, 'done', 'owner', 0 FROM sessions;
    ${count(100)} INSERT INTO events SELECT id, n, workspace_id, 0, ${json(progress("Reading both versions"))} FROM sessions CROSS JOIN counter;
    INSERT INTO spending SELECT NULL, workspace_id, ${day}, sessions.id, value, 'model', created_by, repository_id, 9, 900, 90, 9, 9, 0, 9000, 9000, 0
    FROM sessions CROSS JOIN json_each('["plan", "implement", "review"]');
    INSERT INTO spending_sums
    SELECT workspace_id, iif(value, day, -1), iif(value, repository_id, ''), iif(value, person_id, ''), model, sum(turns), sum(input_tokens), 0, 0, 0, 0, 0, sum(nano_usd), 0
    FROM spending, json_each('[0, 1]') GROUP BY 2, 3, 4, 5;
    INSERT INTO branches SELECT NULL, workspace_id, ${day}, created_at, abs(random() % 900000), id, repository_id, id, id, 0, NULL FROM sessions;
    ${count(rules)}
    INSERT INTO rules (workspace_id, repository_id, id, statement, level, status, eval_cases, session_id, origin_id, branch, commit_id, approved_by, approved_at, lesson)
    SELECT workspace_id, repository_id, 'rule-' || n, 'Log.', 'block', 'merged', 2, id, id, 'b', 'c', 'owner', 0, ${json(lesson("rule"))}
    FROM counter JOIN sessions ON number = n;
    INSERT INTO catches SELECT NULL, workspace_id, ${day}, created_at, repository_id, 'rule-' || (number % ${rules} + 1), id, 'session', created_by, id, 'a.py', 1 FROM sessions;
    INSERT INTO audit SELECT NULL, workspace_id, created_at, created_by, NULL, 'plan.approved', id, '' FROM sessions;
    COMMIT; PRAGMA wal_checkpoint(TRUNCATE)`);
  database.close();
}

async function start(size) {
  const host = await startHost("native", { env: { REFLEX_REQUESTS_PER_MINUTE: "100000000" } });
  for (const name of ["shop", "quiet"]) await host.admin.post("repositories", { name, source: `/srv/${name}` });
  addHistory(host.data, size);
  const guest = await host.admin.post("members", { name: "Guest", grants: { quiet: "viewer" } });
  const skill = { repository: "shop", name: "refunds", description: "How to refund.", body: "Carefully." };
  await host.admin.post("skills", skill);
  const [{ id }] = (await host.admin.get("skills")).skills;
  const rollout = await host.admin.post("rollouts", { repository: "shop", rule: "rule-1" });
  const values = { rollouts: rollout.id, matches: "quiet", sessions: "s500", repositories: "shop", rules: "rule-1", skills: id };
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
