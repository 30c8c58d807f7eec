// A stateful fake of Slack on loopback: its Web API, its files, and the requests that it signs.

import assert from "node:assert/strict";
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import verification from "@slack/bolt/dist/receivers/verify-request.js";
import { Channel } from "./channel.mjs";
import { checkMessage, conform, typeOf } from "./contract.mjs";
import { METHODS, Refusal } from "./methods.mjs";

/** The fields of a form that are not text. */
const JSON_FIELDS = ["blocks", "limit", "exclude_archived", "unfurl_links", "unfurl_media"];

export class FakeSlack {
  team = "TSHOP";
  token = `xoxb-${randomUUID()}`;
  signingSecret = randomBytes(16).toString("hex");
  /** What the token was granted. The tests take them from Reflex's manifest. */
  scopes = [];
  /** The server that gets its requests. */
  receiver;
  channels = new Map();
  /** Their contents, by name. */
  files = new Map();
  /** Each way in which a request broke Slack's contract. A test wants none. */
  faults = [];
  /** The method and time of each call. */
  calls = [];
  /** The id of the channel whose calls are recorded and intercepted. Earlier tests' may still come. */
  watched;
  /** By method, what takes the next call's place. It is given a function that does the real thing. */
  intercepts = new Map();
  #lastMicros = 0;

  static async start() {
    const slack = new FakeSlack();
    slack.server = createServer((request, response) => slack.#serve(request, response));
    await once(slack.server.listen(0, "127.0.0.1"), "listening");
    slack.url = `http://127.0.0.1:${slack.server.address().port}`;
    return slack;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** The body with which an admin connects it. */
  get asApp() {
    return { token: this.token, signing_secret: this.signingSecret, api_url: `${this.url}/api` };
  }

  addChannel(info = { is_member: true }) {
    const id = `${info.is_im ? "D" : "C"}${this.channels.size}`;
    return this.channels.set(id, new Channel(this, id, info)).get(id);
  }

  newTs() {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, ".$&");
  }

  envelope(event, team_id = this.team) {
    return JSON.stringify({ type: "event_callback", team_id, event_id: randomUUID(), event });
  }

  /** Resolves to the receiver's status and body. */
  async send(body, { secret = this.signingSecret, at = Date.now() } = {}) {
    const timestamp = Math.floor(at / 1000);
    const headers = {
      "content-type": body.startsWith("{") ? "application/json" : "application/x-www-form-urlencoded",
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`,
    };
    verification.verifySlackRequest({ signingSecret: secret, body, headers, nowMilliseconds: at });
    const response = await fetch(`${this.receiver}/webhooks/slack`, { method: "POST", headers, body });
    return { status: response.status, body: await response.text() };
  }

  async #serve(request, response) {
    const json = (body, status = 200, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    try {
      const [[, area, name, user], body] = [request.url.split("/"), await text(request)];
      if (area === "respond") {
        assert.equal(request.headers.authorization, undefined);
        checkMessage(JSON.parse(body));
        this.channels.get(name).notices.push({ user, ...JSON.parse(body) });
        return response.end("ok");
      }
      if (request.headers.authorization !== `Bearer ${this.token}`) throw new Refusal("invalid_auth");
      if (area === "files") return response.end(this.files.get(name));
      assert.equal(request.headers["content-type"], "application/x-www-form-urlencoded");
      json(await this.#call(name, new URLSearchParams(body)), 200, { "x-oauth-scopes": this.scopes.join() });
    } catch (error) {
      if (!(error instanceof Refusal)) this.faults.push(`${request.url}: ${error.message}`);
      json({ ok: false, error: error.message }, error.status ?? 500, error.headers);
    }
  }

  async #call(method, form) {
    assert.ok(METHODS[method], `the fake has no ${method}`);
    const typed = ([name, value]) => [name, JSON_FIELDS.includes(name) ? JSON.parse(value) : value];
    const args = Object.fromEntries([...form].map(typed));
    conform(`${typeOf(method)}Arguments`, args);
    let intercept = (real) => real();
    if (args.channel === this.watched) {
      this.calls.push({ method, at: Date.now() });
      intercept = this.intercepts.get(method) ?? intercept;
      this.intercepts.delete(method);
    }
    const answer = { ok: true, ...(await intercept(() => METHODS[method](this, args))) };
    // The SDK's types of answers are drawn from samples, which lack some kinds of block and message.
    const messages = answer.messages?.map((it) => ({ ...it, blocks: undefined, subtype: undefined }));
    conform(`${typeOf(method)}Response`, { ...answer, messages });
    return answer;
  }
}
