// A model that answers from the conversation alone, so that any runner can resume any session.
//
// A request names wishes, such as `wish-7-0`. The model grants one by appending a line to the file
// of that name. A wish that was lost leaves no line, and one that was acted on twice leaves two.

import { once } from "node:events";
import { createServer } from "node:http";
import { ScriptedModel } from "../../models/model.mjs";

export const NEEDS_APPROVAL = "carefully";
/** Each grant leaves a process of this name running, which must end with its sandbox. */
export const stragglerOf = (run) => `straggler-${run}`;

const wishesIn = (items) => new Set(JSON.stringify(items).match(/wish-\d+-\d+/g));

function reply({ input, instructions }, run) {
  if (instructions.includes("You are reviewing")) return { say: { findings: [] } };
  const said = input.filter((it) => it.role === "user");
  if (instructions.includes("This is the planning step")) {
    const text = JSON.stringify(said);
    const isLarge = text.includes(NEEDS_APPROVAL) && !text.includes("Planning is over");
    return { say: { question: null, size: isLarge ? "large" : "small", plan: "Grant it." } };
  }
  const granted = wishesIn(input.filter((it) => it.type === "function_call"));
  const open = [...wishesIn(said).difference(granted)];
  if (open.length === 0) return { say: "Grant the wishes" };
  const grants = open.map((wish) => `echo granted >> ${wish}`).join("; ");
  const straggler = `setsid sh -c 'sleep 600; :' ${stragglerOf(run)} >/dev/null 2>&1 &`;
  return { calls: [{ name: "shell", input: { command: `${grants}; ${straggler}` } }] };
}

export async function startModel(run) {
  const model = new ScriptedModel([], { held: false });
  model.steps = { shift: () => (body) => reply(body, run) };
  const server = createServer((request, response) => model.serve(request.url, request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    faults: model.faults,
    stop: () => server.close().closeAllConnections(),
  };
}
