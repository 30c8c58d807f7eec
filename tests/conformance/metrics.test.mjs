// What is spent, delivered and prevented, and the budgets on it.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertRefused,
  build,
  delivered,
  DONE,
  lesson,
  newSession,
  onEachHost,
  prevented,
  revise,
  spent,
} from "./fixtures.mjs";

const DAY = 86_400_000;

onEachHost("metrics", (world) => {
  const trends = (repository) => world.member.get(`metrics/trends?repository=${repository}`);
  const list = async (path, repository, more = "") =>
    (await world.member.get(`${path}?repository=${repository}${more}`))[path];

  test("spending is counted once, however often its events are sent", async () => {
    const { name: repository } = await world.addRepository();
    const job = await world.started(build("Do", { repository }));
    const events = [
      spent({ input_tokens: 3e9, usd: 0.1 }, { phase: "plan", model: "large" }),
      spent({ output_tokens: 20, usd: 0.2, duration_ms: 7 }),
      spent({ cache_read_tokens: 5, cache_write_tokens: 6, estimated: true, unpriced_turns: 1 }),
    ];
    const budgets = await world.member.get("budgets");
    const plenty = { tokens: 1e12, usd: 1000 };
    await world.admin.put("budgets", { person: plenty, repository: plenty });
    assert.ok(budgets.person.tokens < plenty.tokens && budgets.repository.usd < plenty.usd);
    const send = (offset, events) => job.post("events", { offset, events });
    await Promise.all([send(0, events.slice(0, 2)), send(0, events.slice(0, 2))]);
    await send(1, events.slice(1));
    await job.finish(DONE);

    const usage = {
      turns: 3,
      input_tokens: 3e9,
      cache_read_tokens: 5,
      cache_write_tokens: 6,
      output_tokens: 20,
      estimated: true,
      duration_ms: 7,
      usd: 0.3,
      unpriced_turns: 1,
    };
    const session = await world.session(job.session_id);
    assert.deepEqual(session.usage, usage);
    assert.deepEqual(
      session.spending.map(({ phase, model, usage }) => [phase, model, usage.turns]),
      [
        ["plan", "large", 1],
        ["implement", "small", 2],
      ],
    );
    const { cost } = await trends(repository);
    assert.deepEqual([cost.total, cost.by_day.length], [usage, 1]);
    assert.deepEqual(cost.by_person, [{ id: world.member.id, name: "Zoë", usage }]);
    assert.deepEqual(cost.by_repository, [{ id: session.repository_id, name: repository, usage }]);
    assert.deepEqual(
      cost.by_model.map(({ name }) => name),
      ["small", "large"],
    );
    const rows = await list("spending", repository, `&model=large&person=${world.member.id}`);
    assert.deepEqual(
      rows.map((row) => [row.session_title, row.usage]),
      [["Do", events[0].usage]],
    );
  });

  test("a follow-up is its writer's cost, and an approval is not its giver's", async () => {
    const { name: repository } = await world.addRepository();
    const [approver, writer] = [await world.addMember("Approver"), await world.addMember("Writer")];
    const { session_id, finish } = await world.started(build("Do", { repository }));
    await finish({ status: "waiting", proposal: { kind: "plan", plan: "Do it" } });
    const spend = async (usd) => {
      const job = await world.runner.claim();
      await job.emit(spent({ usd }));
      await job.finish(DONE);
    };
    await approver.post(`sessions/${session_id}/decision`, { verdict: "approve" });
    await spend(2);
    await world.say(session_id, "More", writer);
    await spend(1);
    const { by_person } = (await trends(repository)).cost;
    assert.deepEqual(
      by_person.map(({ name, usage }) => [name, usage.usd]),
      [
        ["Zoë", 2],
        ["Writer", 1],
      ],
    );
  });

  test("past a daily budget, new work is refused and the rest goes on", async (t) => {
    const before = await world.member.get("budgets");
    t.after(() => world.admin.put("budgets", before));
    await world.admin.put("budgets", {
      person: { tokens: 1e6, usd: 5 },
      repository: { tokens: 100, usd: 50 },
    });
    const [spender, other] = [await world.addMember(), await world.addMember()];
    const [full, free] = [await world.addRepository("full"), await world.addRepository()];
    const job = await world.started(build("Do", { repository: full.id }), spender);
    await job.emit(spent({ usd: 5, output_tokens: 100 }));
    await job.finish(DONE);

    const refused = (api, path, body, message) =>
      assertRefused(api.request("POST", path, body), 429, "over_budget", message);
    await refused(
      spender,
      "sessions",
      newSession({ repository: free.id }),
      /You have used \$5\.00/,
    );
    await refused(spender, `sessions/${job.session_id}/messages`, { text: "More" }, /admin/);
    await refused(
      other,
      "sessions",
      build("Do", { repository: free.id, others: ["full"] }),
      /“full” have used 100 tokens/,
    );
    await other.post("sessions", build("Do", { repository: free.id }));
    await spender.post("sessions", revise("a", { action: "retire", reason: "Noisy" }, "full"));
  });

  test("a delivery shows on its session, and keeps the time of its first push", async () => {
    const [{ name: one }, { name: two }] = [
      await world.addRepository(),
      await world.addRepository(),
    ];
    const job = await world.started(build("Do", { repository: one, others: [two] }));
    await job.emit(delivered({ repository: one }, { repository: two, draft_reasons: ["ruff"] }));
    assert.equal((await world.session(job.session_id)).draft, true);
    const [first] = await list("deliveries", two);

    await job.emit(delivered({ repository: two, commit: "d".repeat(40) }));
    await job.finish(DONE);
    const { draft, branches } = await world.session(job.session_id);
    assert.deepEqual(
      [draft, branches.map((it) => it.repository_name).sort()],
      [false, [one, two].sort()],
    );
    assert.deepEqual(await list("deliveries", two), [
      { ...first, commit: "d".repeat(40), draft: false },
    ]);
    const { duration_ms, at } = first;
    assert.deepEqual((await trends(two)).deliveries, {
      total: 1,
      drafts: 0,
      median_ms: duration_ms,
      p90_ms: duration_ms,
      by_day: [{ day: at - (at % DAY), count: 1, median_ms: duration_ms }],
    });
  });

  test("a mistake counts once, in whichever session it is prevented again", async () => {
    const { name: repository } = await world.addRepository();
    const learned = await world.published([lesson("no-print")], { repository });
    for (const line of [3, 9]) {
      const job = await world.started(build("Do", { repository }));
      await job.emit(prevented(repository, { line }, { path: "b.py" }, { rule: "other" }));
      await job.finish(DONE);
    }
    const { prevented: counts, deliveries } = await trends(repository);
    assert.deepEqual([counts.total, counts.by_repository[0].count, deliveries.total], [3, 3, 0]);
    assert.deepEqual(
      counts.by_rule.map(({ rule, statement, count }) => [rule, statement, count]),
      [
        ["no-print", "Log; do not print.", 2],
        ["other", null, 1],
      ],
    );
    const catches = await list("catches", repository, "&rule=no-print");
    assert.deepEqual(
      catches.map(({ path, line }) => `${path}:${line}`),
      ["b.py:3", "a.py:3"],
    );
    const first = await world.member.get(`catches?repository=${repository}&limit=2`);
    const rest = await list("catches", repository, `&cursor=${first.next}`);
    assert.deepEqual([...first.catches, ...rest], await list("catches", repository));
    const rule = await world.member.get(`repositories/${repository}/rules/no-print`);
    assert.deepEqual([rule.catches, rule.origin.id], [2, learned]);
    assert.deepEqual(await list("catches", repository, `&to=${Date.now() - 2 * DAY}`), []);
  });

  test("a laptop's catches count once, and CI's when their rule is clean on that change", async () => {
    const { name: repository } = await world.addRepository();
    const report = (fields) => world.member.post("catches", { repository, ...fields });
    const sources = async () =>
      (await list("catches", repository)).map((it) => `${it.source} ${it.rule}`);
    const fixed = [{ rule: "a", fingerprint: "1" }];
    await report({ source: "laptop", fixed });
    await report({ source: "laptop", fixed });

    const ci = (change, open, clean) =>
      report({
        source: "ci",
        change,
        clean,
        open: open.map((rule) => ({ rule, fingerprint: "2" })),
      });
    await ci("pull/7", ["b", "suppressed"], []);
    await ci("pull/8", [], ["b"]);
    assert.deepEqual(await sources(), ["laptop a"]);
    await ci("pull/7", [], ["b"]);
    await ci("pull/7", [], ["b", "suppressed"]);
    assert.deepEqual(await sources(), ["ci b", "laptop a"]);
  });

  test("a range is of 1 to 366 whole days", async () => {
    const { from, to } = await world.member.get("metrics/trends");
    assert.deepEqual([to % DAY, to - from], [0, 29 * DAY]);
    await world.member.get(`metrics/trends?from=${to - 365 * DAY}&to=${to + 5}`);
    for (const query of [
      `from=${to - 366 * DAY}&to=${to}`,
      `from=${to + DAY}&to=${to}`,
      `from=${2n ** 62n}`,
    ]) {
      await assertRefused(
        world.member.request("GET", `metrics/trends?${query}`),
        400,
        "invalid_request",
      );
    }
  });
});
