// What must hold after a run. Each check yields its breaches, as `[promise, detail]`.

import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readDatabase } from "../../support/database.mjs";
import { stragglerOf } from "./model.mjs";

export const LOST = "something acknowledged was lost";
export const TWICE = "an effect happened twice";
export const LOG = "an event is missing, repeated or out of order";
export const LEFT = "a sandbox left something behind";
export const BROKEN = "a part broke";

const BY_THE_SERVER = ["status_changed", "approval_requested", "decided", "person_said", "routed"];

const lines = (text) => text.split("\n").filter(Boolean);
const repeated = (items) => [...new Set(items.filter((item, index) => items.indexOf(item) !== index))];

function* once(count, what) {
  if (count !== 1) yield [count === 0 ? LOST : TWICE, `${what}: ${count}`];
}

export async function allSessions(admin, query = "") {
  const sessions = [];
  for (let cursor = ""; cursor !== undefined;) {
    const page = await admin.get(`sessions?limit=200${query}${cursor}`);
    sessions.push(...page.sessions);
    cursor = page.next ? `&cursor=${page.next}` : undefined;
  }
  return sessions;
}

/** Gives the breaches, as `{ promise, detail }`. */
export async function audit(world, stories) {
  const sessions = await allSessions(world.host.admin);
  const breaches = [];
  const add = (found, label) => {
    for (const [promise, detail] of found) breaches.push({ promise, detail: `${label}: ${detail}` });
  };
  for (const story of stories) {
    if (story.problem) {
      add([[LOST, story.problem]], story.label);
      continue;
    }
    const log = await Array.fromAsync(world.host.admin.events(story.session));
    add(requests(story, log, sessions), story.label);
    add(events(story, log, world.leases), story.label);
    add(story.teaches ? lessons(story) : pushes(story), story.label);
    add(posts(story), story.label);
  }
  for (const repo of world.repos) add(forge(repo, world.leases), repo.name);
  add(leftovers(world), "the runners");
  add(parts(world, [...sessions, ...(await allSessions(world.host.admin, "&kind=check"))]), "the run");
  return breaches;
}

function* requests(story, log, sessions) {
  yield* once(sessions.filter(({ title }) => title.includes(story.name)).length, "sessions");
  const bodies = log.map(({ body }) => body);
  for (const wish of story.wishes.slice(1)) {
    yield* once(bodies.filter((it) => it.type === "person_said" && it.message.text.includes(wish)).length, wish);
  }
  if (story.approves) yield* once(bodies.filter((it) => it.type === "decided").length, "approvals");
}

function* events(story, log, leases) {
  if (log.some(({ seq }, index) => seq !== index + 1)) yield [LOG, "the log has a gap"];
  const watched = story.watcher.events;
  const at = watched.findIndex((event, index) => !isDeepStrictEqual(event, log[index]));
  if (at >= 0) yield [LOG, `the watcher saw another log: ${JSON.stringify(watched[at])} for ${JSON.stringify(log[at])}`];

  // Each turn holds a beginning of what its runner sent, and at least what was acknowledged.
  const isRunners = (body) => !BY_THE_SERVER.includes(body.type) && body.phase !== "monitor";
  const turns = [];
  for (const { body } of log) {
    if (body.status === "running") turns.push([]);
    else if (isRunners(body)) turns.at(-1).push(body);
  }
  function explain([lease, ...others], turns) {
    if (!lease) return turns.length === 0;
    const [turn, ...later] = turns;
    const least = lease.sent.slice(0, lease.acknowledged).filter(isRunners).length;
    const fits = turn?.length >= least && isDeepStrictEqual(turn, lease.sent.filter(isRunners).slice(0, turn.length));
    // Turns begin alike, so a lease that stored nothing can seem to fit the next one's.
    return (fits && explain(others, later)) || (least === 0 && explain(others, turns));
  }
  const own = [...leases.values()].filter(({ session }) => session === story.session);
  const stored = turns.filter((turn) => turn.length > 0);
  if (!explain(own, stored)) {
    const counts = own.map(({ acknowledged, sent }) => `${acknowledged} of ${sent.length}`);
    yield [LOG, `turns of ${stored.map((it) => it.length)} events are not those that were acknowledged: ${counts}`];
  }
}

function* pushes({ repo, name, wishes, status, pulls }) {
  const branches = lines(repo.git("for-each-ref", "--format=%(refname)", `refs/heads/reflex/${name}*`));
  // A cancel can come before or after the push.
  if (status === "cancelled" && branches.length <= 1 && pulls.length <= branches.length) return;
  yield* once(branches.length, "branches");
  yield* once(pulls.length, "pull requests");
  for (const branch of branches) {
    const changes = repo.git("log", "--format=%x00", "--numstat", `main..${branch}`).split("\0").slice(1);
    if (changes.some((change) => !change.trim())) yield [TWICE, "a commit changes nothing"];
    const moves = lines(readFileSync(join(repo.folder, "logs", branch), "utf8")).length;
    if (moves > changes.length) yield [TWICE, `${moves} pushes for ${changes.length} commits`];
    const files = changes.flatMap(lines).map((line) => line.split("\t"));
    for (const wish of wishes) {
      const grants = files.filter(([, , path]) => path === wish).map(([added, removed]) => added - removed);
      yield* once(grants.reduce((sum, count) => sum + count, 0), `grants of ${wish}`);
    }
  }
}

function* lessons({ repo, session }) {
  const commits = repo.git("rev-list", "--branches=reflex/lessons-*", `--grep=Reflex-Session: ${session}`);
  yield* once(lines(commits).length, "commits of its lesson");
  yield* once(repo.pulls.filter(({ branch }) => branch.startsWith("reflex/lessons-")).length, "lessons' pull requests");
}

function* posts({ channel, status }) {
  for (const name of repeated(channel.posts())) yield [TWICE, `the post ${name}`];
  if (status === "completed" && !channel.showsDone()) yield [LOST, "its thread no longer says that it is done"];
}

function* forge(repo, leases) {
  const comments = repo.comments.map(({ number, body }) => `#${number} ${body.split("\n")[0]}`);
  for (const comment of repeated(comments.filter((it) => it.includes("<!--")))) yield [TWICE, `the comment ${comment}`];
  // Rules read a pull request's text too, so a commit is checked again when that changes.
  const texts = new Map(leases.values().map(({ session, task }) => [session, task.check?.text]));
  const runs = repo.runs.map((it) => `${it.name} ${it.head_sha} ${texts.get(it.external_id)}`);
  for (const run of repeated(runs)) yield [TWICE, `the check ${run}`];
  if (repo.git("rev-list", "--count", "main") !== "1") yield [BROKEN, "the default branch has moved"];
}

/** The runners are still up, and idle. */
function* leftovers({ id, fleet }) {
  const read = (path) => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      // The process has ended, or is another user's.
      return "";
    }
  };
  for (const pid of readdirSync("/proc").filter(Number)) {
    const [command, mounts] = [read(`/proc/${pid}/cmdline`), read(`/proc/${pid}/mountinfo`)];
    const isOurs = (text) => fleet.some(({ temporary }) => text.includes(temporary));
    if (command.includes(stragglerOf(id)) || isOurs(command) || isOurs(mounts)) {
      yield [LEFT, `process ${pid}, or its mounts: ${command.replaceAll("\0", " ").slice(0, 200)}`];
    }
  }
  for (const { temporary } of fleet) {
    const kept = globSync(["*", "reflex-sandbox-*/tasks/*"], { cwd: temporary });
    for (const path of kept.filter((it) => !/^reflex-sandbox-\d+$/.test(it))) {
      if (existsSync(join(temporary, path))) yield [LEFT, join(temporary, path)];
    }
  }
}

function* parts({ host, github, slack, model, fleet }, sessions) {
  for (const fault of [...github.faults, ...slack.faults, ...model.faults]) yield [BROKEN, `a fake says: ${fault}`];
  for (const crash of fleet.flatMap((runner) => runner.crashes)) yield [BROKEN, `a runner ended: ${crash}`];
  for (const { id, kind, status, summary } of sessions) {
    const isOver = ["completed", "cancelled"].includes(status) || /Runners stopped answering/.test(summary);
    if (!isOver) yield [BROKEN, `the ${kind} ${id} is ${status}: ${summary}`];
  }
  const faults = ["integrity_check", "foreign_key_check"].flatMap((it) => readDatabase(host.data, `PRAGMA ${it}`));
  if (faults.length > 1 || faults[0].integrity_check !== "ok") yield [BROKEN, `the database: ${JSON.stringify(faults)}`];
}
