// From a runner's sending an event to its arrival, with one watcher and with 200.
//
// The watchers are bare sockets of this one process, each with a token of its own. The floor is a
// Node server that only syncs each event to a file and writes it to the same sockets.

import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DONE, newSession, progress, runnerClient } from "../../tests/conformance/fixtures.mjs";
import { startHost } from "../../tests/support/hosts.mjs";
import { launch } from "../../tests/support/process.mjs";
import { readOptions } from "./support.mjs";

readOptions();

const [ROUNDS, EVENTS, MANY] = [5, 60, 200];
const FLOOR = `
  const { openSync, writeSync, fsyncSync } = require("node:fs");
  const [file, watchers] = [openSync(process.argv[1], "a"), new Set()];
  const server = require("node:http").createServer({ noDelay: true }, (request, response) => {
    if (request.method === "GET") return watchers.add(response.on("close", () => watchers.delete(response))), response.write(":");
    request.on("data", (event) => {
      writeSync(file, event), fsyncSync(file);
      for (const watcher of watchers) watcher.write(event);
      response.writeHead(204).end();
    });
  }).listen(0, "127.0.0.1", () => console.log("port", server.address().port));`;

const host = await startHost("native", { env: { REFLEX_LEASE_SECONDS: "600" } });
const floor = launch(process.execPath, ["-e", FLOOR, join(host.scratch, "floor")], process.env);
try {
  const ports = { Reflex: new URL(host.url).port, floor: (await floor.waitFor(/port \D*?(\d{4,})/))[1] };
  await host.admin.post("repositories", { name: "shop", source: "/srv/shop" });
  const { token } = await host.admin.post("runners", { name: "Runner" });
  const tokens = [];
  while (tokens.length < MANY) tokens.push((await host.admin.post("members", { name: `W${tokens.length}` })).token);

  async function measure(port, watchers) {
    await host.admin.post("sessions", newSession());
    const job = await runnerClient(host.client(token)).claim();
    const delays = [];
    let event;
    const sockets = tokens.slice(0, watchers).map((token) => {
      const socket = connect(port, "127.0.0.1").on("data", (bytes) => {
        if (!event || !bytes.includes(event.mark)) return;
        delays.push(performance.now() - event.sentAt);
        if (--event.left === 0) event.resolve();
      });
      const path = `/api/v1/sessions/${job.session_id}/events`;
      socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n\r\n`);
      return socket;
    });
    await Promise.all(sockets.map((socket) => once(socket, "data")));
    for (let offset = 0; offset < EVENTS; offset++) {
      await sleep(30);
      const mark = `event ${offset}.`;
      event = { mark, left: watchers, sentAt: performance.now(), ...Promise.withResolvers() };
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      request(`http://127.0.0.1:${port}/api/v1/runner/jobs/${job.id}/events`, { method: "POST", headers }, (it) => it.resume())
        .end(JSON.stringify({ lease: job.lease, offset, events: [progress(mark)] }));
      await event.promise;
    }
    sockets.forEach((socket) => socket.destroy());
    await job.finish(DONE);
    return delays;
  }

  const delays = { Reflex: [[], []], floor: [[], []] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, port] of Object.entries(ports)) {
      for (const [place, watchers] of [1, MANY].entries()) delays[name][place].push(...(await measure(port, watchers)));
    }
  }
  for (const [name, both] of Object.entries(delays)) {
    for (const percent of [50, 99]) {
      const [one, many] = both.map((list) => list.toSorted((a, b) => a - b)[Math.ceil((list.length * percent) / 100) - 1]);
      console.log(`${name}, p${percent}: ${one.toFixed(1)} ms with one watcher, ${many.toFixed(1)} ms with ${MANY} (${(many / one).toFixed(1)}×)`);
    }
  }
} finally {
  await Promise.all([host.stop(), floor.stop()]);
}
