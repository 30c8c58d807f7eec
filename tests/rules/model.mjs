// A scripted model on loopback. It is also the agents' proxy, so it hears of any other request.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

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
    for (const event of protocol.events(step, `step_${model.requests.length}`, body)) {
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

/** OpenAI's Responses API. */
export const responses = {
  path: "/v1/responses",
  events({ say, shell, tool, input }, id) {
    const call = shell
      ? { name: "exec_command", arguments: JSON.stringify({ cmd: shell, login: false }) }
      : { namespace: "mcp__reflex", name: tool, arguments: JSON.stringify(input) };
    const item = say
      ? { type: "message", id, role: "assistant", content: [{ type: "output_text", text: say }] }
      : { type: "function_call", id, call_id: id, ...call };
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

/** Anthropic's Messages API. */
export const messages = {
  path: "/v1/messages",
  events({ say, shell, tool, input }, id, { model }) {
    const partial_json = JSON.stringify(shell ? { command: shell } : input);
    const [content_block, delta] = say
      ? [
          { type: "text", text: "" },
          { type: "text_delta", text: say },
        ]
      : [
          { type: "tool_use", id, name: shell ? "Bash" : `mcp__reflex__${tool}`, input: {} },
          { type: "input_json_delta", partial_json },
        ];
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id, type: "message", role: "assistant", model, content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: say ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
  },
};
