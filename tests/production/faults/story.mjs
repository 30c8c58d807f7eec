// One person's request, from asking for it to seeing its pull request.

import assert from "node:assert/strict";
import { until } from "../../support/process.mjs";
import { Api, GitHub, Slack } from "./channels.mjs";
import { NEEDS_APPROVAL } from "./model.mjs";
import { Watcher } from "./watcher.mjs";

const PATIENCE_SECONDS = 300;
/** The one failure that the faults excuse: a job that has lost three runners waits for a person. */
const EXCUSED = /Runners stopped answering/;

/** Taken in turn, so that a short run has them all. */
const PLOTS = [
  { Channel: Api, approves: true, followsUp: "after" },
  { Channel: GitHub, approves: true },
  { Channel: Slack, approves: true },
  { Channel: Api, teaches: true, approves: true },
  { Channel: GitHub, followsUp: "during" },
  { Channel: Slack, followsUp: "during" },
  { Channel: Api, followsUp: "during" },
  { Channel: GitHub },
  { Channel: Slack },
  { Channel: Api, cancels: true },
];

export class Story {
  /** Those that Reflex has acknowledged. The first is in the request. */
  wishes = [];
  retries = 0;

  constructor(world, number, chance) {
    const { Channel, ...plot } = PLOTS[number % PLOTS.length];
    Object.assign(this, plot, { world, number, chance, name: `story-${number}-end`, repo: chance.pick(world.repos) });
    this.api = new Api(this);
    this.channel = new Channel(this);
  }

  get label() {
    return `${this.name} (${this.channel.constructor.name}, ${this.session})`;
  }

  until(probe, what) {
    return until(probe, what, PATIENCE_SECONDS);
  }

  /** What went wrong is left in `problem`. */
  async play() {
    try {
      this.session = await (this.teaches ? this.#teach() : this.#ask());
      this.watcher = new Watcher(this.world, this.session);
      await this.#steer();
      if (!this.teaches && this.status === "completed") await this.#receive();
    } catch (error) {
      this.problem = error.message;
    }
    this.watcher?.stop();
  }

  #wish() {
    this.wishes.push(`wish-${this.number}-${this.wishes.length}`);
    return `grant ${this.wishes.at(-1)}`;
  }

  #ask() {
    return this.channel.start(`${this.name}: ${this.#wish()} ${this.approves ? NEEDS_APPROVAL : "now"}`);
  }

  #teach() {
    // No two lessons share a name: they would widen one rule, and the later would be refused.
    const code = (module, name) => `def refund(order):\n    ${module}_${this.number}.${name}_${this.number}(order.id)\n    return order\n`;
    const files = [{ path: "refunds.py", before: code("legacy", "charge"), after: code("billing", "settle") }];
    return this.api.begin({ kind: "learn", correction: { versions: { from: "files", files }, words: this.name } });
  }

  /** Acts on each event in turn, until the session has ended with every message heard. */
  async #steer() {
    let heard = 1;
    for (let next = 0; ; next++) {
      const { seq, body } = await this.until(() => this.watcher.events[next], `event ${next + 1}`);
      const isAtWork = body.type === "phase_started" && body.phase === "implement";
      if (body.type === "person_said") heard++;
      if (body.type === "approval_requested") await this.channel.approve(seq);
      if (isAtWork && this.cancels) await this.api.post(`sessions/${this.session}/cancel`);
      if (this.wishes.length === 1 && { during: isAtWork, after: body.status === "completed" }[this.followsUp]) {
        await Promise.all([this.channel.say(this.#wish()), this.channel.say(this.#wish())]);
      }
      if (body.type !== "status_changed") continue;
      this.status = body.status;
      if (body.status === "failed" && EXCUSED.test(body.message)) {
        this.retries++;
        await this.api.post(`sessions/${this.session}/retry`);
      } else if (body.status === "completed" || (body.status === "cancelled" && this.cancels)) {
        if (heard >= this.wishes.length) return;
      } else {
        assert.ok(["queued", "running", "waiting"].includes(body.status), `${body.status}: ${body.message}`);
      }
    }
  }

  get pulls() {
    return this.repo.pulls.filter(({ branch }) => branch.startsWith(`reflex/${this.name}`));
  }

  async #receive() {
    const pull = await this.until(() => this.pulls[0], "a pull request");
    await this.until(() => this.channel.showsDone(), "word that it is done");
    await this.repo.close(pull, false);
  }
}
