// OpenAI Responses.

import { deepStrictEqual, ok } from "node:assert";
import { argumentsOf, fitsOpenAI, pieces } from "../contract.mjs";

export const path = "/v1/responses";
export const keyOf = (headers) => headers.authorization?.replace(/^Bearer /, "");

const error = (code, message, type = "invalid_request_error") => ({
  error: { message, type, param: null, code },
});
export const errors = {
  invalid: (message) => [400, error(null, message)],
  unauthorized: (key) => [401, error("invalid_api_key", `Incorrect API key provided: ${key}.`)],
  throttled: () => [429, error("rate_limit_exceeded", "Rate limit reached.", "tokens")],
  billing: () => [429, error("insufficient_quota", "You exceeded your current quota.")],
  overloaded: () => [503, error(null, "The engine is currently overloaded.", "server_error")],
  context: () => [400, error("context_length_exceeded", "Your input is too long.")],
};
export const streamError = {
  type: "error",
  code: "server_error",
  message: "An error occurred.",
  param: null,
  sequence_number: 1,
};

/** `issued` holds the output of each earlier response. */
export function check(body, _headers, issued) {
  ok(body.store === false, "the provider would keep the conversation");
  ok(body.max_output_tokens >= 16, "max_output_tokens is below 16");
  for (const tool of body.tools ?? []) if (tool.strict) fitsOpenAI(tool.parameters);
  if (body.text?.format?.strict) fitsOpenAI(body.text.format.schema);

  const ids = (type) => body.input.filter((it) => it.type === type).map((it) => it.call_id);
  deepStrictEqual(ids("function_call_output"), ids("function_call"), "a call has no output");
  ok(new Set(ids("function_call")).size === ids("function_call").length, "a call id is reused");
  for (let at = 0; at < body.input.length; at++) {
    const { id } = body.input[at];
    if (!id) continue;
    const output = issued.get(id);
    ok(output, `item ${id} is unknown, or lacks its reasoning item`);
    deepStrictEqual(body.input.slice(at, at + output.length), output, "an item was changed");
    at += output.length - 1;
  }
}

export function events(step, id, body, issued) {
  const status = step.stop === "cut_off" ? "incomplete" : "completed";
  const message = (part) => ({
    type: "message",
    id: `msg_${id}`,
    role: "assistant",
    status,
    phase: step.calls.length ? "commentary" : "final_answer",
    content: [part],
  });
  const output = [{ type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: `e${id}` }];
  if (step.stop === "refusal") output.push(message({ type: "refusal", refusal: step.say }));
  else if (step.say) output.push(message({ type: "output_text", text: step.say, annotations: [] }));
  for (const [n, call] of step.calls.entries()) {
    const ids = { id: `fc_${id}_${n}`, call_id: `call_${id}_${n}` };
    const given = call.code
      ? { type: "custom_tool_call", input: call.code }
      : { type: "function_call", arguments: argumentsOf(call) };
    output.push({ ...ids, name: call.name, ...given });
  }
  issued.set(output[0].id, output);

  const { input, cacheRead, cacheWrite, output: written } = step.usage;
  const response = {
    ...{ id: `resp_${id}`, object: "response", created_at: 0, model: body.model, output_text: "" },
    ...{ error: null, instructions: null, metadata: null, temperature: null, top_p: null },
    ...{ parallel_tool_calls: true, tool_choice: "auto", tools: [], status, output: [] },
    access_programs: null,
    incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
    usage: {
      input_tokens: input + cacheRead + cacheWrite,
      input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
      output_tokens: written,
      output_tokens_details: { reasoning_tokens: 1 },
      total_tokens: input + cacheRead + cacheWrite + written,
    },
  };
  const deltas = (item, output_index) =>
    pieces(item.content?.[0].text ?? "").map((delta) => ({
      type: "response.output_text.delta",
      ...{ item_id: item.id, output_index, content_index: 0, delta, logprobs: [] },
    }));
  return [
    { type: "response.created", response: { ...response, status: "in_progress" } },
    ...output.flatMap((item, output_index) => [
      ...deltas(item, output_index),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: `response.${status}`, response: { ...response, output } },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}
