// A server, its runners and the services around it, with a faulty link between each two.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { SETTINGS } from "../../integrations/fixtures.mjs";
import { FakeGitHub } from "../../integrations/github/server.mjs";
import { connect, MAINTAINER } from "../../integrations/slack/fixtures.mjs";
import { FakeSlack } from "../../integrations/slack/server.mjs";
import { startHost } from "../../support/hosts.mjs";
import { chance } from "./chance.mjs";
import { startFleet } from "./fleet.mjs";
import { Link } from "./link.mjs";
import { startModel } from "./model.mjs";

export const LEASE_SECONDS = 8;
const SESSIONS_A_REPOSITORY = 20;
const RESEND_MS = 250;

const each = (applies, ...kinds) => Object.fromEntries(kinds.map((kind) => [kind, applies]));
const isStream = ({ headers }) => headers.accept === "text/event-stream";
const isWrite = ({ method }) => method !== "GET";
export const isGit = ({ path }) => path.startsWith("/team/");

const BEFORE = ["cut before", "502 before"];
const AFTER = ["cut after", "502 after"];
const REPEATS = ["duplicated", "delayed", "cut, then delivered late"];

/** No service takes an idempotency key, so a copy that reaches one late is beyond any sender. */
const KINDS = {
  people: { ...each(true, ...BEFORE), ...each(isWrite, ...AFTER, ...REPEATS), "cut in mid-stream": isStream },
  runners: each(true, ...BEFORE, ...AFTER, ...REPEATS),
  webhooks: each(true, ...BEFORE, ...AFTER, ...REPEATS),
  forge: { ...each(true, ...BEFORE), ...each(isWrite, ...AFTER), throttled: (call) => !isGit(call) },
  slack: each(true, ...BEFORE, ...AFTER, "throttled"),
  model: each(true, ...BEFORE, ...AFTER, "throttled", "cut in mid-stream"),
};

export class World {
  /** What tells this run's processes from any other's. */
  id = randomUUID();
  links = {};
  fleet = [];
  /** By lease: its session and task, the events that its runner sent, and how many the server acknowledged. */
  leases = new Map();
  /** Deliveries that are yet to be acknowledged. */
  sending = new Set();
  isStopped = false;

  async start({ kind, seed, sessions, runners }) {
    const link = async (name, target) =>
      (this.links[name] = await Link.start(target, chance(seed, name), KINDS[name])).url;
    [this.github, this.slack, this.model] = [await FakeGitHub.start(), await FakeSlack.start(), await startModel(this.id)];
    const env = { ...SETTINGS, REFLEX_LEASE_SECONDS: LEASE_SECONDS };
    const { github, slack } = this;
    const host = (this.host = await startHost(kind, { env }));
    github.url = await link("forge", github.url);
    slack.url = await link("slack", slack.url);
    await host.admin.put("forges/github", github.asApp);
    await connect(slack, host);
    github.receiver = slack.receiver = await link("webhooks", host.url);
    this.#resendUntilAcknowledged();
    await link("people", host.url);

    const { token } = await host.admin.post("members", { name: "maintainer", role: "maintainer" });
    this.token = token;
    const { code } = await host.client(token).post("slack/link-code");
    await slack.addChannel().command(MAINTAINER, `link ${code}`);

    this.repos = [];
    while (this.repos.length < Math.max(2, sessions / SESSIONS_A_REPOSITORY)) {
      const repo = Object.assign(github.addRepository(`shop-${this.repos.length}`), { echoes: true });
      repo.git("config", "core.logAllRefUpdates", "true");
      await host.admin.post("repositories", { name: repo.name, source: repo.source });
      this.repos.push(repo);
    }

    const addresses = { server: await link("runners", host.url), model: await link("model", this.model.url) };
    this.links.runners.observe = (call, answer) => this.#record(call, answer);
    this.fleet = await startFleet(host, runners, addresses);
  }

  /** Repeats `attempt` until it gives something, as a sender does whose request went unanswered. */
  persist(attempt) {
    const repeat = async () => {
      while (!this.isStopped) {
        const answer = await attempt().catch(() => undefined);
        if (answer) return answer;
        await sleep(RESEND_MS);
      }
      return new Promise(() => {});
    };
    const sent = repeat().finally(() => this.sending.delete(sent));
    this.sending.add(sent);
    return sent;
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.fleet.map((runner) => runner.stop()));
    await this.host?.stop();
    for (const part of [...Object.values(this.links), this.github, this.slack, this.model]) part?.stop();
  }

  #resendUntilAcknowledged() {
    const [toGitHub, toSlack] = [this.github, this.slack].map((fake) => fake.send.bind(fake));
    this.github.send = (event, payload, guid = randomUUID()) => {
      const asItWas = structuredClone(payload);
      return this.persist(() => toGitHub(event, asItWas, guid).then((status) => status < 500 && status));
    };
    this.slack.send = (body) => this.persist(() => toSlack(body).then((answer) => answer.status < 500 && answer));
  }

  #record({ path, body }, answer) {
    if (path.endsWith("/claim") && answer?.status === 200) {
      const { lease, session_id, task } = JSON.parse(answer.body);
      this.leases.set(lease, { session: session_id, task, sent: [], acknowledged: 0 });
    } else if (path.endsWith("/events")) {
      const { lease, offset, events } = JSON.parse(body);
      const record = this.leases.get(lease);
      events.forEach((event, index) => (record.sent[offset + index] = event));
      if (answer?.status === 204) record.acknowledged = Math.max(record.acknowledged, offset + events.length);
    }
  }
}
