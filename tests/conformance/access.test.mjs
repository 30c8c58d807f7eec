import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { assertRefused, newSession, onEachHost } from "./fixtures.mjs";

onEachHost("access", (world) => {
  const signIn = (link) =>
    world.client().request("POST", "sign-in", { code: new URL(link).hash.slice(1) });
  const cookieOf = (response) => response.headers.get("set-cookie").split(";")[0];
  const me = (headers) => world.client().request("GET", "me", undefined, headers);

  test("a member's own tokens are listed, work, and end when revoked", async () => {
    const member = await world.addMember();
    const { token, secret } = await member.post("tokens", { name: " Laptop ", days: 2 });
    assert.deepEqual([token.name, token.expires_at - token.created_at], ["Laptop", 2 * 86_400_000]);
    assert.equal((await world.client(secret).get("me")).id, member.id);
    const outliving = world.client(secret).request("POST", "tokens", { name: "For ever" });
    await assertRefused(outliving, 403, "forbidden");
    const listed = await member.get("tokens");
    assert.deepEqual([listed[0], listed.length], [token, 2]);

    await assertRefused(world.admin.request("DELETE", `tokens/${token.id}`), 404, "not_found");
    await member.delete(`tokens/${token.id}`);
    await assertRefused(world.client(secret).request("GET", "me"), 401, "unauthenticated");
    await assertRefused(
      member.request("POST", "tokens", { name: "a", days: 0 }),
      400,
      "invalid_request",
    );
  });

  test("a live server says so, and has no visitors", async () => {
    assert.equal((await world.client().get("site")).demo, null);
    await assertRefused(world.client().request("POST", "visit"), 404, "not_found", /sign-in/);
  });

  test("a sign-in link works once, even when opened twice at the same moment", async () => {
    const link = await world.signInLink(world.member.id);
    assert.ok(link.startsWith(`${world.url}/sign-in#`), link);
    const [first, second] = (await Promise.all([signIn(link), signIn(link)])).sort(
      (a, b) => a.status - b.status,
    );
    await assertRefused(second, 401, "unauthenticated", /used or has expired/);
    assert.match(first.headers.get("set-cookie"), /; HttpOnly; SameSite=Strict/);
    assert.equal((await me({ cookie: cookieOf(first) })).body.name, "Zoë");
  });

  test("a new link ends the one before it", async () => {
    const [old, fresh] = [await world.signInLink(), await world.signInLink()];
    assert.equal((await signIn(old)).status, 401);
    assert.equal((await signIn(fresh)).body.role, "admin");
  });

  test("a secret works only as what it was issued as", async () => {
    const link = await world.signInLink();
    assert.equal(
      (await world.client(new URL(link).hash.slice(1)).request("GET", "me")).status,
      401,
    );
    assert.equal((await signIn(`${world.url}#${world.member.token}`)).status, 401);
    const cookie = cookieOf(await signIn(link)).split("=")[1];
    assert.equal((await world.client(cookie).request("GET", "me")).status, 401);
  });

  test("the cookie is found among other applications' cookies", async () => {
    const cookie = cookieOf(await signIn(await world.signInLink()));
    // Spin itself refuses a header that is not UTF-8.
    for (const encoding of world.kind === "spin" ? ["utf8"] : ["utf8", "latin1"]) {
      const other = Buffer.from("city=Zürich", encoding).toString("latin1");
      assert.equal((await me({ cookie: `${other}; ${cookie}; empty` })).status, 200, encoding);
    }
  });

  test("signing out ends the cookie on the server", async () => {
    const cookie = cookieOf(await signIn(await world.signInLink()));
    assert.equal(
      (await world.client().request("POST", "sign-out", undefined, { cookie })).status,
      204,
    );
    await assertRefused(me({ cookie }), 401, "unauthenticated", /signed out/);
  });

  test("a removed member loses every way in, and keeps their name on what they did", async () => {
    const leaver = await world.addMember("Leaver");
    const session = await leaver.post("sessions", newSession());
    const cookie = cookieOf(
      await signIn((await leaver.post(`members/${leaver.id}/sign-in-link`)).url),
    );
    const link = await world.signInLink(leaver.id);
    await world.admin.delete(`members/${leaver.id}`);

    const statuses = [await leaver.request("GET", "me"), await me({ cookie }), await signIn(link)];
    assert.deepEqual(
      statuses.map(({ status }) => status),
      [401, 401, 401],
    );
    assert.ok(!(await world.admin.get("members")).some(({ id }) => id === leaver.id));
    assert.equal((await world.admin.get(`sessions/${session.id}`)).created_by, "Leaver");
  });

  test("a removed runner can no longer write to its job", async () => {
    const runner = await world.addRunner();
    await world.queued();
    const job = await runner.claim();
    await world.admin.delete(`runners/${runner.id}`);
    await assertRefused(job.attempt("heartbeat"), 401, "unauthenticated");
  });

  test("the first admin stays, and a name is used once", async () => {
    await assertRefused(world.admin.request("DELETE", "members/owner"), 409, "conflict");
    await assertRefused(
      world.admin.request("POST", "members", { name: " admin " }),
      409,
      "conflict",
      /taken/,
    );
  });

  test("the database holds hashes of secrets, never the secrets", async () => {
    const link = await world.signInLink();
    const cookie = cookieOf(await signIn(await world.signInLink(world.member.id))).split("=")[1];
    const stored = readdirSync(world.data, { recursive: true, withFileTypes: true })
      .filter((entry) => /\.(db|sqlite)(-wal)?$/.test(entry.name))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
      .join("");
    for (const secret of [
      world.member.token,
      world.runner.token,
      new URL(link).hash.slice(1),
      cookie,
    ]) {
      assert.ok(stored.includes(createHash("sha256").update(secret).digest("hex")));
      assert.ok(!stored.includes(secret));
    }
    assert.ok(!stored.includes(world.adminToken));
  });

  test("a page of another origin is refused, whatever its credential", async () => {
    const from = (origin) => world.member.request("POST", "sessions", newSession(), { origin });
    for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"]) {
      await assertRefused(from(origin), 403, "cross_origin");
    }
    assert.equal((await from(world.url)).status, 201);
  });

  test("a host name that the operator has not set is refused", async () => {
    // `fetch` does not let its caller set Host.
    const health = (host) =>
      new Promise((resolve, reject) =>
        get(`${world.url}/healthz`, { headers: { host } }, resolve).on("error", reject),
      );
    assert.equal((await json(await health("other.example"))).code, "unknown_host");
    assert.ok((await json(await health(`localhost:${new URL(world.url).port}`))).version);
  });
});

onEachHost(
  "the rate of requests",
  (world) => {
    test("a caller past the limit is told when to come back, and holds up no one else", async () => {
      const hasty = await world.addMember();
      for (let n = 0; n < 20; n++) await hasty.get("me");
      const response = await hasty.request("GET", "me");
      await assertRefused(response, 429, "rate_limited", /20 requests/);
      assert.ok(Number(response.headers.get("retry-after")) <= 61);
      await world.member.get("me");
      for (let n = 0; n < 25; n++) await world.runner.claim();
    });
  },
  { env: { REFLEX_REQUESTS_PER_MINUTE: "20" } },
);
