// A scripted model on loopback. It is also the agents' proxy, so it hears of any other request.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import * as messagesApi from "../models/protocols/messages.mjs";
import * as responsesApi from "../models/protocols/responses.mjs";

const usage = { input: 1, cacheRead: 0, cacheWrite: 0, output: 1 };

/**
 * Answers each request to `protocol.path` with the next step of `model.script`:
 * `{ say }`, `{ shell }` or `{ tool, input }`.
 */
export async function startModel(t, protocol) {
  const model = { script: [], requests: [], strays: [] };
  const server = createServer(async (request, response) => {
    if (request.url.split("?")[0] !== protocol.path) {
      if (!request.url.startsWith("/")) model.strays.push(request.url);
      return response.writeHead(404).end();
    }
    const body = await json(request);
    model.requests.push(body);
    const step = model.script.shift();
    if (!step) return response.writeHead(400).end("The script has ended.");
    response.writeHead(200, { "content-type": "text/event-stream" });
    const reply = { say: step.say ?? "", calls: step.say ? [] : [protocol.call(step)], usage };
    for (const event of protocol.events(reply, `${model.requests.length}`, body, new Map())) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  server.on("connect", (request, socket) => {
    model.strays.push(request.url);
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}

/** How Codex calls its tools. */
export const responses = {
  ...responsesApi,
  call: ({ shell, tool, input }) =>
    shell ? { name: "exec_command", input: { cmd: shell, login: false } } : { name: tool, input },
  events(...given) {
    const events = responsesApi.events(...given);
    for (const { item } of events) {
      if (item?.name && item.name !== "exec_command") item.namespace = "mcp__reflex";
    }
    return events;
  },
};

/** How Claude Code calls its tools. */
export const messages = {
  ...messagesApi,
  call: ({ shell, tool, input }) =>
    shell ? { name: "Bash", input: { command: shell } } : { name: `mcp__reflex__${tool}`, input },
};
