// Builds that stay at work for as long as a test looks at their preview.

import { request } from "node:http";
import { text } from "node:stream/consumers";
import { until } from "../support/process.mjs";
import { calls, plans } from "../web/support/model.mjs";

/** Resolves once the agent waits. `act` has it take one step and wait again. */
export async function heldBuild(stack, model, repository) {
  let next;
  const wait = () => (next = Promise.withResolvers()).promise;
  async function take(step) {
    const last = next;
    next = undefined;
    model.steps.push(wait);
    last?.resolve(step);
    await until(() => next, "the agent's next turn");
  }
  model.steps.push(plans("small", "Change it."));
  const held = take();
  const task = { kind: "build", request: { text: "Change the bakery." }, approve_plan: "never" };
  const { id } = await stack.host.admin.post("sessions", { repository, task });
  await held;
  return {
    id,
    act: take,
    write: (path, content) => take(calls("write_file", { path, content })),
    cancel: () => stack.host.admin.post(`sessions/${id}/cancel`),
  };
}

/** A request to a preview's host, which only browsers resolve by themselves. */
export function ask(address, { headers, body, ...options } = {}) {
  const { host, port, pathname, search } = new URL(address);
  const to = { host: "127.0.0.1", port, path: pathname + search, headers: { host, ...headers }, ...options };
  return new Promise((resolve, reject) => {
    request(to, (response) => {
      resolve({ status: response.statusCode, headers: response.headers, response, text: () => text(response) });
    })
      .on("upgrade", (response, socket) => resolve({ status: response.statusCode, socket }))
      .on("error", reject)
      .end(body);
  });
}

/** Follows a grant's or a share link's address, and then asks as its holder. */
export async function enter(address) {
  const { headers, response } = await ask(address);
  response.resume();
  const cookie = headers["set-cookie"][0].split(";")[0];
  const get = (path, options) => ask(new URL(path, address), { ...options, headers: { cookie, ...options?.headers } });
  async function status(path = "/") {
    const answer = await get(path);
    await answer.text();
    return answer.status;
  }
  return { cookie, get, status, reaches: (wanted) => until(async () => (await status()) === wanted, `status ${wanted}`) };
}
