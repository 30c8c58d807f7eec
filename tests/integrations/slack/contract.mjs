// What Slack asks of requests and sends itself: the types in its SDKs, and the limits in its docs.

import assert from "node:assert/strict";
import { conformer } from "../../support/schemas.mjs";

export const conform = conformer(new URL("../node_modules/.slack-schemas.json", import.meta.url));

/** `chat.postMessage` has `ChatPostMessageArguments`. */
export const typeOf = (method) => method.replaceAll(/(?:^|\.)(.)/g, (_, first) => first.toUpperCase());

export function* nodes(value) {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) yield value;
  for (const child of Object.values(value)) yield* nodes(child);
}

/** It also fails on anything that could ping, which Reflex has no reason to send. */
export function checkMessage({ text, blocks }) {
  assert.doesNotMatch(text, /[<>@]/);
  assert.ok(blocks.length >= 1 && blocks.length <= 50);
  assert.ok(JSON.stringify(blocks).length <= 13_000, "msg_blocks_too_long");
  for (const block of blocks) conform("KnownBlock", block);
  for (const node of nodes(blocks)) {
    assert.ok(!["mrkdwn", "markdown", "user", "usergroup", "broadcast"].includes(node.type), node.type);
    assert.ok(node.text !== "" && node.elements?.length !== 0, "invalid_blocks");
    assert.ok((node.block_id ?? "").length <= 255 && (node.value ?? "").length <= 2000);
    if (node.type === "button") assert.ok(node.text.text.length <= 75);
    if (node.type === "plain_text") assert.ok(node.text.length <= 3000);
  }
}

/** What a reader sees. A button is `[its label]`. */
export function shown({ blocks }) {
  const parts = (node) => {
    if (node.type === "button") return `[${node.text.text}]`;
    if (!node.elements) return node.text ?? node.url;
    return node.elements.map(parts).join("") + (node.type === "rich_text" ? "" : "\n");
  };
  return blocks.map(parts).join("").trim();
}
