// The part of Slack's Web API that Reflex calls.

import assert from "node:assert/strict";
import { checkMessage } from "./contract.mjs";

export const BOT = { user: "UREFLEX", bot_id: "BREFLEX" };
/** Small, so that every list has pages. */
const PAGE = 3;

/** An `ok: false`, or with `status` an HTTP error. */
export class Refusal extends Error {
  constructor(error, status = 200, headers = {}) {
    super(error);
    Object.assign(this, { status, headers });
  }
}

function paged(name, items, cursor = "0") {
  const end = Number(cursor) + PAGE;
  const next_cursor = end < items.length ? String(end) : "";
  return { [name]: items.slice(Number(cursor), end), response_metadata: { next_cursor } };
}

function joined(slack, id) {
  const channel = slack.channels.get(id);
  if (!channel) throw new Refusal("channel_not_found");
  if (!channel.info.is_member && !channel.info.is_im) throw new Refusal("not_in_channel");
  return channel;
}

const since = (oldest = 0) => (message) => Number(message.ts) > Number(oldest);

export const METHODS = {
  "auth.test": (slack) => ({ team: "Shop", team_id: slack.team, user: "reflex", user_id: BOT.user }),

  "users.info": (_, { user }) => ({ user: { id: user, profile: { display_name: user.slice(1).toLowerCase() } } }),

  "users.conversations": (slack, { cursor }) => {
    const channels = [...slack.channels.values()].filter((it) => it.info.is_member);
    return paged("channels", channels.map(({ id, name }) => ({ id, name })), cursor);
  },

  "conversations.info": (slack, { channel }) => {
    const { id, name, info } = slack.channels.get(channel) ?? joined(slack, channel);
    return { channel: { id, name, ...info } };
  },

  "conversations.history": (slack, { channel, oldest, cursor }) => {
    const top = joined(slack, channel).messages.filter((it) => !it.thread_ts);
    return paged("messages", top.filter(since(oldest)).toReversed(), cursor);
  },

  "conversations.replies": (slack, { channel, ts, oldest, cursor }) => {
    const thread = joined(slack, channel).messages.filter((it) => (it.thread_ts ?? it.ts) === ts);
    if (thread.length === 0) throw new Refusal("thread_not_found");
    return paged("messages", thread.filter(since(oldest)), cursor);
  },

  "chat.postMessage": (slack, { channel, text, blocks, thread_ts, unfurl_links, unfurl_media }) => {
    checkMessage({ text, blocks });
    assert.deepEqual([unfurl_links, unfurl_media], [false, false]);
    const place = joined(slack, channel);
    const message = place.add({ ...BOT, text, blocks, thread_ts });
    // An app hears its own messages too. The server may be down by then.
    place.deliver(message).catch(() => {});
    return { channel, ts: message.ts };
  },

  "chat.update": (slack, { channel, ts, text, blocks }) => {
    checkMessage({ text, blocks });
    const message = joined(slack, channel).messages.find((it) => it.ts === ts);
    if (!message) throw new Refusal("message_not_found");
    assert.equal(message.user, BOT.user);
    Object.assign(message, { text, blocks });
    return { channel };
  },

  "chat.postEphemeral": (slack, { channel, user, ...message }) => {
    checkMessage(message);
    joined(slack, channel).notices.push({ user, ...message });
    return {};
  },
};
