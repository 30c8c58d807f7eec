// What the conformance tests share. They play the runner themselves, over its protocol.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, afterEach, before, describe, test } from "node:test";
import { HOSTS, startHost } from "../support/hosts.mjs";

export function onEachHost(subject, define, options) {
  for (const kind of HOSTS) onHost(kind, subject, define, options);
}

/**
 * The argument of `define` is filled in before the first test: the host, a `member`, two runners,
 * and ways to bring a session to each state.
 */
export function onHost(kind, subject, define, options) {
  describe(`${subject} on ${kind}`, { timeout: 600_000 }, () => {
    const world = {};
    before(async () => {
      Object.assign(world, await startHost(kind, options));
      await populate(world);
    });
    // The queue is shared, so each test leaves it empty.
    afterEach(async () => {
      for (let job; (job = await world.runner.claim());) await job.finish(FAILED);
    });
    after(() => world.stop?.());
    define(world);

    // Some faults, such as a broken signal, are survived and show only here.
    test("the server has logged no fault", () => {
      const [, sinceStart] = world.process().output().split(new RegExp(`(?:on|Serving) ${world.url}`));
      assert.equal(sinceStart.match(/^.*(ERROR|WARN|panicked).*$/gm), null);
    });
  });
}

async function populate(world) {
  world.addRunner = async (name = randomUUID()) => {
    const { runner, token } = await world.admin.post("runners", { name });
    return { ...runnerClient(world.client(token)), id: runner.id, token };
  };
  world.addMember = async (name = randomUUID(), role = "maintainer", grants) => {
    const { member, token } = await world.admin.post("members", { name, role, grants });
    return { ...world.client(token), id: member.id, token };
  };
  world.addRepository = (name = randomUUID()) =>
    world.admin.post("repositories", { name, source: "/srv/shop" });

  world.member = await world.addMember("Zoë");
  world.runner = await world.addRunner();
  world.otherRunner = await world.addRunner();
  await world.addRepository("shop");

  world.queued = (fields) => world.member.post("sessions", newSession(fields));
  world.running = async (fields) => {
    const session = await world.queued(fields);
    const job = await world.runner.claim();
    assert.equal(job.session_id, session.id);
    return job;
  };
  world.waiting = async (lessons = [lesson("no-print")], fields) => {
    const job = await world.running(fields);
    await job.finish({ status: "waiting", proposal: { kind: "lessons", lessons, files: [] } });
    return job.session_id;
  };
  world.published = async (lessons, fields, decision = { verdict: "approve" }) => {
    const session = await world.waiting(lessons, fields);
    await world.member.post(`sessions/${session}/decision`, decision);
    await (
      await world.runner.claim()
    ).finish({ status: "completed", summary: "Done", published: PUBLISHED });
    return session;
  };
  /** Starts a session from a whole body, and leases its job. */
  world.started = async (body = build("Add refunds"), member = world.member) => {
    const session = await member.post("sessions", body);
    const job = await world.runner.claim();
    assert.equal(job.session_id, session.id);
    return job;
  };
  world.say = (session, text, member = world.member) =>
    member.post(`sessions/${session}/messages`, { text });
  world.session = (session) => world.member.get(`sessions/${session}`);
  world.status = async (session) => (await world.member.get(`sessions/${session}`)).status;
  world.log = (session, options) => Array.fromAsync(world.member.events(session, options));
}

export function runnerClient(api, report = {}) {
  async function claim(wait_seconds = 0) {
    const job = await api.post("runner/claim", {
      wait_seconds,
      isolation: "bubblewrap",
      ...report,
    });
    if (!job) return undefined;
    const path = (action) => `runner/jobs/${job.id}/${action}`;
    const post = (action, body) => api.post(path(action), { lease: job.lease, ...body });
    let offset = 0;
    return {
      ...job,
      post,
      /** Resolves to the response, whatever its status. */
      attempt: (action, body, sender = api) =>
        sender.request("POST", path(action), { lease: job.lease, ...body }),
      report: (offset, ...messages) => post("events", { offset, events: messages.map(progress) }),
      finish: (ending, merged_rules) => post("finish", { ending, merged_rules }),
      emit(...events) {
        offset += events.length;
        return post("events", { offset: offset - events.length, events });
      },
    };
  }
  return { ...api, claim };
}

export const FAILED = { status: "failed", summary: "The test is over" };
export const PUBLISHED = { branch: "reflex/no-print", commit: "c".repeat(40) };

export function newSession({ repository = "shop", words, versions } = {}) {
  versions ??= { from: "revisions", before: "agent", after: "accepted" };
  return { repository, task: { kind: "learn", correction: { versions, words } } };
}

export const DONE = { status: "completed", summary: "Done" };
export const PNG = { media_type: "image/png", base64: "iVBORw0KGgoAAAANSUhEUgAA" };

export function build(text, { repository = "shop", others, images } = {}) {
  const task = { kind: "build", request: { text, images } };
  return { repository, other_repositories: others, task };
}

export function revise(rule, change, repository = "shop") {
  return { repository, task: { kind: "revise", rule, change } };
}

export function falseAlarm(rule, alarm, repository = "shop") {
  const task = { kind: "false_alarm", rule, alarm: { path: "a.py", line: 1, ...alarm } };
  return { repository, task };
}

export function spent(usage, { phase = "implement", model = "small" } = {}) {
  const none = {
    turns: 1,
    input_tokens: 0,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    output_tokens: 0,
    estimated: false,
    duration_ms: 0,
    usd: 0,
    unpriced_turns: 0,
  };
  return { type: "spent", phase, model, usage: { ...none, ...usage } };
}

export function prevented(repository, ...breaches) {
  const usual = { rule: "no-print", statement: "Log.", level: "block", path: "a.py", line: 3 };
  breaches = breaches.map((breach) => ({ ...usual, fingerprint: "f", ...breach }));
  return { type: "prevented", repository, breaches };
}

export function delivered(...deliveries) {
  const usual = { kind: "delivery", ...PUBLISHED, base: "b", title: "", description: "" };
  const evidence = deliveries.map((it) => ({ ...usual, draft_reasons: [], concerns: [], ...it }));
  const report = { phase: "prepare", outcome: "passed", summary: "Pushed", duration_ms: 1 };
  return { type: "phase_finished", ...report, evidence };
}

export function files(...changes) {
  return {
    from: "files",
    files: changes.map((change) => ({ path: "a.py", before: "1", after: "2", ...change })),
  };
}

export function progress(message) {
  return { type: "phase_progress", phase: "capture", message };
}

export function lesson(id, code = "print(order)") {
  const checks = [{ kind: "forbidden_text", regex: "print" }];
  const cases = [
    { name: "the mistake", expect: "violation", example: { path: "a.py", code } },
    { name: "the correction", expect: "clean", example: { path: "a.py", code: "log.info(order)" } },
  ];
  return {
    rule: { version: 1, id, statement: "Log; do not print.", level: "block", checks },
    eval: { version: 1, rule: id, cases },
  };
}

/** A log in one word an event. */
export function outline(events) {
  return events.map(({ body }) => body.status ?? body.message ?? body.type);
}

export async function assertRefused(pending, status, code, message = /\w/) {
  const response = await pending;
  assert.deepEqual([response.status, response.body.code], [status, code], response.body.message);
  assert.match(response.body.message, message);
}
