// A server that holds one team's 100 days, or those of a team that is ten times as busy.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { lesson, newSession, progress } from "../../tests/conformance/fixtures.mjs";
import { startHost } from "../../tests/support/hosts.mjs";

const DAY_MS = 86_400_000;
export const SIZES = [
  { sessions: 1000, rules: 50 },
  { sessions: 10_000, rules: 500 },
];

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

/** `values` has an id for each kind of thing in a path. The guest sees none of the history. */
export async function startWithHistory(size) {
  const host = await startHost("native", { env: { REFLEX_REQUESTS_PER_MINUTE: "100000000" } });
  for (const name of ["shop", "quiet"]) await host.admin.post("repositories", { name, source: `/srv/${name}` });
  addHistory(host.data, size);
  const guest = await host.admin.post("members", { name: "Guest", grants: { quiet: "viewer" } });
  const skill = { repository: "shop", name: "refunds", description: "How to refund.", body: "Carefully." };
  await host.admin.post("skills", skill);
  const [{ id }] = (await host.admin.get("skills")).skills;
  const rollout = await host.admin.post("rollouts", { repository: "shop", rule: "rule-1" });
  const values = { rollouts: rollout.id, matches: "quiet", sessions: "s500", repositories: "shop", rules: "rule-1", skills: id };
  return { host, values, guest };
}
