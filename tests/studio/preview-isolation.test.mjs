// Who gets into a preview, and what its code can reach from there.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { until } from "../support/process.mjs";
import { calls, startRunnerWithModel } from "../web/support/model.mjs";
import { heading } from "../web/support/page.mjs";
import { ask, enter, heldBuild } from "./preview-support.mjs";
import { previewOf, registerApp, withPreviews } from "./support.mjs";

const PROBE = {
  "server.mjs": readFileSync(join(import.meta.dirname, "probe/server.mjs")),
  ".reflex/config.toml": '[app]\ncommand = "node server.mjs"\nport = 3000\n',
};
const SOCKET = { headers: { connection: "Upgrade", upgrade: "websocket", "sec-websocket-key": "a".repeat(22) + "==" } };
const closing = (stream) => new Promise((resolve) => stream.on("error", () => {}).on("close", resolve).resume());

withPreviews("a preview's isolation", { apart: true }, (stack) => {
  const cleanUps = [];
  let model, admin, one, other;

  async function start() {
    const build = await heldBuild(stack, model, "probe");
    const grant = await admin.post(`sessions/${build.id}/preview`);
    const owner = await enter(grant.url);
    await owner.reaches(200);
    return { ...build, ...grant, owner };
  }

  async function newMember(name, role) {
    const { member, token } = await admin.post("members", { name, role });
    return { ...stack.host.client(token), id: member.id };
  }

  before(async () => {
    admin = stack.host.admin;
    model = await startRunnerWithModel({ after: (cleanUp) => cleanUps.push(cleanUp) }, stack);
    await registerApp(stack, "probe", PROBE);
    one = await start();
    other = await start();
  });
  after(() => cleanUps.forEach((cleanUp) => cleanUp()));

  test("every request takes a pass for that very preview", async () => {
    assert.notEqual(one.origin, other.origin);
    const [name, pass] = one.owner.cookie.split("=");
    for (const cookie of ["", other.owner.cookie, `${name}=${pass.replace("e", "f")}`, `${name}=${pass.split(".")[0]}.`]) {
      for (const { headers } of [{}, SOCKET]) {
        assert.equal((await ask(one.origin, { headers: { ...headers, cookie } })).status, 403, cookie);
      }
    }
    const { status, socket } = await one.owner.get("/", SOCKET);
    assert.equal(status, 101);
    socket.destroy();

    const tunnel = { authorization: `Bearer ${pass}`, connection: "upgrade", upgrade: "reflex-tunnel" };
    const gateway = `http://localhost:${new URL(one.origin).port}`;
    assert.equal((await ask(`${gateway}/.reflex/tunnel`, { headers: tunnel })).status, 401);
    for (const [path, expected] of [["/a?b=c#d", "/a?b=c#d"], ["//example.com", "/"], ["/\\example.com", "/"], ["/\t/x", "/"]]) {
      assert.equal((await ask(`${one.url}&${new URLSearchParams({ path })}`)).headers.location, expected);
    }
  });

  test("from inside the page, nothing of the workspace's or of another preview is in reach", async (t) => {
    const page = await stack.signIn(t);
    // The browser reports each thing that it refuses, and here that is the point.
    page.removeAllListeners("console");
    for (const { id } of [other, one]) {
      await page.goto(`/sessions/${id}/preview`);
      await heading(previewOf(page), "Probe").waitFor();
    }
    const workspace = stack.host.url;
    const found = await previewOf(page)
      .locator("body")
      .evaluate(
        async (_, { workspace, neighbour }) => {
          const attempt = async (act) => Promise.try(act).then(() => "done", () => "refused");
          const loads = (element, event = "load") =>
            new Promise((resolve, reject) => {
              element.addEventListener(event, resolve);
              element.addEventListener("error", reject);
            });
          const add = (tag, src) => document.body.appendChild(Object.assign(document.createElement(tag), { src }));
          const credentials = "include";
          const setCookie = (value) => fetch(`/set?${new URLSearchParams({ "set-cookie": value })}`);
          await setCookie("own=1; SameSite=Strict");
          await setCookie("wide=1; Domain=localhost");
          await setCookie("__Host-reflex-preview=mine; Secure; Path=/");
          document.cookie = "tossed=1; Domain=localhost; Secure; SameSite=None; Partitioned";
          const tries = async (origin) => ({
            read: await attempt(() => fetch(`${origin}/echo`, { credentials })),
            script: await attempt(() => loads(add("script", `${origin}/any.js`))),
            socket: await attempt(() => loads(new WebSocket(origin.replace("http", "ws")), "open")),
          });
          await attempt(() => fetch(`${workspace}/api/v1/sign-out`, { method: "POST", mode: "no-cors", credentials }));
          await attempt(() => fetch(`${neighbour}/crash`, { method: "POST", mode: "no-cors", credentials }));
          await loads(add("iframe", `${neighbour}/framed`));
          return {
            own: await tries(location.origin),
            neighbour: await tries(neighbour),
            api: await attempt(() => fetch(`${workspace}/api/v1/me`, { credentials })),
            parent: await attempt(() => parent.document.cookie),
            top: await attempt(() => top.location.replace("/elsewhere")),
            worker: await attempt(() => navigator.serviceWorker.register("/worker.js")),
            sent: await (await fetch("/echo", { method: "POST" })).json(),
            visible: JSON.stringify([
              document.cookie,
              document.referrer,
              location.href,
              performance.getEntries(),
              navigation.entries().map(({ url }) => url),
            ]),
          };
        },
        { workspace, neighbour: other.origin },
      );
    const { sent, visible, ...outcomes } = found;
    assert.deepEqual(outcomes, {
      own: { read: "done", script: "done", socket: "done" },
      neighbour: { read: "refused", script: "refused", socket: "refused" },
      api: "refused",
      parent: "refused",
      top: "refused",
      worker: "refused",
    });
    assert.deepEqual([sent.cookie, sent.host, sent.origin], ["own=1; wide=1", "localhost:3000", "http://localhost:3000"]);
    assert.doesNotMatch(visible + JSON.stringify(sent), /pass=|reflex-preview=(?!mine)|eyJ/);
    const wide = (await page.context().cookies()).filter(({ domain }) => domain.startsWith("."));
    assert.deepEqual(wide, []);
    assert.ok(!page.frames().some((frame) => frame.url().startsWith(other.origin)), "the neighbour was framed");
    assert.equal(await other.owner.status(), 200);
    assert.equal(await page.evaluate(async () => (await fetch("/api/v1/me")).status), 200);
  });

  test("large bodies and more requests than connections arrive whole", async () => {
    const body = randomBytes(8 << 20);
    const { response } = await one.owner.get("/mirror", { method: "POST", body });
    assert.ok(body.equals(await buffer(response)));
    const statuses = await Promise.all(Array.from({ length: 300 }, () => one.owner.status("/echo")));
    assert.deepEqual(new Set(statuses), new Set([200]));
    // Each that is abandoned must give its connection back.
    for (let count = 0; count < 120; count++) (await one.owner.get("/stream")).response.on("error", () => {}).destroy();
    assert.equal(await one.owner.status(), 200);
  });

  test("what is open ends when a link is revoked, or its holder or maker loses access", async (t) => {
    const links = `sessions/${one.id}/share-links`;
    const [viewer, leaver, maker] = [await newMember("Viewer", "viewer"), await newMember("Leaver", "viewer"), await newMember("Maker", "contributor")];
    const link = await admin.post(links, { minutes: 5 });
    const visitor = await stack.openPage(t);
    await visitor.goto(link.url);
    await heading(visitor, "Probe").waitFor();
    const addresses = [link, await maker.post(links, {}), await viewer.post(`sessions/${one.id}/preview`), await leaver.post(`sessions/${one.id}/preview`)];
    assert.deepEqual((await admin.get(links)).map(({ url }) => url), [null, link.url]);
    const holders = await Promise.all(addresses.map(({ url }) => enter(url)));
    const open = [];
    for (const { get } of holders) open.push(closing((await get("/", SOCKET)).socket), closing((await get("/stream")).response));
    const kept = (await one.owner.get("/", SOCKET)).socket.resume();

    await admin.delete(`${links}/${link.id}`);
    await admin.put(`members/${maker.id}`, { role: "viewer" });
    await admin.put(`members/${viewer.id}`, { role: "guest" });
    await admin.post(`members/${leaver.id}/sign-out`);
    await Promise.all(open);
    for (const { status } of holders) assert.equal(await status(), 403);
    await visitor.reload();
    await heading(visitor, "This preview is closed to you").waitFor();
    assert.equal(kept.destroyed, false);
    kept.destroy();

    const { entries } = await admin.get("audit?action=share_link");
    assert.deepEqual(entries.map(({ action }) => action), ["share_link.revoked", "share_link.made", "share_link.made"]);
    for (const minutes of [0, 43_201]) assert.equal((await admin.request("POST", links, { minutes })).status, 400);
  });

  test("what the application writes stays out of the agent's files", async () => {
    await one.act(calls("shell", { command: "ls *.mjs visited.txt; curl -s localhost:3000 || echo no-server" }));
    assert.match(JSON.stringify(model.requests.at(-1)), /visited\.txt': No such file[^]*server\.mjs\\n.*no-server/);
  });

  test("a tunnel outlasts the gateway, and only members read why the application stopped", async () => {
    await stack.restartGateway();
    await other.owner.reaches(200);
    const guest = await enter((await admin.post(`sessions/${other.id}/share-links`, {})).url);
    assert.equal(await other.owner.status("/crash"), 503);
    const news = async ({ get }) => JSON.parse(await (await get("/.reflex/news")).text());
    await until(async () => (await news(other.owner)).kind === "Failed", "the failure");
    assert.match((await news(other.owner)).report, /exited with 3/);
    assert.equal((await news(guest)).report, "");
  });

  test("it ends with the session's turn", async () => {
    await one.owner.reaches(200);
    const { socket } = await one.owner.get("/", SOCKET);
    await Promise.all([once(socket.resume(), "close"), one.cancel()]);
    await one.owner.reaches(503);
  });
});
