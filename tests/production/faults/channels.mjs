// The three ways in which a person asks for work. Each method ends once Reflex has acknowledged it.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { REFLEX } from "../../integrations/slack/channel.mjs";
import { shown } from "../../integrations/slack/contract.mjs";
import { MAINTAINER } from "../../integrations/slack/fixtures.mjs";

export class Api {
  constructor(story) {
    this.story = story;
  }

  /** A request that is sent again can find its own work done, and be told so with a 409. */
  async post(path, body) {
    const { world } = this.story;
    const headers = {
      authorization: `Bearer ${world.token}`,
      "content-type": "application/json",
      "idempotency-key": randomUUID(),
    };
    const { status, text } = await world.persist(async () => {
      const url = `${world.links.people.url}/api/v1/${path}`;
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      const text = await response.text();
      return response.status < 500 && { status: response.status, text };
    });
    const mayConflict = /\/(decision|cancel|retry)$/.test(path);
    assert.ok(status < 300 || (status === 409 && mayConflict), `POST ${path}: ${status} ${text}`);
    return JSON.parse(text);
  }

  async begin(task) {
    return (await this.post("sessions", { repository: this.story.repo.name, task })).id;
  }

  start(text) {
    return this.begin({ kind: "build", request: { text } });
  }

  approve(proposal_seq) {
    return this.post(`sessions/${this.story.session}/decision`, { verdict: "approve", proposal_seq });
  }

  say(text) {
    return this.post(`sessions/${this.story.session}/messages`, { text });
  }

  /** The names of what Reflex has posted for this story. */
  posts() {
    return [];
  }

  showsDone() {
    return true;
  }
}

export class GitHub {
  constructor(story) {
    this.story = story;
  }

  async start(text) {
    this.issue = await this.story.repo.openIssue(this.story.name, `@reflex ${text}`);
    return this.story.until(() => this.posts()[0], "a status comment");
  }

  async approve() {
    await this.story.until(() => this.#status().includes("has a plan"), "the plan in the status comment");
    await this.say("approve");
  }

  say(text) {
    return this.story.repo.say(this.issue, `@reflex ${text}`);
  }

  posts() {
    return this.story.repo.said(this.issue).map((body) => /^<!-- reflex:(\S+)/.exec(body)[1]);
  }

  showsDone() {
    return /is done[^]*\/pull\/\d+/.test(this.#status());
  }

  #status() {
    return this.story.repo.said(this.issue)[0];
  }
}

export class Slack {
  constructor(story) {
    this.story = story;
    this.channel = story.world.slack.addChannel();
  }

  async start(text) {
    const request = `build repo:${this.story.repo.name} ${text}`;
    if (this.story.chance.happens(0.5)) await this.channel.command(MAINTAINER, request);
    else await this.channel.say(MAINTAINER, `${REFLEX} ${request}`);
    return (await this.story.until(() => this.posts()[0], "a card")).split("/")[0];
  }

  async approve() {
    const find = () => this.channel.posts.findLast((post) => shown(post).includes("[Approve]"));
    await this.channel.press(MAINTAINER, await this.story.until(find, "an Approve button"), "Approve");
  }

  say(text) {
    return this.channel.say(MAINTAINER, text, this.channel.messages[0]);
  }

  posts() {
    return this.channel.posts.map((post) => post.blocks[0].block_id);
  }

  showsDone() {
    const [card, ...others] = this.channel.posts.map(shown);
    return card.includes("is done") && others.at(-1)?.includes("ready for review");
  }
}
