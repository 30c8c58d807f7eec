// Chat Completions, with the limits of llama.cpp and of common chat templates.

import { ok } from "node:assert";
import { argumentsOf, fitsOpenAI, pieces } from "../contract.mjs";
import { errors as openAI } from "./responses.mjs";

export { keyOf } from "./responses.mjs";
export const path = "/v1/chat/completions";
export const terminator = "data: [DONE]\n\n";

const error = (code, type, message) => ({ error: { code, type, message } });
export const errors = {
  ...openAI,
  overloaded: () => [503, error(503, "unavailable_error", "Loading model")],
  context: () => [400, error(400, "exceed_context_size_error", "The request is too long.")],
};
export const streamError = error(500, "server_error", "The slot failed.");

export function check(body) {
  ok(!(body.tools && body.response_format), "a grammar cannot be combined with tools");
  if (body.response_format) fitsOpenAI(body.response_format.json_schema.schema);
  let unanswered = [];
  let previous;
  for (const { role, tool_calls = [], tool_call_id } of body.messages) {
    ok(role === "tool" || role !== previous, "roles must alternate");
    ok(tool_call_id === unanswered.shift(), "each call needs a tool message, in order");
    if (role === "assistant") unanswered = tool_calls.map((call) => call.id);
    for (const call of tool_calls) JSON.parse(call.function.arguments);
    previous = role;
  }
  ok(unanswered.length === 0, "a call has no tool message");
}

export function events(step, id, body) {
  const chunk = { id, object: "chat.completion.chunk", created: 0, model: body.model };
  const choice = (delta, finish_reason = null) => ({
    ...chunk,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const fragments = step.calls.flatMap((call, index) => [
    { index, id: `call_${id}_${index}`, type: "function", function: { name: call.name } },
    ...pieces(argumentsOf(call)).map((piece) => ({ index, function: { arguments: piece } })),
  ]);
  const { input, cacheRead, cacheWrite, output } = step.usage;
  const usage = {
    prompt_tokens: input + cacheRead + cacheWrite,
    prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    completion_tokens: output,
    total_tokens: input + cacheRead + cacheWrite + output,
  };
  const field = step.stop === "refusal" ? "refusal" : "content";
  return [
    choice({ role: "assistant" }),
    ...pieces(step.say).map((piece) => choice({ [field]: piece })),
    ...fragments.map((fragment) => choice({ tool_calls: [fragment] })),
    choice({}, step.stop === "cut_off" ? "length" : step.calls.length ? "tool_calls" : "stop"),
    ...(body.stream_options?.include_usage ? [{ ...chunk, choices: [], usage }] : []),
  ];
}
