// Jira, Confluence, Datadog, Amplitude and Figma on one port, each under its own name.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as amplitude from "./amplitude.mjs";
import { confluence, jira } from "./atlassian.mjs";
import * as datadog from "./datadog.mjs";
import * as figma from "./figma.mjs";

const SERVICES = { jira, confluence, datadog, amplitude, figma };

export const CREDENTIALS = Object.assign({}, ...Object.values(SERVICES).map((it) => it.variables));

/**
 * `services.trouble[name]` is a list of what the next requests to that service get: a status, a
 * `{ status, headers }`, or a function that is awaited first and may answer by itself.
 */
export async function startServices({ latency = {} } = {}) {
  const services = { requests: [], faults: [], trouble: {}, latency };

  async function serve(request, response) {
    const url = new URL(request.url, services.url);
    const [, name, path] = /^\/(\w+)(.*)$/.exec(url.pathname);
    const given = await text(request);
    const asked = {
      service: name,
      route: `${request.method} ${path}`,
      query: Object.fromEntries(url.searchParams),
      body: given && JSON.parse(given),
      headers: request.headers,
      origin: services.url,
    };
    services.requests.push(asked);
    const send = (status, body, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

    if (name === "renders") {
      assert.ok(!request.headers["x-figma-token"], "Figma's token went to the host of its pictures");
      return response.end(Buffer.from(figma.PICTURE, "base64"));
    }
    if (services.latency[name]) await sleep(services.latency[name]);
    const trouble = services.trouble[name]?.shift();
    if (typeof trouble === "function") await trouble(response, asked);
    else if (trouble) return send(trouble.status ?? trouble, { errors: ["Trouble"] }, trouble.headers);
    if (response.headersSent) return;

    const service = SERVICES[name];
    if (!service.admits(request.headers)) return send(401, { errors: ["Unauthorized"] });
    for (const [pattern, answer] of service.routes) {
      const found = pattern.exec(asked.route);
      if (!found) continue;
      const body = answer(asked, ...found.slice(1));
      return body ? send(200, body) : send(404, { errors: ["Not found"] });
    }
    assert.fail(`${name} has no way to read by ${asked.route}`);
  }

  const server = createServer((request, response) =>
    serve(request, response).catch((fault) => {
      services.faults.push(fault.message);
      response.writeHead(400).end(fault.message);
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  services.url = `http://127.0.0.1:${server.address().port}`;
  services.stop = () => server.close().closeAllConnections();
  /** A section of sources.toml. */
  services.settings = (name, more = "") =>
    `[sources.${name}]\napi_url = "${services.url}/${name}"\n${SERVICES[name].settings ?? ""}\n${more}\n`;
  return services;
}
