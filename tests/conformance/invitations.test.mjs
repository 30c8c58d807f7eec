// Invitations, and the audit log.

import assert from "node:assert/strict";
import { test } from "node:test";
import { client } from "../support/client.mjs";
import { assertRefused, build, lesson, onEachHost } from "./fixtures.mjs";

onEachHost("invitations and the audit log", (world) => {
  async function invite(name, access = { role: "viewer" }, admin = world.admin) {
    const { invitation, url } = await admin.post("invitations", { name, ...access });
    return { ...invitation, url, code: new URL(url).hash.slice(1) };
  }
  const join = ({ code }) => world.client().request("POST", "join", { code });
  const audit = async (query) => (await world.admin.get(`audit?${query}`)).entries;

  test("an invitation makes one member with its access, even when opened twice at once", async () => {
    const invitation = await invite("Noor", { role: "guest", grants: { shop: "contributor" } });
    assert.ok(invitation.url.startsWith(`${world.url}/join#`));
    assert.equal(Math.round((invitation.expires_at - Date.now()) / 86_400_000), 7);
    const offer = await world.client().post("join/preview", { code: ` ${invitation.code}\r\n` });
    assert.deepEqual([offer.name, offer.invited_by], ["Noor", "Admin"]);

    const answers = await Promise.all([join(invitation), join(invitation)]);
    const [first, second] = answers.sort((a, b) => a.status - b.status);
    await assertRefused(second, 401, "unauthenticated", /has been used/);
    const cookie = first.headers.get("set-cookie").split(";")[0];
    const noor = client(world.url, undefined, { cookie });
    const { name, role, grants } = await noor.get("me");
    assert.deepEqual([name, role, Object.values(grants)], ["Noor", "guest", ["contributor"]]);
    await noor.post("sessions", build("Add refunds"));
    assert.deepEqual(await world.admin.get("invitations"), []);
  });

  test("it ends when it is revoked, or when its maker stops being an admin", async () => {
    const revoked = await invite("Revoked");
    await world.admin.delete(`invitations/${revoked.id}`);
    assert.equal((await join(revoked)).status, 401);
    for (const end of [
      ({ id }) => world.admin.put(`members/${id}`, { role: "maintainer" }),
      ({ id }) => world.admin.delete(`members/${id}`),
    ]) {
      const maker = await world.addMember(undefined, "admin");
      const invitation = await invite("Way back in", { role: "admin" }, maker);
      await end(maker);
      assert.equal((await join(invitation)).status, 401);
    }
  });

  test("its code is no other kind of credential, and its name must be free", async () => {
    const { code } = await invite("Twice");
    assert.equal((await world.client(code).request("GET", "me")).status, 401);
    assert.equal((await world.client().request("POST", "sign-in", { code })).status, 401);
    for (const name of ["twice", "Zoë"]) {
      const again = world.admin.request("POST", "invitations", { name, role: "viewer" });
      await assertRefused(again, 409, "conflict");
    }
    await world.addMember("Twice");
    await assertRefused(join({ code }), 409, "conflict", /new link/);
  });

  test("changes and decisions are recorded with who made them, and how", async () => {
    const admin = await world.addMember("Auditee", "admin");
    const repository = await admin.post("repositories", { name: "books", source: "/srv/books" });
    await admin.put(`repositories/${repository.id}`, { name: "ledger", source: "/srv/ledger" });
    const added = await admin.post("members", { name: "Kim", role: "viewer" });
    const access = { role: "viewer", grants: { ledger: "maintainer" } };
    await admin.put(`members/${added.member.id}`, access);
    await admin.delete(`members/${added.member.id}`);
    const { token, secret } = await admin.post("tokens", { name: "CI", scopes: ["report"] });
    await admin.delete(`tokens/${token.id}`);
    await admin.put("budgets", await admin.get("budgets"));
    const session = await world.waiting([lesson("kept"), lesson("dropped")], { words: "Log" });
    await admin.post(`sessions/${session}/decision`, { verdict: "approve", lessons: [{ id: "kept" }] });
    // What is refused leaves no entry.
    await admin.request("POST", `sessions/${session}/decision`, { verdict: "reject" });
    await admin.request("POST", "repositories", { name: "ledger", source: "/srv/other" });

    const entries = (await audit(`actor=${admin.id}`)).toReversed();
    assert.deepEqual(
      entries.map(({ action, subject }) => `${action} ${subject}`),
      [
        "repository.added books",
        "repository.changed ledger",
        "member.added Kim",
        "member.changed Kim",
        "member.removed Kim",
        "token.made CI",
        "token.revoked CI",
        "budgets.set Daily budgets",
        `lessons.approved ${session}`,
      ],
    );
    assert.partialDeepStrictEqual(entries[3], {
      actor_name: "Auditee",
      via: "token First token",
      detail: "viewer; maintainer in ledger (was viewer)",
    });
    assert.equal(entries.at(-1).detail, "Log (kept)");
    for (const hidden of [secret, added.token]) assert.ok(!JSON.stringify(entries).includes(hidden));

    const count = async (query) => (await audit(`actor=${admin.id}&${query}`)).length;
    const filters = ["action=member", "action=member.added", "action=mem", "text=LEDGER", "to=1", "text=revoked"];
    assert.deepEqual(await Promise.all(filters.map(count)), [3, 1, 0, 2, 0, 1]);
    const { next } = await world.admin.get(`audit?actor=${admin.id}&limit=7`);
    assert.equal(await count(`cursor=${next}`), 2);
  });
});
