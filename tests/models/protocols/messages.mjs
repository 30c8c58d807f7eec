// Anthropic Messages.

import { deepStrictEqual, ok } from "node:assert";
import { createHash } from "node:crypto";
import { argumentsOf, fitsAnthropic, pieces } from "../contract.mjs";

export const path = "/v1/messages";
export const keyOf = (headers) => headers["x-api-key"];

const error = (type, message) => ({ type: "error", error: { type, message } });
export const errors = {
  invalid: (message) => [400, error("invalid_request_error", message)],
  unauthorized: (key) => [401, error("authentication_error", `invalid x-api-key ${key}`)],
  throttled: () => [429, error("rate_limit_error", "This request would exceed the rate limit.")],
  billing: () => errors.invalid("Your credit balance is too low to access the API."),
  overloaded: () => [529, error("overloaded_error", "Overloaded")],
  context: () => errors.invalid("prompt is too long: 210000 tokens > 200000 maximum"),
};
export const streamError = error("overloaded_error", "Overloaded");

const STOPS = {
  cut_off: "max_tokens",
  refusal: "refusal",
  paused: "pause_turn",
  garbled: "schema_enforcement_failed",
  context: "model_context_window_exceeded",
};

/** A thinking block is signed over all that came before it. */
const signer = ({ model, system, tools }) =>
  createHash("sha256").update(JSON.stringify([model, system, tools]));

export function check(body, headers, issued) {
  ok(headers["anthropic-version"] === "2026-10-21", "anthropic-version is not 2026-10-21");
  ok(!["any", "tool"].includes(body.tool_choice?.type), "tool_choice cannot be forced");
  if (body.output_config?.format) fitsAnthropic(body.output_config.format.schema);
  ok(body.messages[0].role === "user", "the first message is not the user's");
  ok(body.messages.at(-1).role === "user" || issued.get("paused"), "prefill is not supported");

  const prefix = signer(body);
  let unanswered = [];
  for (const message of body.messages) {
    const { content } = message;
    ok(content.length > 0, "a message is empty");
    const results = content.filter((block) => block.type === "tool_result");
    deepStrictEqual(results, content.slice(0, results.length), "tool results must come first");
    const answered = results.map((block) => block.tool_use_id);
    deepStrictEqual(answered, unanswered, "each tool_use needs a result in the next message");
    unanswered = content.filter((block) => block.type === "tool_use").map((block) => block.id);
    for (const block of [...content, ...results.flatMap((result) => result.content)]) {
      if (block.type === "text") ok(block.text.trim(), "a text block is blank");
      if (block.type === "tool_use") ok(block.input?.constructor === Object, "input is no object");
    }
    if (content[0].type === "thinking") {
      ok(content[0].signature === prefix.copy().digest("hex"), "the thinking's prefix changed");
      ok(content[0].thinking === "Let me think.", "the thinking was changed");
    }
    prefix.update(JSON.stringify(message));
  }
}

export function events(step, id, body, issued) {
  issued.set("paused", step.stop === "paused");
  const prefix = signer(body);
  for (const message of body.messages) prefix.update(JSON.stringify(message));
  const thinking = [
    { type: "thinking", thinking: "", signature: "" },
    ...pieces("Let me think.").map((thinking) => ({ type: "thinking_delta", thinking })),
    { type: "signature_delta", signature: prefix.digest("hex") },
  ];
  const text = [
    { type: "text", text: "", citations: null },
    ...pieces(step.say).map((text) => ({ type: "text_delta", text })),
  ];
  const use = (call, n) => [
    {
      type: "tool_use",
      id: `toolu_${id}_${n}`,
      name: call.name,
      input: {},
      caller: { type: "direct" },
    },
    ...pieces(argumentsOf(call)).map((partial_json) => ({
      type: "input_json_delta",
      partial_json,
    })),
  ];
  const blocks = [thinking, ...(step.say ? [text] : []), ...step.calls.map(use)];

  const counts = {
    input_tokens: step.usage.input,
    cache_read_input_tokens: step.usage.cacheRead,
    cache_creation_input_tokens: step.usage.cacheWrite,
    ...{ output_tokens: 1, output_tokens_details: null, server_tool_use: null },
  };
  const ending = { stop_reason: null, stop_details: null, stop_sequence: null, container: null };
  const message = {
    ...{ id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [] },
    ...ending,
    diagnostics: null,
    usage: {
      ...counts,
      cache_creation: null,
      inference_geo: null,
      service_tier: null,
      speed: null,
    },
  };
  const refusal = { type: "refusal", category: null, explanation: step.say };
  return [
    { type: "message_start", message },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: {
        ...ending,
        stop_reason: STOPS[step.stop] ?? (step.calls.length ? "tool_use" : "end_turn"),
        stop_details: step.stop === "refusal" ? refusal : null,
      },
      usage: { ...counts, input_tokens: null, output_tokens: step.usage.output },
    },
    { type: "message_stop" },
  ];
}
