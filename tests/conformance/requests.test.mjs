import assert from "node:assert/strict";
import { test } from "node:test";
import { openapi } from "../support/client.mjs";
import {
  assertRefused,
  build,
  falseAlarm,
  files,
  newSession,
  onEachHost,
  PNG,
  revise,
} from "./fixtures.mjs";

const revisions = (before, after = "accepted") => ({ from: "revisions", before, after });
const correction = (versions) => newSession({ versions });

const image = (base64) => build("Look", { images: [{ ...PNG, base64 }] });

const MALFORMED = {
  "no body": ["", /EOF/],
  "JSON that is cut off": ['{"repository": "sh', /line 1/],
  "bytes that are not UTF-8": [Buffer.from('{"repository": "caf\xe9"}', "latin1"), /unicode/],
  "deep nesting": [`{"task": {"correction": ${"[".repeat(100_000)}`, /recursion limit/],
  "a missing field": [{ repository: "shop" }, /missing field `task`/],
  "a misspelt field": [{ ...newSession(), repo: "shop" }, /unknown field `repo`/],
  "an unknown kind": [{ repository: "shop", task: { kind: "dance" } }, /expected one of `learn`/],
  "one revision twice": [correction(revisions("main", " main")), /are the same/],
  "a blank revision": [correction(revisions(" ")), /`before`/],
  "an option for a revision": [correction(revisions("--all")), /branch, a tag or a commit/],
  "a search for a revision": [correction(revisions("HEAD^{/x}")), /branch, a tag or a commit/],
  "a search of all refs": [correction(revisions(":/x")), /branch, a tag or a commit/],
  "files that do not differ": [correction(files({ after: "1" })), /No file differs/],
  "one file twice": [correction(files({}, {})), /twice/],
  "a path above the root": [correction(files({ path: "../a.py" })), /repository's root/],
  "an absolute path": [correction(files({ path: "/a.py" })), /repository's root/],
  "a path in .git": [correction(files({ path: ".Git/config" })), /repository's root/],
  "too many files": [
    correction(files(...Array.from({ length: 1001 }, (_, n) => ({ path: `${n}` })))),
    /1000/,
  ],
  "no repository for a correction": [{ task: newSession().task }, /Name the `repository`/],
  "a blank request": [build(" \r\n"), /`text` is empty/],
  "too long a request": [build("é".repeat(50_001)), /50000 characters/],
  "too many images": [build("Look", { images: Array(9).fill(PNG) }), /at most 8 images/],
  "a data URL for an image": [image(`data:image/png;base64,${PNG.base64}`), /no `data:` prefix/],
  "an image that is none": [image(btoa("<svg/>")), /PNG, JPEG, GIF or WebP/],
  "too large an image": [image(PNG.base64.padEnd((5 << 20) + 4, "A")), /5 MiB/],
  "too many repositories": [build("Do", { others: Array(8).fill("shop") }), /at most 8/],
  "an edit of nothing": [revise("a", { action: "edit" }), /Give a new/],
  "a false alarm past the file's end": [falseAlarm("a", { line: 2, code: "x\n" }), /`line`/],
  "too many words": [newSession({ words: "é".repeat(10_001) }), /10000 characters/],
};

onEachHost("requests", (world) => {
  const post = (body, headers) => world.member.request("POST", "sessions", body, headers);

  for (const [name, [body, message]] of Object.entries(MALFORMED)) {
    test(`a session with ${name} is refused, and nothing is queued`, async () => {
      await assertRefused(post(body), 400, "invalid_request", message);
      assert.equal(await world.runner.claim(), undefined);
    });
  }

  test("an oversized body is refused with the limit, and one just under it is kept whole", async () => {
    const sized = (bytes) => correction(files({ before: "x".repeat(bytes) }));
    await assertRefused(post(sized(16 << 20)), 413, "too_large", /16384 KiB/);
    const fits = sized((16 << 20) - 1000);
    const { body } = await post(fits);
    assert.equal(
      JSON.stringify((await world.member.get(`sessions/${body.id}`)).task),
      JSON.stringify(fits.task),
    );
  });

  test("a client that is still sending gets its error, not a broken connection", async () => {
    const body = Buffer.alloc(20 << 20, " ");
    for (let round = 0; round < 3; round++) {
      await assertRefused(post(body), 413, "too_large");
      await assertRefused(post(body, { authorization: "Bearer old" }), 401, "unauthenticated");
      await assertRefused(post(body, { "content-type": "text/plain" }), 415, "not_json");
    }
  });

  test("a form is refused, and JSON as Windows tools save it is not", async () => {
    await assertRefused(
      post("a=b", { "content-type": "application/x-www-form-urlencoded" }),
      415,
      "not_json",
    );
    const saved = `\ufeff${JSON.stringify(newSession(), null, "\t").replaceAll("\n", "\r\n")}`;
    assert.equal(
      (await post(saved, { "content-type": "Application/JSON; charset=utf-8" })).status,
      201,
    );
  });

  test("text stays text", async () => {
    for (const words of [
      `'); -- "?1" \\`,
      "<b>naïve</b> 🦀 \u2028 日本語",
      "blob:default/none",
      "007",
      "a\0b",
    ]) {
      const { id } = await world.queued({ words });
      const session = await world.member.get(`sessions/${id}`);
      assert.deepEqual(
        [session.task.correction.words, session.title],
        [words, words.replace("\0", "")],
      );
    }
  });

  test("what does not exist is named", async () => {
    const missing = {
      "sessions/none": /session/,
      "sessions/none/events": /session/,
      "sessions?repository=none": /repository/,
      "repositories/shop/rules/none": /rule/,
      nothing: /API path/,
      "/api/v2/sessions": /API path/,
      "/assets/none.js": /file/,
    };
    for (const [path, message] of Object.entries(missing)) {
      await assertRefused(world.member.request("GET", path), 404, "not_found", message);
    }
    await assertRefused(post(newSession({ repository: "none" })), 404, "not_found", /register/);
    await assertRefused(world.member.request("DELETE", "sessions"), 405, "method_not_allowed");
  });

  test("a bad query or path is refused", async () => {
    for (const rest of [
      "?limit=0",
      "?limit=201",
      "?cursor=-1",
      "?status=asleep",
      "?repo=shop",
      "/%ff",
      "/x/events?after=x",
    ]) {
      await assertRefused(world.member.request("GET", `sessions${rest}`), 400, "invalid_request");
    }
  });

  test("a repository has a name of its own and a source without a password", async () => {
    const register = (name, source) =>
      world.admin.request("POST", "repositories", { name, source });
    await assertRefused(register("SHOP", "/srv/other"), 409, "conflict");
    await assertRefused(
      register("api", "https://me:secret@git.example/api"),
      400,
      "invalid_request",
      /password/,
    );
    await assertRefused(register("api", "api"), 400, "invalid_request", /absolute path/);

    const { id } = (await register("api", "/srv/api")).body;
    const moved = await world.admin.put(`repositories/${id}`, {
      name: "team/api",
      source: "/srv/team/api",
    });
    assert.deepEqual(
      (await world.member.get("repositories")).find((it) => it.id === id),
      moved,
    );
    assert.equal(
      (await world.running({ repository: "team/api" })).repositories[0].source,
      "/srv/team/api",
    );
  });

  test("the served OpenAPI document is the committed one", async () => {
    assert.deepEqual(await world.client().get("openapi.json"), openapi);
  });

  test("the workspace's routes get its page, and its files are cached for good", async () => {
    const page = await fetch(`${world.url}/sessions/any`);
    assert.equal(page.status, 200, "build frontend/ before the hosts");
    assert.equal(page.headers.get("cache-control"), "no-cache");
    assert.match(
      page.headers.get("content-security-policy"),
      /default-src 'self'; frame-ancestors 'none'/,
    );
    const [, path] = /src="(\/assets\/[^"]+\.js)"/.exec(await page.text());
    const script = await fetch(world.url + path);
    assert.match(script.headers.get("content-type"), /^text\/javascript/);
    assert.match(script.headers.get("cache-control"), /immutable/);
    assert.ok((await script.text()).length > 0);
  });
});
