import assert from "node:assert/strict";
import { test } from "node:test";
import { FAILED, files, lesson, onEachHost, outline, PUBLISHED } from "./fixtures.mjs";

onEachHost(
  "memory",
  (world) => {
    const statuses = async (repository) => {
      const { rules } = await world.member.get(`rules?repository=${repository}`);
      return Object.fromEntries(rules.map(({ id, status }) => [id, status]));
    };

    test("the index holds the lessons that were approved, in the approver's words", async () => {
      const { name: repository } = await world.addRepository();
      const decision = {
        verdict: "approve",
        lessons: [{ id: "kept", statement: " Use structlog. " }],
      };
      const session_id = await world.published(
        [lesson("kept"), lesson("dropped")],
        { repository },
        decision,
      );

      assert.deepEqual(await statuses(repository), { kept: "approved" });
      assert.partialDeepStrictEqual(
        await world.member.get(`repositories/${repository}/rules/kept`),
        {
          ...PUBLISHED,
          session_id,
          approved_by: "Zoë",
          eval_cases: 2,
          rule: { statement: "Use structlog." },
          eval: lesson("kept").eval,
        },
      );
    });

    test("nothing is indexed without both an approval and a branch", async () => {
      const { name: repository } = await world.addRepository();
      const unapproved = await world.running({ repository });
      await unapproved.finish({ status: "completed", summary: "Done", published: PUBLISHED });
      const session = await world.waiting(undefined, { repository });
      await world.member.post(`sessions/${session}/decision`, { verdict: "approve" });
      await (await world.runner.claim()).finish(FAILED);
      assert.deepEqual(await statuses(repository), {});
    });

    test("a rule's status follows its own repository's default branch", async () => {
      const [{ name: repository }, { name: other }] = [
        await world.addRepository(),
        await world.addRepository(),
      ];
      await world.published([lesson("a"), lesson("b")], { repository });
      await world.published([lesson("a")], { repository: other });
      for (const [inForce, expected] of [
        [
          { a: "a1", "hand-written": "h1" },
          { a: "merged", b: "approved" },
        ],
        [undefined, { a: "merged", b: "approved" }],
        [{ b: "b1" }, { a: "removed", b: "merged" }],
        [
          { a: "a1", b: "b2" },
          { a: "merged", b: "merged" },
        ],
      ]) {
        await (await world.running({ repository })).finish(FAILED, inForce);
        assert.deepEqual(await statuses(repository), expected);
      }
      assert.deepEqual(await statuses(other), { a: "approved" });
    });

    test("a revision is not merged while the version that it replaces is in force", async () => {
      const { name: repository } = await world.addRepository();
      const session = await world.waiting([lesson("a")], { repository });
      await world.member.post(`sessions/${session}/decision`, { verdict: "approve" });
      const job = await world.runner.claim();
      await job.finish(
        { status: "completed", summary: "Done", published: PUBLISHED },
        { a: "old" },
      );
      assert.deepEqual(await statuses(repository), { a: "approved" });

      for (const [version, expected] of [
        ["old", "approved"],
        ["new", "merged"],
      ]) {
        await (await world.running({ repository })).finish(FAILED, { a: version });
        assert.deepEqual(await statuses(repository), { a: expected });
      }
    });

    test("metrics count what happened", async () => {
      const expected = await world.member.get("metrics");
      const { name: repository } = await world.addRepository();
      await world.published([lesson("a"), lesson("b")], { repository });
      await world.waiting();
      await world.queued();

      expected.repositories += 1;
      expected.rules.approved += 2;
      expected.eval_cases += 4;
      for (const status of ["completed", "waiting", "queued"]) expected.sessions[status] += 1;
      assert.deepEqual(await world.member.get("metrics"), expected);
    });

    test("everything survives a crash, and work goes on", async () => {
      const large = "é".repeat(100_000);
      const done = await world.published([lesson("large", large)], {
        versions: files({ before: large }),
      });
      const waiting = await world.waiting();
      const job = await world.running();
      await job.report(0, "before");
      await job.post("checkpoint", { state: large });
      const queued = await world.queued();
      const paths = [
        "members",
        "repositories",
        "sessions",
        `sessions/${done}`,
        "rules",
        "repositories/shop/rules/large",
      ];
      const everything = async () => {
        const { runners_online, ...counts } = await world.member.get("metrics");
        return [
          counts,
          await world.log(done),
          await Promise.all(paths.map((path) => world.member.get(path))),
        ];
      };
      const before = await everything();

      await world.restart();

      assert.deepEqual(await everything(), before);
      await job.report(1, "after");
      await job.finish({
        status: "waiting",
        proposal: { kind: "lessons", lessons: [lesson("a")], files: [] },
      });
      for (const id of [waiting, job.session_id])
        await world.member.post(`sessions/${id}/decision`, { verdict: "approve" });
      const next = [
        await world.runner.claim(),
        await world.runner.claim(),
        await world.runner.claim(),
      ];
      assert.deepEqual(
        next.map(({ session_id }) => session_id),
        [queued.id, waiting, job.session_id],
      );
      assert.equal(next[2].checkpoint, large);
      await next[2].finish(FAILED);
      assert.deepEqual(outline(await world.log(job.session_id)).slice(2, 4), ["before", "after"]);
    });
  },
  { env: { REFLEX_LEASE_SECONDS: "600" } },
);
