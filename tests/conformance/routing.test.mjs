// Which repositories a session has, and finding sessions again.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertRefused,
  build,
  DONE,
  FAILED,
  falseAlarm,
  lesson,
  newSession,
  onEachHost,
  PUBLISHED,
  revise,
  runnerClient,
  spent,
} from "./fixtures.mjs";

const names = (repositories) => repositories.map(({ name }) => name);

onEachHost("routing and search", (world) => {
  const found = async (query, api = world.member) =>
    (await api.get(`sessions?${new URLSearchParams(query)}`)).sessions.map(({ id }) => id);

  test("a Build without a repository is routed among all, and becomes a Build", async () => {
    const about = { name: "api", source: "/srv/api", description: " Payments\r\nand refunds " };
    const api = await world.admin.post("repositories", about);
    const job = await world.started(build("Fix refunds\nplease", { repository: null }));
    assert.deepEqual([job.task.kind, job.task.into, job.title], ["route", "build", "Fix refunds"]);
    assert.deepEqual(names(job.repositories), ["api", "shop"]);
    assert.equal(job.repositories[0].description, "Payments\nand refunds");
    assert.equal((await world.session(job.session_id)).repository_id, null);

    await world.say(job.session_id, "In both");
    const [{ seq: heard }] = (await job.post("heartbeat")).messages;
    await job.post("checkpoint", { state: "routing" });
    const { task } = build("Fix refunds in both");
    const repositories = [job.repositories[1].id, api.id];
    const routed = { status: "routed", task, repositories, title: "Mend refunds" };
    for (const wrong of [{ repositories: [] }, { task: job.task }, { task: build(" ").task }]) {
      const ending = { ...routed, ...wrong };
      await assertRefused(job.attempt("finish", { ending }), 400, "invalid_request");
    }
    await job.post("finish", { ending: routed, heard });

    const next = await world.runner.claim();
    assert.deepEqual(
      [next.task.kind, next.title, names(next.repositories), next.checkpoint, next.messages],
      ["build", "Mend refunds", ["shop", "api"], null, []],
    );
    await assertRefused(next.attempt("finish", { ending: routed }), 400, "invalid_request");
    await next.finish(DONE);
    const session = await world.session(job.session_id);
    assert.deepEqual(
      [session.kind, session.repository_name, names(session.other_repositories)],
      ["build", "shop", ["api"]],
    );
    const event = (await world.log(job.session_id)).find(({ body }) => body.type === "routed");
    assert.deepEqual(event.body.repositories, ["shop", "api"]);
    assert.deepEqual(await found({ repository: "api", text: "mend" }), [job.session_id]);
  });

  test("only a Build has several repositories, and each once", async () => {
    const { name } = await world.addRepository();
    const job = await world.started(build("Do", { others: [name, "SHOP", name] }));
    assert.deepEqual(names(job.repositories), ["shop", name]);
    await job.finish(FAILED);
    const learn = { ...newSession(), other_repositories: [name] };
    await assertRefused(world.member.request("POST", "sessions", learn), 400, "invalid_request");
  });

  test("a search finds every word, in any case, in whatever was said", async () => {
    const job = await world.started(build("Überweisung\nis 100% broken"));
    await world.say(job.session_id, "Also the Ledger");
    await job.post("finish", { ending: { ...DONE, summary: "Pushed reflex/bank" }, heard: 99 });
    await world.member.post("sessions", build("A broken window"));
    for (const text of ["üBERweisung", "broken ledger", "100%", "reflex/bank"]) {
      assert.deepEqual(await found({ text }), [job.session_id], text);
    }
    const narrowed = { text: "broken", repository: "shop" };
    assert.deepEqual(await found({ ...narrowed, status: "completed" }), [job.session_id]);
    assert.equal((await found({ ...narrowed, status: "queued" })).length, 1);
    assert.deepEqual(await found({ text: "window ledger" }), []);
    assert.deepEqual(await found({ text: "b_oken" }), []);
    const first = await world.member.get("sessions?text=broken&limit=1");
    assert.deepEqual(await found({ text: "broken", cursor: first.next }), [job.session_id]);
  });

  test("sessions are filtered by kind, parent, creator, model and time", async () => {
    const ada = await world.addMember();
    const job = await world.started(build("Do"), ada);
    await job.emit(spent({}, { model: "rare" }));
    await job.finish(DONE);
    const task = { kind: "fresh", memory: "reflex/a" };
    const fresh = await world.member.post("sessions", {
      repository: "shop",
      parent: job.session_id,
      task,
    });
    assert.equal(fresh.parent, job.session_id);
    assert.deepEqual(await found({ kind: "fresh" }), [fresh.id]);
    assert.deepEqual(await found({ parent: job.session_id }), [fresh.id]);
    assert.deepEqual(await found({ created_by: ada.id }), [job.session_id]);
    assert.deepEqual(await found({ model: "rare" }), [job.session_id]);
    assert.deepEqual(await found({ from: fresh.created_at }), [fresh.id]);
    assert.equal((await found({ to: fresh.created_at }))[0], job.session_id);

    const orphan = { repository: "shop", parent: "none", task };
    await assertRefused(
      world.member.request("POST", "sessions", orphan),
      404,
      "not_found",
      /parent/,
    );
  });

  test("a session waits for whoever started it or wrote to it", async () => {
    const [starter, writer, bystander] = await Promise.all([1, 2, 3].map(() => world.addMember()));
    const job = await world.started(build("Do"), starter);
    await world.say(job.session_id, "And this", writer);
    const inboxes = () =>
      Promise.all([starter, writer, bystander].map((api) => found({ waits_for_me: true }, api)));
    assert.deepEqual(await inboxes(), [[], [], []]);
    const ending = { status: "waiting", proposal: { kind: "plan", plan: "Do it" } };
    await job.post("finish", { ending, heard: 99 });
    assert.deepEqual(await inboxes(), [[job.session_id], [job.session_id], []]);
  });

  test("reading files is a session that lists and counts leave out", async () => {
    const before = (await world.member.get("metrics")).sessions;
    const job = await world.started({ repository: "shop", task: { kind: "read", revision: "a" } });
    await job.finish(DONE);
    assert.ok(!(await found({})).includes(job.session_id));
    assert.deepEqual(await found({ kind: "read" }), [job.session_id]);
    assert.deepEqual((await world.member.get("metrics")).sessions, before);
  });

  test("rules that wait on one branch move to the branch that revises one of them", async () => {
    const { name: repository } = await world.addRepository();
    await world.published([lesson("a"), lesson("b")], { repository });
    const job = await world.started(revise("a", { action: "edit", level: "warn" }, repository));
    const proposal = { kind: "lessons", lessons: [lesson("a")], files: [] };
    await job.finish({ status: "waiting", proposal }, {});
    await world.member.post(`sessions/${job.session_id}/decision`, { verdict: "approve" });
    const published = { ...PUBLISHED, branch: "reflex/revised" };
    await (await world.runner.claim()).finish({ ...DONE, published }, {});
    const sibling = await world.member.get(`repositories/${repository}/rules/b`);
    assert.equal(sibling.branch, published.branch);
  });

  test("an edit keeps a rule's origin, and a retirement takes effect when it is merged", async () => {
    const { name: repository } = await world.addRepository();
    const origin = await world.published([lesson("a")], { repository });
    const rule = () => world.member.get(`repositories/${repository}/rules/a`);
    const propose = async (body, changes, inForce) => {
      const job = await world.started(body);
      const lessons = [{ ...lesson("a"), rule: { ...lesson("a").rule, ...changes } }];
      await job.finish(
        { status: "waiting", proposal: { kind: "lessons", lessons, files: [] } },
        inForce,
      );
      await world.member.post(`sessions/${job.session_id}/decision`, { verdict: "approve" });
      await (await world.runner.claim()).finish({ ...DONE, published: PUBLISHED }, inForce);
      return job;
    };

    const edit = await propose(
      revise("a", { action: "edit", level: "warn" }, repository),
      { level: "warn" },
      {},
    );
    assert.deepEqual([edit.title, edit.task.memory], ["Edit a", PUBLISHED.branch]);
    assert.partialDeepStrictEqual(await rule(), {
      level: "warn",
      status: "approved",
      session_id: origin,
    });
    const alarm = await propose(falseAlarm("a", {}, repository), {}, { a: "v1" });
    assert.partialDeepStrictEqual(await rule(), {
      false_alarms: 1,
      session_id: alarm.session_id,
      origin: { id: origin },
    });
    assert.deepEqual(await found({ repository, rule: "a", kind: "learn" }), [alarm.session_id]);

    await propose(
      revise("a", { action: "retire", reason: "Noisy" }, repository),
      { retired: "Noisy" },
      { a: "v2" },
    );
    const statuses = [(await rule()).status];
    for (const inForce of [{}, { a: "v2" }]) {
      await (await world.running({ repository })).finish(DONE, inForce);
      statuses.push((await rule()).status);
    }
    assert.deepEqual(statuses, ["retiring", "removed", "merged"]);
  });

  test("a runner shows the models that it reports, and a demo's runner is refused", async () => {
    const { id, token } = await world.addRunner();
    const models = [{ kind: "build", phase: "plan", name: "openai/large" }];
    await runnerClient(world.client(token), { models }).claim();
    assert.deepEqual((await world.member.get("runners")).find((it) => it.id === id).models, models);
    const claim = { wait_seconds: 0, demo: true };
    await assertRefused(
      world.runner.request("POST", "runner/claim", claim),
      403,
      "forbidden",
      /--demo/,
    );
  });
});
