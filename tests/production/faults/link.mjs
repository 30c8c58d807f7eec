// An HTTP proxy on loopback that mistreats some of the requests that pass through it.

import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { pipeline } from "node:stream/promises";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** The share of requests that meet a fault, and that share until each kind has come once. */
const [RATE, FIRST_RATE] = [0.04, 0.6];
const MAX_DELAY_MS = 3000;

/** What can befall a call. "After" means that the other side has acted on it. */
export const FAULTS = {
  "cut before": (call) => call.cut(),
  "cut after": (call) => call.ask().then(call.cut),
  "502 before": (call) => call.refuse(502),
  "502 after": (call) => call.ask().then(() => call.refuse(502)),
  throttled: (call) => call.refuse(429, { "retry-after": 1 }),
  duplicated: async (call) => call.answer((await Promise.all([call.ask(), call.ask()]))[1]),
  /** Later requests overtake it. */
  delayed: (call) => call.wait().then(call.pass),
  /** Its sender gives up and sends it again, and only then does the first copy arrive. */
  "cut, then delivered late": (call) => Promise.all([call.cut(), call.wait().then(call.ask)]),
  "cut in mid-stream": async (call) => {
    const upstream = await call.open();
    call.response.writeHead(upstream.statusCode, upstream.headers);
    const chunks = await upstream.take(2).toArray();
    upstream.destroy();
    // A cut loses only the end of what was sent: here, half of the last chunk.
    const sent = Buffer.concat(chunks);
    const lost = Math.ceil((chunks.at(-1)?.length ?? 0) / 2);
    await new Promise((done) => call.response.write(sent.subarray(0, sent.length - lost), done));
    call.cut();
  },
};

export class Link {
  /** How often each kind of fault has fired. */
  fired = new Map();
  calm = true;
  /** Is given each call that is read whole, and its answer if it got one. */
  observe;
  #traps = [];
  #busy = new Set();

  /** `kinds` maps the names of FAULTS to `true`, or to a test of the calls that they may befall. */
  static async start(target, chance, kinds) {
    const link = Object.assign(new Link(), { target, chance, kinds });
    for (const kind of Object.keys(kinds)) link.fired.set(kind, 0);
    link.server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const work = link.#serve(request, response).catch(() => response.destroy());
      link.#busy.add(work);
      void work.then(() => link.#busy.delete(work));
    });
    await once(link.server.listen(0, "127.0.0.1"), "listening");
    link.url = `http://127.0.0.1:${link.server.address().port}`;
    return link;
  }

  /** Has `act` take the place of the next call that `applies` to. */
  trap(applies, act) {
    this.#traps.push({ applies, act });
  }

  /** Ends the faults, and waits for what is being held back. */
  async becalm() {
    this.calm = true;
    await Promise.race([Promise.all(this.#busy), sleep(MAX_DELAY_MS)]);
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  #draw(call) {
    if (this.calm) return undefined;
    const trapped = this.#traps.findIndex(({ applies }) => applies(call));
    if (trapped >= 0) return this.#traps.splice(trapped, 1)[0].act;

    const applies = (kind) => this.kinds[kind] === true || this.kinds[kind](call);
    const possible = Object.keys(this.kinds).filter(applies);
    const untried = possible.filter((kind) => this.fired.get(kind) === 0);
    if (possible.length === 0 || !this.chance.happens(untried.length > 0 ? FIRST_RATE : RATE)) return undefined;
    const kind = this.chance.pick(untried.length > 0 ? untried : possible);
    this.fired.set(kind, this.fired.get(kind) + 1);
    return FAULTS[kind];
  }

  async #serve(request, response) {
    const { method, url: path, headers } = request;
    const body = await buffer(request);
    const call = {
      ...{ method, path, headers, body, response },
      cut: () => void response.destroy(),
      wait: () => sleep(this.chance.below(MAX_DELAY_MS)),
      refuse: (status, headers) => void response.writeHead(status, headers).end("Injected fault"),
      answer: ({ status, headers, body }) => void response.writeHead(status, headers).end(body),

      open: async () => {
        const sent = { ...headers, host: new URL(this.target).host, connection: "close" };
        const outgoing = send(new URL(path, this.target), { method, headers: sent, agent: false });
        const [upstream] = await once(outgoing.on("error", () => {}).end(body), "response");
        delete upstream.headers.connection;
        return upstream;
      },

      ask: async () => {
        let answer;
        try {
          const upstream = await call.open();
          answer = { status: upstream.statusCode, headers: upstream.headers, body: await buffer(upstream) };
          return answer;
        } finally {
          this.observe?.(call, answer);
        }
      },

      pass: async () => {
        if (headers.accept !== "text/event-stream") return call.answer(await call.ask());
        const upstream = await call.open();
        await pipeline(upstream, response.writeHead(upstream.statusCode, upstream.headers));
      },
    };
    await (this.#draw(call) ?? call.pass)(call);
  }
}
