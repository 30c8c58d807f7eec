// MCP servers as sources: the reference server over both transports, and one with no handshake.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { assesses, call, createWorld } from "./support.mjs";

const PROGRAM = join(import.meta.dirname, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const TOKEN = "mcp-0123456789abcdef";
const ALLOWED = ["echo", "get-sum", "get-tiny-image", "get-structured-content", "get-env"];

const source = (tools, rest) => `[sources.lab]\ntype = "mcp"\nkinds = ["triage"]\ntools = ${JSON.stringify(tools)}\n${rest}`;
const byProgram = `command = ${JSON.stringify([process.execPath, PROGRAM, "stdio"])}\nvariables = ["LAB_PASS"]`;

async function listen(t, serve) {
  const server = createServer((request, response) =>
    request.headers.authorization === `Bearer ${TOKEN}` ? serve(request, response) : response.writeHead(401).end(),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `url = "http://127.0.0.1:${server.address().port}/mcp"\ntoken_variable = "LAB_PASS"`;
}

/** The package's own listener takes every interface, so its server is put behind one on loopback. */
async function byHttp(t) {
  const { server, cleanup } = createEverything();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  t.after(() => (cleanup(transport.sessionId), server.close()));
  return listen(t, (request, response) => transport.handleRequest(request, response));
}

for (const [transport, reach] of Object.entries({ stdio: () => byProgram, HTTP: byHttp })) {
  test(`the reference server over ${transport} offers its allowed tools and no others`, async (t) => {
    const world = await createWorld(t);
    world.env.LAB_PASS = TOKEN;
    world.configure(source(ALLOWED, await reach(t)));
    const got = await world.fetch(
      call("lab_echo", { message: "héllo" }),
      call("lab_get-sum", { a: 2, b: 40 }),
      call("lab_get-tiny-image", {}),
      call("lab_get-structured-content", { location: "Chicago" }),
      call("lab_get-sum", { a: "two" }),
      call("lab_toggle-simulated-logging", {}),
      ...(transport === "stdio" ? [call("lab_get-env", {})] : []),
    );
    const [echo, sum, image, weather, invalid, forbidden, variables] = got;
    assert.match(echo, /Echo: héllo/);
    assert.match(sum, /42/);
    assert.match(image, /data:image\/png;base64/);
    assert.match(weather, /temperature/);
    assert.match(invalid, /input is not valid/);
    assert.match(forbidden, /no tool named/);
    assert.deepEqual(got.gaps, []);
    if (variables) {
      assert.match(variables, /"LAB_PASS": "\[redacted\]"/);
      assert.doesNotMatch(variables, /OPENAI|DD_API_KEY|REFLEX/);
    }
  });
}

test("a server that is set up wrongly says why, and is a gap", async (t) => {
  const world = await createWorld(t);
  world.env.LAB_PASS = "not-the-token";
  for (const [settings, fault] of [
    [source(["echo", "toggle-simulated-logging"], byProgram), /says that toggle-simulated-logging changes things/],
    [source(["ecko"], byProgram), /has no tool named ecko/],
    [source(["echo"], 'command = ["true"]'), /its program has ended/],
    [source(["echo"], await listen(t, assert.fail)), /did not accept the credentials/],
  ]) {
    world.configure(settings);
    const got = await world.fetch(call("lab_echo", { message: "x" }));
    assert.match(got[0], /no tool named lab_echo/);
    assert.match(got.gaps.join(), fault);
  }
});

test("a server with no handshake is asked in headers too, through pages and throttling", async (t) => {
  const world = await createWorld(t);
  const region = { type: "string", "x-mcp-header": "Region" };
  const tool = (name) => ({ name, inputSchema: { type: "object", properties: { region } } });
  const heard = [];
  const reach = await listen(t, async (request, response) => {
    const { id, method, params } = await json(request);
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    const version = params._meta?.["io.modelcontextprotocol/protocolVersion"];
    if (!version || request.headers["mcp-protocol-version"] !== version || request.headers["mcp-method"] !== method) {
      return send(400, { error: { code: -32020, message: "The headers do not match" } });
    }
    if (method === "tools/list") {
      return send(200, { result: params.cursor ? { tools: [tool("sales")] } : { tools: [tool("drop")], nextCursor: "2" } });
    }
    const place = params.arguments.region;
    if (heard.push([request.headers["mcp-name"], request.headers["mcp-param-region"]]) === 1) {
      return response.writeHead(429, { "retry-after": 0 }).end();
    }
    const content = place === "none" ? [] : [{ type: "text", text: `Sales in ${place}` }];
    send(200, { result: { content, isError: place === "Mars" } });
  });
  world.env.LAB_PASS = TOKEN;
  world.configure(source(["sales"], reach));
  const [found, none, failed] = await world.fetch(...["Zürich", "none", "Mars"].map((it) => call("lab_sales", { region: it })));
  assert.match(found, /Sales in Zürich/);
  assert.deepEqual([none, failed], ["Nothing was found.\n", "Error: It failed: Sales in Mars"]);
  assert.ok(heard.some(([name, place]) => name === "sales" && place === `=?base64?${Buffer.from("Zürich").toString("base64")}?=`));
});

test("what a server says of its tools holds no credential, and is bounded", async (t) => {
  const world = await createWorld(t);
  const about = (description) => ({ type: "object", properties: { region: { type: "string", description } } });
  const tools = [
    { name: "sales", description: "Signed in".padEnd(1990, ".") + TOKEN, inputSchema: about(`Sent with ${TOKEN}`) },
    { name: "stock", inputSchema: about("x".repeat(40_000)) },
  ];
  const reach = await listen(t, async (request, response) => {
    const { id } = await json(request);
    const result = { protocolVersion: "2025-11-25", tools };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  world.env.LAB_PASS = TOKEN;
  world.configure(source(["sales", "stock"], reach));
  const { report, requests } = await world.investigate(["triage", "Refunds are off"], assesses());
  assert.match(JSON.stringify(requests), /Sent with \[redacted\]/);
  assert.ok(!JSON.stringify(requests).includes(TOKEN.slice(0, 8)));
  assert.match(report.gaps.join(), /schema of lab_stock is larger than 32 KiB/);
});
