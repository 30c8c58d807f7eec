// A scripted model that speaks all three protocols, and refuses what their makers would.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { conform } from "./contract.mjs";
import * as chat from "./protocols/chat.mjs";
import * as messages from "./protocols/messages.mjs";
import * as responses from "./protocols/responses.mjs";

export const KEY = "sk-scripted-0123456789";
const USAGE = { input: 100, cacheRead: 1000, cacheWrite: 10, output: 20 };
const STREAM = { "content-type": "text/event-stream; charset=utf-8" };

/**
 * Each request takes the next step, which may be a function of the request's body:
 *
 * - `{ say, calls: [{ name, input }] }`: a reply. An object in `say` is sent as JSON. For
 *   Responses, a call with `code` in place of `input` is one of a custom tool.
 * - with `stop`: "cut_off" or "refusal"; for Messages also "paused", "garbled" or "context".
 * - with `then`: the stream stops halfway, and then comes a "break", an "error" or a "hang".
 * - `{ error, retryAfter }`: "throttled", "billing", "overloaded" or "context".
 * - `{ raw: { status, headers, body, times } }`: just this, held to no schema.
 */
export class ScriptedModel {
  requests = [];
  /** Each way in which a request, or the script, broke the protocol. A test wants none. */
  faults = [];
  /** How many clients are waiting on a stream that hangs. */
  waiting = 0;
  #issued = new Map();

  /** Only Reflex's own requests are `held` to the contract. The makers' programs know better. */
  constructor(steps, { held = true } = {}) {
    this.held = held;
    this.steps = [...steps];
  }

  /** A model with a server of its own. With its `env`, Reflex uses it for everything. */
  static async start(steps = [], options = {}) {
    const model = new ScriptedModel(steps, options);
    const server = createServer((request, response) => model.serve(request.url, request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${server.address().port}`;
    const env = { REFLEX_MODEL: "openai", OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` };
    return Object.assign(model, { url, env, stop: () => server.close().closeAllConnections() });
  }

  /** Serves a request whose `path` starts at `/v1`. */
  async serve(path, request, response) {
    const protocols = Object.entries({ responses, messages, chat });
    const [name, protocol] = protocols.find(([, it]) => it.path === path) ?? [];
    if (!protocol) return response.writeHead(404).end("Not found");
    const refuse = ([status, body], headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));

    try {
      const body = await json(request);
      this.requests.push(body);
      const key = protocol.keyOf(request.headers);
      if (key !== KEY) return refuse(protocol.errors.unauthorized(key));
      if (this.held) {
        conform(name, "request", body);
        protocol.check(body, request.headers, this.#issued);
      }

      const next = this.steps.shift();
      const step = typeof next === "function" ? await next(body) : next;
      if (!step) throw new Error("the script has ended");
      if (step.error) {
        return refuse(protocol.errors[step.error](), { "retry-after": step.retryAfter ?? 0 });
      }
      if (step.raw) {
        const { status = 200, headers = STREAM, body = "", times = 1 } = step.raw;
        return response.writeHead(status, headers).end(body.repeat(times));
      }
      const say = typeof step.say === "object" ? JSON.stringify(step.say) : (step.say ?? "");
      const reply = { calls: [], usage: USAGE, ...step, say };
      const events = protocol.events(reply, `${this.requests.length}`, body, this.#issued);
      for (const event of events) conform(name, "event", event);
      this.#stream(response, protocol, events, step.then);
    } catch (fault) {
      this.faults.push(fault.message);
      refuse(protocol.errors.invalid(fault.message));
    }
  }

  #stream(response, protocol, events, then) {
    const sent = then ? events.slice(0, Math.ceil(events.length / 2)) : events;
    if (then === "error") sent.push(protocol.streamError);
    response.writeHead(200, STREAM).write(": keep-alive\n\n");
    for (const event of sent) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
    }
    if (then !== "hang") return response.end(then ? "" : protocol.terminator);
    this.waiting++;
    response.on("close", () => this.waiting--);
  }
}
