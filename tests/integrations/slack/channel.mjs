// A channel of the fake Slack, and what people do in it.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { checkMessage, conform, nodes, shown } from "./contract.mjs";
import { BOT } from "./methods.mjs";

export const REFLEX = `<@${BOT.user}>`;

export class Channel {
  messages = [];
  /** The messages that only their `user` sees. */
  notices = [];

  constructor(slack, id, info) {
    Object.assign(this, { slack, id, name: `shop-${id.toLowerCase()}`, info });
  }

  /** Adds a message, of which no event tells yet. */
  add(fields) {
    const message = { type: "message", ts: this.slack.newTs(), ...fields };
    this.messages.push(message);
    return message;
  }

  async say(user, text, thread, fields) {
    const message = this.add({ user, text, thread_ts: thread?.ts, ...fields });
    await this.deliver(message);
    return message;
  }

  /** Sends a message's events, of which a mention has two. */
  async deliver(message) {
    const event = { ...message, channel: this.id, event_ts: message.ts };
    const events = [["GenericMessageEvent", { ...event, channel_type: this.info.is_im ? "im" : "channel" }]];
    if (message.text.includes(REFLEX)) events.push(["AppMentionEvent", { ...event, type: "app_mention" }]);
    const send = async ([type, event]) => {
      if (!event.subtype) conform(type, event);
      assert.equal((await this.slack.send(this.slack.envelope(event))).status, 200);
    };
    await Promise.all(events.map(send));
  }

  commandBody(user_id, text) {
    const command = {
      token: "unused",
      command: "/reflex",
      text,
      user_id,
      user_name: user_id.slice(1).toLowerCase(),
      team_id: this.slack.team,
      team_domain: "shop",
      channel_id: this.id,
      channel_name: this.name,
      api_app_id: "AREFLEX",
      trigger_id: randomUUID(),
      response_url: `${this.slack.url}/respond/${this.id}/${user_id}`,
    };
    conform("SlashCommand", command);
    return String(new URLSearchParams(command));
  }

  /** Types `/reflex text`, and gives what was answered at once, if anything. */
  async command(user, text) {
    const { status, body } = await this.slack.send(this.commandBody(user, text));
    assert.equal(status, 200, body);
    if (!body) return undefined;
    const answer = JSON.parse(body);
    assert.notEqual(answer.response_type, "in_channel");
    checkMessage(answer);
    return shown(answer);
  }

  pressBody(user, message, label) {
    const button = [...nodes(message.blocks)].find((it) => it.type === "button" && it.text.text === label);
    assert.ok(button, `no [${label}] in ${shown(message)}`);
    const payload = {
      type: "block_actions",
      token: "unused",
      api_app_id: "AREFLEX",
      team: { id: this.slack.team, domain: "shop" },
      user: { id: user, username: user },
      channel: { id: this.id, name: this.name },
      container: { type: "message", message_ts: message.ts },
      message,
      actions: [{ ...button, style: undefined, block_id: "made-up", action_ts: this.slack.newTs() }],
      trigger_id: randomUUID(),
      response_url: `${this.slack.url}/respond/${this.id}/${user}`,
    };
    conform("BlockButtonAction", payload);
    return String(new URLSearchParams({ payload: JSON.stringify(payload) }));
  }

  async press(user, message, label) {
    assert.equal((await this.slack.send(this.pressBody(user, message, label))).status, 200);
  }

  /** Reflex's own messages. */
  get posts() {
    return this.messages.filter((it) => it.user === BOT.user);
  }
}
