// A server that holds one team's 100 days, or those of a team that is ten times as large.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { lesson, newSession, progress } from "../../tests/conformance/fixtures.mjs";
import { startHost } from "../../tests/support/hosts.mjs";
import { until } from "../../tests/support/process.mjs";

const DAY_MS = 86_400_000;
/** `few` is how many there are of what people set up: members, repositories, schedules and so on. */
export const SIZES = [
  { sessions: 1000, rules: 50, few: 5 },
  { sessions: 10_000, rules: 500, few: 50 },
];

const json = (value) => `'${JSON.stringify(value)}'`;
const count = (to) => `WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${to})`;
const SHOP = "(SELECT id FROM repositories WHERE name = 'shop')";

/** Words from a vocabulary of 20,000, in which the nth is n times as rare as the first. */
function words(length) {
  const word = () => (Math.floor(20_000 ** Math.random()) * 2_654_435_761).toString(36).slice(-7);
  return Array.from({ length }, word).join(" ");
}

/** Each has 100 events, 80 words, a delivery, a catch and three phases' spending, by one of five people. */
function sessionsOf({ sessions, rules }) {
  const day = `created_at / ${DAY_MS} * ${DAY_MS}`;
  return `
    ${count(sessions)}
    INSERT INTO sessions (id, workspace_id, kind, title, status, task, created_by, created_at, updated_at)
    SELECT 's' || n, 'default', 'learn', 'Gift cards', 'completed', ${json(newSession().task)}, 'p' || (n % 5 + 1),
           ${Date.now()} - (${sessions} - n) * ${(100 * DAY_MS) / sessions}, 0 FROM counter;
    UPDATE sessions SET repository_id = ${SHOP};
    INSERT INTO session_repositories SELECT repository_id, number, workspace_id, 0 FROM sessions;
    INSERT INTO session_texts SELECT number, workspace_id, 'gift cards ' || words(60), iif(id = 's1', 'unique', words(18)) FROM sessions;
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
    INSERT INTO audit SELECT NULL, workspace_id, created_at, created_by, NULL, 'plan.approved', id, '' FROM sessions;`;
}

/** Each tenth session also has a report, saved work, a share link, and a round of review with a finding. */
function outcomes() {
  const tenth = "FROM sessions WHERE number % 10 = 0";
  const report = { headline: "Refunds time out", facts: [], sections: [{ title: "Cause", markdown: words(300) }], citations: [], gaps: [] };
  const work = [{ repository: "shop", branch: "reflex/a", pushed: true, commit: "c", patch: btoa(words(300)) }];
  const prototype = { files: { paths: ["App.jsx"], unlisted: 0, texts: { "App.jsx": words(1000) } }, archive: btoa(words(1000)) };
  const finding = { severity: "major", path: "a.py", problem: "It rounds up." };
  return `
    UPDATE sessions SET report = ${json(report)}, checkpoint = ${json({ work })} WHERE number % 10 = 0;
    UPDATE sessions SET kind = 'prototype', task = ${json({ kind: "prototype", request: { text: "A cart" } })}, checkpoint = ${json(prototype)} WHERE id = 's501';
    INSERT INTO share_links SELECT id, workspace_id, id, 'owner', created_at, ${Date.now() + DAY_MS} ${tenth};
    INSERT INTO review_rounds (workspace_id, session_id, repository_id, subject) SELECT workspace_id, id, repository_id, 'branch-' || (number / 30) ${tenth};
    INSERT INTO findings (workspace_id, repository_id, subject, id, session_id, commit_id, finding)
    SELECT workspace_id, repository_id, subject, session_id, session_id, 'c', ${json(finding)} FROM review_rounds;`;
}

/** As many skills as rules, 50 to a repository at most, and a rollout of each rule to five repositories. */
function memory({ rules }) {
  const standing = { commit: "c", holds: "warn", lacks: null, matches: 1, unread: 0 };
  const matches = [{ path: "a.py", start_line: 1, end_line: 1, code: "print(order)" }];
  return `
    ${count(rules)}
    INSERT INTO skills (id, workspace_id, repository_id, name, description, digest, created_at)
    SELECT 'skill-' || n, 'default', iif(n <= 50, ${SHOP}, 'r' || (n / 50 + 1)), 'refunds-' || n, 'How to refund.', 'd', 0 FROM counter;
    INSERT INTO skill_versions (skill_id, version, workspace_id, digest, state, by_agent, proposed_by, proposed_at, description, body)
    SELECT id, 1, workspace_id, digest, 'approved', 0, 'owner', 0, description, words(300) FROM skills;
    INSERT INTO skill_files SELECT repository_id, name, workspace_id, digest, 0 FROM skills;
    INSERT INTO skill_trials (workspace_id, session_id, repository_id, name, digest, design, given, was_read, at, succeeded, tokens, turns, duration_ms, nano_usd)
    SELECT workspace_id, id, repository_id, 'refunds-' || (number % 50 + 1), 'd', 'hold_out', random() % 5 != 0, 1, created_at,
           random() % 4 != 0, 200000 + random() % 100000, 30 + random() % 20, 300000, 1000000000 FROM sessions;
    INSERT INTO rollouts (id, workspace_id, source_id, rule, everywhere, stage, proposed_by, proposed_at, authors, read_by, lesson, statement, commit_id, promoted_at)
    SELECT 'rollout-' || number, workspace_id, repository_id, id, 0, 'warn', 'p1', 0, '["p1"]', session_id, lesson, statement, 'c', 0 FROM rules;
    INSERT INTO rollout_approvals SELECT id, 'warn', 'owner', workspace_id, 0 FROM rollouts;
    ${count(5)}
    INSERT INTO rollout_targets (workspace_id, rollout_id, repository_id, due, standing, matches, looked_at, is_counting, counts_from)
    SELECT workspace_id, id, 'r' || n, 0, ${json(standing)}, ${json(matches)}, 0, 1, 0 FROM rollouts, counter;`;
}

function settings({ few }) {
  const each = (table, values) => `${count(few)} INSERT INTO ${table} SELECT ${values} FROM counter;`;
  const schedule = { name: "Weekly", cron: "0 9 * * MON", time_zone: "UTC", repository: "r1", task: { kind: "survey" }, paused: true };
  const hook = { name: "Alerts", kind: "triage", template: "Look", member_id: "owner", approve_plan: "always", per_hour: 10 };
  return [
    each("principals (id, workspace_id, role, name)", "'p' || n, 'default', 'contributor', 'P' || n"),
    each("principals (id, workspace_id, role, name, last_seen_at)", "'runner-' || n, 'default', 'runner', 'Runner ' || n, 0"),
    each("repositories (id, workspace_id, name, source, created_at)", "'r' || n, 'default', 'service-' || n, '/srv/' || n, 0"),
    each("credentials (hash, workspace_id, principal_id, kind)", "hex(randomblob(32)), 'default', 'owner', 'token'"),
    each("accounts", "'a' || n, 'default', 'slack/T1', n, 'P' || n, 'p' || n, 0"),
    each("invitations", `'i' || n, 'default', n, 'New ' || n, 'viewer', '{}', 'owner', ${Date.now() + DAY_MS}`),
    each("schedules", `'schedule-' || n, 'default', 'r1', 'owner', ${json(schedule)}, NULL, NULL`),
    `${count(20)} INSERT INTO schedule_runs SELECT id, n, workspace_id, NULL, 'Skipped' FROM schedules, counter;`,
    each("hooks", `'hook-' || n, 'default', ${json(hook)}, 0, NULL`),
    each("outbox (workspace_id, key, effect, error, finished_at)", `'default', 'status/' || n, '{}', 'Refused', ${Date.now()}`),
  ].join("\n");
}

async function addHistory(host, size) {
  const runner = host.client((await host.admin.post("runners", { name: "Housekeeper" })).token);
  const database = new DatabaseSync(join(host.data, "reflex.db"));
  database.function("words", words);
  database.exec(`PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE;
    ${settings(size)} ${sessionsOf(size)} ${outcomes()} ${memory(size)} COMMIT`);
  // A runner's request gives the server a tick, which indexes one block of sessions for search.
  async function isIndexed() {
    database.exec("UPDATE last_tick SET at = 0");
    await runner.post("runner/claim", { wait_seconds: 0 });
    return !database.prepare("SELECT 1 FROM search_blocks WHERE is_full AND indexed_version != version").get();
  }
  await until(isIndexed, "the search's index", 600);
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
}

/** `values` has an id for each kind of thing in a path. The guest sees none of the history. */
export async function startWithHistory(size, env) {
  const host = await startHost("native", { env: { REFLEX_REQUESTS_PER_MINUTE: "100000000", ...env } });
  try {
    for (const name of ["shop", "quiet"]) await host.admin.post("repositories", { name, source: `/srv/${name}` });
    await addHistory(host, size);
    const guest = await host.admin.post("members", { name: "Guest", grants: { quiet: "viewer" } });
    const values = { sessions: "s500", prototype: "s501", repositories: "shop", rules: "rule-1", skills: "skill-1", rollouts: "rollout-1", matches: "r1" };
    return { host, values, guest };
  } catch (error) {
    await host.stop();
    throw error;
  }
}
