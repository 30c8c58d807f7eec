// What roles and grants do to lists, streams, routing and decisions.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import {
  assertRefused,
  build,
  delivered,
  DONE,
  lesson,
  newSession,
  onEachHost,
  prevented,
  progress,
  spent,
} from "./fixtures.mjs";

const APPROVE = { verdict: "approve" };
const PLAN = { status: "waiting", proposal: { kind: "plan", plan: "1. Do it" } };

onEachHost("grants", (world) => {
  const ids = {};
  before(async () => {
    ids.shop = (await world.admin.get("repositories"))[0].id;
    ids.vault = (await world.addRepository("vault")).id;
  });
  const guest = (grants) => world.addMember(undefined, "guest", grants);
  const setAccess = ({ id }, role, grants) => world.admin.put(`members/${id}`, { role, grants });
  const limited = async (member, limits) =>
    world.client((await member.post("tokens", { name: "Limited", ...limits })).secret);
  const decide = (member, session, decision = APPROVE) =>
    member.request("POST", `sessions/${session}/decision`, decision);

  test("lists, searches and numbers hold nothing of an ungranted repository", async () => {
    async function worked(text, repository, others) {
      const job = await world.started(build(text, { repository, others }));
      await job.emit(spent({ usd: 1 }), prevented(repository, { fingerprint: text }));
      await job.emit(delivered({ repository }));
      await job.finish(DONE);
      return job.session_id;
    }
    const open = await worked("Open work", "shop");
    await worked("Hidden work", "vault");
    const both = await worked("Hidden work in two", "shop", ["vault"]);
    await world.published([lesson("hidden-rule")], { repository: "vault" });
    await world.member.post("sessions", build("Hidden until routed", { repository: null }));
    await guest({ vault: "maintainer" });

    const reader = await guest({ shop: "viewer" });
    const lists = ["repositories", "members", "sessions", "sessions?text=work", "rules"];
    for (const path of [...lists, "catches", "deliveries", "spending", "metrics/trends"]) {
      const secrets = new RegExp(`hidden|vault|${ids.vault}`, "i");
      assert.match(JSON.stringify(await world.member.get(path)), secrets, path);
      assert.doesNotMatch(JSON.stringify(await reader.get(path)), secrets, path);
    }
    for (const path of ["sessions", "catches", "deliveries", "spending"]) {
      const rows = (await reader.get(path))[path];
      assert.deepEqual(
        rows.map((row) => row.session_id ?? row.id),
        [open],
        path,
      );
      await assertRefused(reader.request("GET", `${path}?repository=vault`), 404, "not_found");
    }
    assert.partialDeepStrictEqual(await reader.get("metrics"), {
      sessions: { completed: 2, running: 0, queued: 0 },
      rules: { approved: 0 },
      eval_cases: 0,
      repositories: 1,
    });
    await assertRefused(reader.request("GET", `sessions/${both}`), 404, "not_found");
    await setAccess(reader, "guest", { shop: "viewer", vault: "viewer" });
    assert.equal((await reader.get("sessions?text=two")).sessions[0].id, both);
  });

  test("work in several repositories takes the role in each", async () => {
    const member = await guest({ shop: "contributor", vault: "viewer" });
    const two = build("Both", { others: ["vault"] });
    await assertRefused(member.request("POST", "sessions", two), 403, "forbidden", /contributor/);
    const { id } = await world.member.post("sessions", two);
    await member.get(`sessions/${id}`);
    await assertRefused(member.request("POST", `sessions/${id}/cancel`), 403, "forbidden");
  });

  test("a hidden session cannot be named as a parent", async () => {
    const { id: parent } = await world.queued({ repository: "vault" });
    const member = await guest({ shop: "contributor" });
    const refused = member.request("POST", "sessions", { ...newSession(), parent });
    await assertRefused(refused, 404, "not_found", /parent/);
  });

  test("routing offers and accepts only where the starter, and their token, may work", async () => {
    const members = [
      await world.addMember(undefined, "viewer", { shop: "contributor" }),
      await guest({ shop: "contributor" }),
      await limited(world.member, { repositories: ["shop"] }),
    ];
    for (const member of members) {
      const job = await world.started(build("Anywhere", { repository: null }), member);
      assert.deepEqual(
        job.repositories.map(({ name }) => name),
        ["shop"],
      );
      assert.equal((await member.get("sessions")).sessions[0].id, job.session_id);
      const to = (id) => ({ status: "routed", task: build("Go").task, repositories: [id], title: "" });
      const astray = job.attempt("finish", { ending: to(ids.vault) });
      await assertRefused(astray, 400, "invalid_request", /may not work/);
      await job.finish(to(ids.shop));
      await (await world.runner.claim()).finish(DONE);
    }
  });

  test("a job carries the lowest role that its starter now has in its repositories", async () => {
    const member = await guest({ shop: "maintainer", vault: "contributor" });
    const roleOf = async (body) => {
      const job = await world.started(body, member);
      await job.finish(DONE);
      return job.role;
    };
    assert.equal(await roleOf(build("One")), "maintainer");
    assert.equal(await roleOf(build("Two", { others: ["vault"] })), "contributor");
    await member.post("sessions", build("Late"));
    await world.admin.delete(`members/${member.id}`);
    const job = await world.runner.claim();
    assert.equal(job.role, "guest");
    await job.finish(DONE);
  });

  test("a session works with no higher role than that of anyone who has written to it", async () => {
    const job = await world.started(build("Mine"), world.admin);
    const heard = async (member, after) => {
      await world.say(job.session_id, "And this", member);
      return job.post("heartbeat", { after });
    };
    const own = await heard(world.admin, 0);
    assert.deepEqual([job.role, own.ceiling], ["admin", undefined]);
    const lower = await heard(await guest({ shop: "contributor" }), own.messages[0].seq);
    const higher = await heard(world.member, lower.messages[0].seq);
    assert.deepEqual([lower.ceiling, higher.ceiling], ["contributor", "contributor"]);
    await job.finish(DONE);
    const next = await world.runner.claim();
    assert.equal(next.role, "contributor");
    await next.finish(DONE);
  });

  test("a contributor decides on their own plan, and not on another's", async () => {
    const [author, peer] = [await guest({ shop: "contributor" }), await guest({ shop: "contributor" })];
    for (const approver of [author, world.member]) {
      const job = await world.started(build("Plan it"), author);
      await job.finish(PLAN);
      await assertRefused(decide(peer, job.session_id), 403, "forbidden", /whoever started/);
      assert.equal((await decide(approver, job.session_id)).status, 200);
      await (await world.runner.claim()).finish(DONE);
    }
  });

  test("a contributor's lessons wait for a maintainer of that repository", async () => {
    const author = await guest({ shop: "contributor", vault: "maintainer" });
    const job = await world.started(newSession(), author);
    const proposal = { kind: "lessons", lessons: [lesson("a")], files: [] };
    await job.finish({ status: "waiting", proposal });
    for (const decision of [APPROVE, { verdict: "reject" }]) {
      await assertRefused(decide(author, job.session_id, decision), 403, "forbidden", /maintainer/);
    }

    const [maintainer, peer] = [await guest({ shop: "maintainer" }), await guest({ shop: "contributor" })];
    const inbox = async (member) => (await member.get("sessions?waits_for_me=true")).sessions.length;
    assert.deepEqual([await inbox(maintainer), await inbox(world.admin), await inbox(peer)], [1, 1, 0]);
    const worker = await limited(maintainer, { scopes: ["work"] });
    await assertRefused(decide(worker, job.session_id), 403, "forbidden", /`approve`/);
    const approver = await limited(maintainer, { scopes: ["approve"] });
    assert.equal((await decide(approver, job.session_id)).status, 200);
  });

  test("an open stream sends nothing once access has ended, and closes", async () => {
    const endings = [
      (member) => setAccess(member, "guest", { vault: "viewer" }),
      (member) => world.admin.delete(`members/${member.id}`),
      (member) => world.admin.post(`members/${member.id}/sign-out`),
    ];
    for (const end of endings) {
      const [member, job] = [await guest({ shop: "viewer" }), await world.running()];
      const heard = [];
      for await (const { body } of member.events(job.session_id)) {
        heard.push(body.status ?? body.message);
        if (body.status !== "running") continue;
        await end(member);
        await job.emit(progress("Too late"));
      }
      assert.deepEqual(heard, ["queued", "running"]);
      await job.finish(DONE);
    }
  });

  test("a token follows its member's present access", async () => {
    const member = await guest({ shop: "maintainer" });
    const token = await limited(member, { scopes: ["work"], repositories: ["SHOP"] });
    const start = async (repository) =>
      (await token.request("POST", "sessions", newSession({ repository }))).status;
    assert.equal(await start("shop"), 201);
    await setAccess(member, "admin");
    assert.deepEqual([await start("shop"), await start("vault")], [201, 404]);
    await setAccess(member, "viewer");
    assert.equal(await start("shop"), 403);
  });

  test("access that would not mean what it says is refused", async () => {
    const member = await guest({ shop: "viewer" });
    for (const [access, message] of [
      [{ role: "maintainer", grants: { vault: "viewer" } }, /cannot lower/],
      [{ role: "guest", grants: { shop: "admin" } }, /A grant is/],
      [{ role: "guest", grants: { shoq: "viewer" } }, /no repository “shoq”/],
      [{ role: "visitor" }, /demo/],
    ]) {
      const refused = world.admin.request("PUT", `members/${member.id}`, access);
      await assertRefused(refused, 400, "invalid_request", message);
    }
    for (const limits of [{ scopes: [] }, { repositories: [] }, { repositories: ["vault"] }]) {
      const refused = member.request("POST", "tokens", { name: "a", ...limits });
      await assertRefused(refused, 400, "invalid_request");
    }
    const demotion = world.admin.request("PUT", "members/owner", { role: "maintainer" });
    await assertRefused(demotion, 409, "conflict", /first admin/);
  });

  test("a role that is left out gives little, and `member` still means maintainer", async () => {
    const roleOf = async (body) => (await world.admin.post("members", body)).member.role;
    assert.equal(await roleOf({ name: "Plain" }), "contributor");
    assert.equal(await roleOf({ name: "Granted", grants: { shop: "viewer" } }), "guest");
    assert.equal(await roleOf({ name: "Scripted", role: "member" }), "maintainer");
  });
});
