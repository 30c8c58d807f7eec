// A client of the API that holds every response to the OpenAPI document.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

export const openapi = JSON.parse(
  readFileSync(new URL("../../schema/openapi.json", import.meta.url)),
);

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(openapi, "openapi");

export const operations = Object.entries(openapi.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    path,
    method: method.toUpperCase(),
    pattern: new RegExp(`^${path.replaceAll(/\{\w+\}/g, "[^/]+")}$`),
  })),
);

function assertFits(value, ...pointer) {
  const escaped = pointer.map((key) => encodeURIComponent(String(key).replaceAll("/", "~1")));
  const validate = ajv.getSchema(`openapi#/${escaped.join("/")}`);
  assert.ok(validate, `the OpenAPI document has no ${pointer.join(" ")}`);
  assert.ok(validate(value), `${pointer.join(" ")}: ${ajv.errorsText(validate.errors)}`);
}

function assertDocumented(method, url, status, body) {
  if (status >= 400) return assertFits(body, "components", "schemas", "ApiError");
  const operation = operations.find((op) => op.method === method && op.pattern.test(url.pathname));
  assert.ok(operation?.responses[status], `${method} ${url.pathname} ${status} is not documented`);
  if (!operation.responses[status].content?.["application/json"]) return;
  const response = ["paths", operation.path, method.toLowerCase(), "responses", status];
  assertFits(body, ...response, "content", "application/json", "schema");
}

/** Paths are taken from `/api/v1/`, unless they start with a slash. */
export function client(server, token, cookie = {}) {
  const address = (path) => new URL(path, `${server}/api/v1/`);
  const authorization = token ? { authorization: `Bearer ${token}` } : cookie;

  /** Resolves to `{ status, headers, body }`. A string or a buffer is sent as it is. */
  async function request(method, path, body, headers = {}) {
    const url = address(path);
    const response = await fetch(url, {
      method,
      headers: { "content-type": "application/json", ...authorization, ...headers },
      body: typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const parsed =
      response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
    assertDocumented(method, url, response.status, parsed);
    return { status: response.status, headers: response.headers, body: parsed };
  }

  const succeeding = (method) => async (path, body) => {
    const response = await request(method, path, body);
    assert.ok(
      response.status < 300,
      `${method} ${path}: ${response.status} ${response.body.message}`,
    );
    return response.status === 204 ? undefined : response.body;
  };

  /** Yields a session's events until the server ends the stream. Leaving the loop drops it. */
  async function* events(session, { headers = {}, query = "" } = {}) {
    const response = await fetch(address(`sessions/${session}/events${query}`), {
      headers: { ...authorization, ...headers },
    });
    if (response.status === 204) return;
    assert.equal(response.headers.get("content-type"), "text/event-stream");
    let pending = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const messages = (pending + text).split("\n\n");
      pending = messages.pop();
      for (const message of messages) {
        const [, id, data] = /^id: (\d+)\ndata: ([^\r\n]*)$/.exec(message) ?? [];
        if (!id) continue;
        const event = JSON.parse(data);
        assertFits(event, "components", "schemas", "Event");
        assert.equal(event.seq, Number(id));
        yield event;
      }
    }
  }

  return {
    request,
    events,
    get: succeeding("GET"),
    post: succeeding("POST"),
    put: succeeding("PUT"),
    delete: succeeding("DELETE"),
  };
}
