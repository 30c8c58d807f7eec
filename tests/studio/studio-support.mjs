// A model that follows several scripts at once, and a Studio as its API shows it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { KEY, ScriptedModel } from "../models/model.mjs";
import { until } from "../support/process.mjs";

export const edits = (path, old, text) => ({ calls: [{ name: "edit_file", input: { path, old, new: text } }] });
export const writes = (path, content) => ({ calls: [{ name: "write_file", input: { path, content } }] });
export const runs = (command) => ({ calls: [{ name: "shell", input: { command } }] });

/** A step that waits until it is let go. `reached` resolves when the model is asked for it. */
export function held(step) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const hold = () => (reached.resolve(), released.promise.then(() => step));
  return Object.assign(hold, { reached: reached.promise, release: released.resolve });
}

/** Each request takes the next step of the script whose phrase comes last in it. */
export async function startModel(stack) {
  const scripts = new Map();
  const model = new ScriptedModel([]);
  const asked = new Map();
  function route(body) {
    const text = JSON.stringify(body.messages);
    const open = [...scripts].filter(([phrase, steps]) => steps.length > 0 && text.includes(phrase));
    const [phrase, steps] = open.toSorted(([a], [b]) => text.lastIndexOf(b) - text.lastIndexOf(a))[0] ?? [];
    asked.set(phrase, body);
    const step = steps?.shift();
    return typeof step === "function" ? step(body) : step;
  }
  model.steps = { shift: () => route };
  const server = createServer((request, response) => model.serve(request.url, request, response));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  const settings = join(stack.host.scratch, "models.toml");
  writeFileSync(
    settings,
    `use.build = "anthropic/scripted"
use.prototype = "anthropic/cheap"
providers.anthropic.url = "http://127.0.0.1:${server.address().port}"`,
  );
  return {
    faults: model.faults,
    on: (phrase, ...steps) => scripts.set(phrase, steps),
    /** The last request that this phrase's script answered, as text. */
    told: (phrase) => JSON.stringify(asked.get(phrase)),
    startRunner: ({ flags, env } = {}) =>
      stack.host.startRunner({
        roots: [join(stack.host.scratch, "repositories")],
        flags,
        env: { REFLEX_MODEL_SETTINGS: settings, ANTHROPIC_API_KEY: KEY, ...env },
      }),
    stop: () => server.close().closeAllConnections(),
  };
}

/** Starts a Studio, and follows its log until the server ends. */
export async function startStudio(api, repository, task = { kind: "studio" }) {
  const { id } = await api.post("sessions", { repository, task });
  return followStudio(api, id);
}

function followStudio(api, id) {
  const events = [];
  const follow = async () => {
    for await (const event of api.events(id, { query: `?follow=true&after=${events.length}` })) events.push(event);
  };
  follow().catch((error) => assert.equal(error.name, "TypeError", error));
  const news = (about, after = 0) =>
    events.flatMap(({ seq, body }) => (seq > after && body.news?.about === about ? [body.news] : []));
  const studio = {
    id,
    events,
    news,
    hears: (about, after) => until(() => news(about, after)[0], `the news "${about}"`),
    /** Resolves to the order's turn. */
    async order(order) {
      const given = () => events.filter(({ body }) => body.type === "studio_ordered");
      const earlier = given().length;
      await api.post(`sessions/${id}/orders`, order);
      return (await until(() => given()[earlier], "the order to be logged")).seq;
    },
    say: (text, thread) => studio.order({ action: "say", thread, message: { text } }),
    ended: (turn) => until(() => news("ended").find((it) => it.turn === turn), `turn ${turn} to end`),
    ask: async (text, thread) => studio.ended(await studio.say(text, thread)),
    undo: async (turn, everything) => studio.ended(await studio.order({ action: "undo", turn, everything })),
    file: async (path) => (await api.get(`sessions/${id}/files`)).texts[path],
    reaches: (status) =>
      until(async () => {
        const session = await api.get(`sessions/${id}`);
        assert.ok(session.status !== "failed" || status === "failed", session.summary);
        return session.status === status && session;
      }, `the session to be ${status}`),
    async sleep() {
      await studio.order({ action: "sleep" });
      await studio.reaches("completed");
    },
  };
  return studio;
}
