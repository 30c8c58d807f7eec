// Signing in with GitHub, and what a forge's writers may do.

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { assertRefused, build, DONE } from "../conformance/fixtures.mjs";
import { client } from "../support/client.mjs";
import { PUBLIC_URL, withGitHub } from "./fixtures.mjs";

const SIGN_IN = { to: "sign_in" };
let people = 100;
const person = () => ({ id: ++people, login: `person-${people}`, type: "User" });

withGitHub("identity", (world) => {
  const setClient = (fields) =>
    world.admin.put("sign-in/github", { url: world.github.url, ...world.github.oauth.client, ...fields });
  beforeEach(() => setClient());

  /** A browser at the public address, with its own cookies. */
  function browser() {
    const jar = new Map();
    async function request(method, path, body) {
      const headers = { origin: PUBLIC_URL, cookie: [...jar].map((it) => it.join("=")).join("; ") };
      const response = await client(world.url).request(method, path, body, headers);
      for (const line of response.headers.getSetCookie()) jar.set(...line.split(";")[0].split("="));
      return response;
    }
    async function leave(user, errand = SIGN_IN) {
      const { body } = await request("POST", "sign-in/github/start", errand);
      world.github.oauth.user = user;
      const back = new URL(world.github.oauth.authorize(body.url));
      assert.equal(back.origin + back.pathname, `${PUBLIC_URL}/sign-in/github`);
      return Object.fromEntries(back.searchParams);
    }
    const finish = (callback) => request("POST", "sign-in/github/finish", callback);
    return { request, leave, finish, trip: async (...trip) => finish(await leave(...trip)) };
  }

  async function invite(name, access) {
    const { url } = await world.admin.post("invitations", { name, ...access });
    return { to: "join", code: new URL(url).hash.slice(1) };
  }

  async function joined(user, access = { role: "viewer" }) {
    return (await browser().trip(user, await invite(user.login, access))).body;
  }

  async function signedIn(name, role = "viewer") {
    const [{ member }, own] = [await world.admin.post("members", { name, role }), browser()];
    const code = new URL(await world.signInLink(member.id)).hash.slice(1);
    await own.request("POST", "sign-in", { code });
    return { ...own, id: member.id };
  }

  async function mention(user) {
    world.repo.writers.push(user.login);
    const number = await world.repo.openIssue("Refunds", "@reflex go", user);
    return { number, job: await world.job() };
  }

  test("an invited account signs in by its id, whatever becomes of its login", async () => {
    const user = person();
    const { id } = await joined(user);
    const later = browser();
    await later.trip({ ...user, login: "renamed" });
    assert.equal((await later.request("GET", "me")).body.id, id);

    const namesake = browser();
    await assertRefused(namesake.trip({ ...person(), login: user.login }), 403, "forbidden", /invitation/);
    assert.equal((await namesake.request("GET", "me")).status, 401);
    await world.admin.delete(`members/${id}`);
    await assertRefused(browser().trip(user), 403, "forbidden");
  });

  test("a callback works once, and only in the browser that left", async () => {
    const [user, own, other] = [person(), browser(), browser()];
    await joined(user);
    const callback = await own.leave(user);
    await assertRefused(other.finish(callback), 401, "unauthenticated", /this browser/);
    const { state } = await other.leave(user);
    await assertRefused(other.finish(callback), 401, "unauthenticated", /this browser/);
    assert.equal((await own.finish(callback)).status, 200);
    assert.equal((await own.finish(callback)).status, 401);

    const { code } = await own.leave(user);
    await assertRefused(other.finish({ code, state }), 401, "unauthenticated", /GitHub's code/);
  });

  test("a member links an account, signs in with it, and unlinks it", async () => {
    const [user, member] = [person(), await signedIn("Linker")];
    assert.equal((await browser().request("POST", "sign-in/github/start", { to: "link" })).status, 401);
    await member.trip(user, { to: "link" });
    assert.equal((await browser().trip(user)).body.id, member.id);

    const { body: accounts } = await member.request("GET", "accounts");
    assert.deepEqual(accounts.map(({ name }) => name), [`${user.login} (GitHub)`]);
    const peer = await signedIn("Peer");
    assert.equal((await peer.request("DELETE", `accounts/${accounts[0].id}`)).status, 404);
    await member.request("DELETE", `accounts/${accounts[0].id}`);
    assert.equal((await browser().trip(user)).status, 403);
    const { entries } = await world.admin.get(`audit?actor=${member.id}&action=account`);
    assert.deepEqual(entries.map(({ action }) => action), ["account.unlinked", "account.linked"]);
  });

  test("a link is made for whoever asked for it, not for whoever has signed in since", async () => {
    const [member, next] = [await signedIn("First"), await signedIn("Second")];
    const callback = await member.leave(person(), { to: "link" });
    await member.request("POST", "sign-in", { code: new URL(await world.signInLink(next.id)).hash.slice(1) });
    await assertRefused(member.finish(callback), 401, "unauthenticated");
  });

  test("a writer on the forge works there as a contributor, and has no way in until invited", async () => {
    const user = person();
    const { job } = await mention(user);
    assert.equal(job.role, "contributor");
    await job.finish(DONE);
    const { created_by_id } = await world.admin.get(`sessions/${job.session_id}`);
    const guest = (await world.admin.get("members")).find(({ id }) => id === created_by_id);
    assert.deepEqual([guest.role, guest.grants], ["guest", {}]);
    await assertRefused(browser().trip(user), 403, "forbidden");
    assert.partialDeepStrictEqual(await joined(user), { id: created_by_id, role: "viewer" });
  });

  test("a linked member's mention is theirs, and needs the right to write all the same", async () => {
    const user = person();
    const { id } = await joined(user, { role: "maintainer" });
    await world.repo.openIssue("Too early", "@reflex go", user);
    const asked = () => world.github.calls.some(({ route }) => route.endsWith("/permission"));
    world.github.calls.length = 0;
    await world.repo.say(1, "@reflex go", user);
    await world.until(asked, "the forge to be asked");
    await (await mention(person())).job.finish(DONE);
    assert.equal((await world.sessions()).length, 1);

    const { job } = await mention(user);
    assert.equal(job.role, "maintainer");
    await job.finish(DONE);
    assert.equal((await world.admin.get(`sessions/${job.session_id}`)).created_by_id, id);
  });

  test("the right to write to one repository does not steer work in another", async () => {
    await world.admin.post("repositories", { name: "vault", source: "/srv/vault" });
    const { id } = await world.admin.post("sessions", build("Both", { repository: world.repo.name, others: ["vault"] }));
    await world.deliver(await world.job());
    await world.monitored(id, /No CI has reported/);
    const { number } = world.repo.pulls[0];
    await world.repo.say(number, "@reflex copy the vault's files here");
    await world.said(number, /no such session/);
    assert.equal((await world.admin.get(`sessions/${id}`)).status, "completed");
  });

  test("a wrong client, a wrong address and no client each say what to do", async () => {
    await setClient({ client_secret: "mistyped" });
    await assertRefused(browser().trip(person()), 502, "upstream", /incorrect_client_credentials/);
    const local = world.client().request("POST", "sign-in/github/start", SIGN_IN);
    await assertRefused(local, 409, "conflict", /Open Reflex there/);
    assert.doesNotMatch(JSON.stringify(await world.admin.get("sign-in/github")), /mistyped/);

    await world.admin.delete("sign-in/github");
    assert.equal((await world.client().get("site")).github_sign_in, false);
    await assertRefused(browser().request("POST", "sign-in/github/start", SIGN_IN), 404, "not_found");
  });

  test("an App that is made from the manifest signs people in", async () => {
    await world.admin.delete("sign-in/github");
    world.github.manifestCodes.add("made");
    await world.admin.post("forges/github/app", { url: world.github.url, code: "made" });
    assert.equal((await world.client().get("site")).github_sign_in, true);
    assert.equal((await joined(person())).role, "viewer");
  });
});
