// A stateful fake of GitHub Enterprise on loopback: its API, git over HTTP, and its webhooks.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHmac, generateKeyPairSync, randomUUID, verify } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { operation } from "./contract.mjs";
import { OAuth } from "./oauth.mjs";
import { Repository } from "./repository.mjs";
import { answerOnThreads, REVIEW_ROUTES } from "./reviews.mjs";
import { APP_ROUTES, Refusal, ROUTES } from "./routes.mjs";

const OPERATIONS = Object.entries({ ...APP_ROUTES, ...ROUTES, ...REVIEW_ROUTES }).map(([route, handle]) => ({
  ...operation(route),
  route,
  handle,
}));
/** Small, so that every list has pages. */
const PAGE = 3;
const KEYS = generateKeyPairSync("rsa", { modulusLength: 2048 });

export class FakeGitHub {
  app = { id: 7, slug: "reflex", pem: KEYS.privateKey.export({ type: "pkcs1", format: "pem" }) };
  webhookSecret = randomUUID();
  /** The server that gets its webhooks. While there is none, they are lost. */
  receiver;
  deliveries = [];
  manifestCodes = new Set();
  /** What each token is limited to, and the `user` of a plain one. */
  tokens = new Map();
  oauth = new OAuth(this.tokens);
  repositories = new Map();
  /** Each way in which a request broke GitHub's contract. A test wants none. */
  faults = [];
  /** The route and time of each call. */
  calls = [];
  /** By route, or as `POST git write`, what takes the next call's place. It is given a function that does the real thing. */
  intercepts = new Map();

  static async start() {
    const github = new FakeGitHub();
    github.folder = mkdtempSync(join(tmpdir(), "reflex-github-"));
    github.server = createServer((request, response) => github.#serve(request, response));
    await once(github.server.listen(0, "127.0.0.1"), "listening");
    github.url = `http://127.0.0.1:${github.server.address().port}`;
    return github;
  }

  stop() {
    this.server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The body with which an admin connects it. */
  get asApp() {
    const { id, pem } = this.app;
    return { url: this.url, app_id: id, private_key: pem, webhook_secret: this.webhookSecret };
  }

  addRepository(name) {
    return this.repositories.set(name, new Repository(this, name)).get(name);
  }

  /** Resolves to the receiver's status. */
  async send(event, payload, guid = randomUUID(), secret = this.webhookSecret) {
    const body = JSON.stringify(payload);
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": guid,
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    const response = this.receiver && (await fetch(`${this.receiver}/webhooks/github`, { method: "POST", headers, body }));
    await response?.arrayBuffer();
    const [id, status_code] = [this.deliveries.length + 1, response?.status ?? 502];
    this.deliveries.push({ id, guid, event, action: payload.action ?? null, payload, status_code });
    return status_code;
  }

  async #serve(request, response) {
    const url = new URL(request.url, this.url);
    const json = ({ status = 200, headers, body }) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    try {
      const bytes = await buffer(request);
      const [, area, name, id] = url.pathname.split("/");
      if (area === "login") return this.oauth.serve(request, url, bytes, response);
      if (area === "team") return this.#git(request, url, bytes, response);
      if (area === "logs") {
        assert.equal(request.headers.authorization, undefined, "a token followed a redirect");
        return response.end(this.repositories.get(name).runs[id - 1].log);
      }
      assert.match(request.headers["user-agent"], /^reflex/);
      assert.ok(request.headers["x-github-api-version"]);
      const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
      json(name === "graphql" ? this.#graphql(request, body) : await this.#rest(request, url, body));
    } catch (error) {
      if (!(error instanceof Refusal)) this.faults.push(error.message);
      json({ status: error.status ?? 500, headers: error.headers, body: { message: error.message } });
    }
  }

  async #rest(request, url, body) {
    const path = url.pathname.replace(/^\/api\/v3/, "");
    const called = OPERATIONS.find((it) => it.method === request.method && it.pattern.test(path));
    assert.ok(called, `the fake has no ${request.method} ${url.pathname}`);
    called.checkRequest(url.searchParams, body);
    this.calls.push({ route: called.route, at: Date.now() });
    const parameters = called.pattern.exec(path).groups ?? {};
    const user = called.route in APP_ROUTES ? undefined : this.#user(request, parameters.repo);
    if (!user && !parameters.code) this.#checkJwt(request);
    const repo = this.repositories.get(parameters.repo);
    if (parameters.repo && !repo) throw new Refusal(404, "Not Found");

    const handle = () => called.handle({ ...parameters, github: this, repo, user, body, query: url.searchParams });
    const intercept = this.intercepts.get(called.route) ?? ((real) => real());
    this.intercepts.delete(called.route);
    const given = await intercept(handle);
    if (!Array.isArray(given)) return called.answer(given);
    const pager = { deliveries: "cursor", alerts: "after" }[called.route.split("/").at(-1)] ?? "page";
    const page = Number(url.searchParams.get(pager) ?? 1);
    url.searchParams.set(pager, page + 1);
    const headers = given.length > page * PAGE ? { link: `<${url}>; rel="next"` } : {};
    return { ...called.answer(given.slice((page - 1) * PAGE, page * PAGE)), headers };
  }

  #graphql(request, { query, variables }) {
    const [name, number] = variables.id?.split("/") ?? [variables.name];
    this.#user(request, name);
    if (/reviewThread/i.test(query)) return { body: { data: answerOnThreads(this.repositories.get(name), query, variables) } };
    const [, verb] = /^mutation\(\$id: ID!\) \{ (\w+)\(input: \{ pullRequestId: \$id \}\)/.exec(query);
    const draft = { convertPullRequestToDraft: true, markPullRequestReadyForReview: false }[verb];
    assert.notEqual(draft, undefined, `the fake has no ${verb}`);
    this.repositories.get(name).issues[number - 1].draft = draft;
    return { body: { data: { [verb]: { clientMutationId: null } } } };
  }

  #user(request, repository) {
    const token = this.tokens.get(request.headers.authorization?.replace("Bearer ", ""));
    if (!token) throw new Refusal(401, "Bad credentials");
    if (token.user) return token.user;
    assert.deepEqual(token, { repository }, "the API is called with its repository's own token");
    return { id: 3, login: `${this.app.slug}[bot]`, type: "Bot" };
  }

  #checkJwt(request) {
    const [header, claims, signature] = request.headers.authorization.replace("Bearer ", "").split(".");
    if (!verify("sha256", `${header}.${claims}`, KEYS.publicKey, Buffer.from(signature, "base64url"))) {
      throw new Refusal(401, "A JSON web token could not be decoded");
    }
    const [{ alg }, { iss, iat, exp }] = [header, claims].map((it) => JSON.parse(Buffer.from(it, "base64url")));
    const now = Date.now() / 1000;
    assert.ok(alg === "RS256" && iss === this.app.id && iat < now && now < exp && exp <= now + 600);
  }

  #git(request, url, input, response) {
    const basic = request.headers.authorization?.replace("Basic ", "") ?? "";
    const token = this.tokens.get(atob(basic).split(":")[1]);
    const needed = url.href.includes("git-receive-pack") ? "write" : "read";
    // GitHub lets a token that writes read too. Reflex may use one so only to list the branches.
    const isFit = token?.contents === needed || (token?.contents === "write" && request.method === "GET");
    if (!url.pathname.startsWith(`/team/${token?.repository}.git/`) || !isFit) {
      throw new Refusal(401, "Bad credentials", { "www-authenticate": 'Basic realm="GitHub"' });
    }
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "reflex",
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const route = `${request.method} git ${needed}`;
    const intercept = this.intercepts.get(route) ?? ((real) => real());
    this.intercepts.delete(route);
    const { stdout } = intercept(() => spawnSync("git", ["http-backend"], { env, input, maxBuffer: Infinity }));
    const end = stdout.indexOf("\r\n\r\n");
    const headers = stdout.subarray(0, end).toString().split("\r\n").map((line) => line.split(": "));
    response.writeHead(200, Object.fromEntries(headers)).end(stdout.subarray(end + 4));
    const repo = this.repositories.get(token.repository);
    if (repo.echoes && needed === "write") void repo.announce();
  }
}
