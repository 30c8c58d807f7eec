// Scripted reviewers. They work side by side, so each is known by its model's name, not by its turn.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { KEY, ScriptedModel } from "../models/model.mjs";

const ROLES = ["lead", "skeptic", "architect", "minimalist", "verifier"];

export const BASE = {
  "price.py": "def total(prices):\n    return sum(prices)\n",
  "AGENTS.md": "Prices are whole cents.\n",
};

/** `mean` divides by zero on an empty cart. `discount` looks unguarded, and is not. */
export const CHANGED = `def total(prices):
    return sum(prices)


def mean(prices):
    return total(prices) // len(prices)


def discount(price, percent):
    percent = min(percent, 100)
    return price - price * percent // 100
`;
export const MENDED = CHANGED.replace("len(prices)", "max(len(prices), 1)");

export const TRUE = {
  severity: "major",
  path: "price.py",
  symbol: "mean",
  quote: "return total(prices) // len(prices)",
  line: 2,
  problem: "An empty cart divides by zero.",
  remedy: "Return 0 for an empty cart.",
};
export const FALSE = {
  severity: "critical",
  path: "price.py",
  quote: "return price - price * percent // 100",
  problem: "A discount over 100% gives a negative price.",
};

export const finds = (...findings) => ({ say: { findings } });
export const rules = (verdict, reason = "I tried it.", more = {}) => ({ say: { verdict, reason, ...more } });
export const runs = (command) => ({ calls: [{ name: "shell", input: { command } }] });

/** It runs the code, and its verdict follows from what that printed. */
export function experiments({ task, outputs: [output] }) {
  const call = task.split("\n# ")[0].includes(FALSE.problem) ? "discount(100, 150)" : "mean([])";
  if (!output) return runs(`python3 -c 'import price; assert price.${call} >= 0'`);
  return output.includes("exited with 0") ? rules("refuted", "It gives 0.") : rules("confirmed", output.match(/\w+Error/)[0]);
}

/**
 * `panel.script` has a step, or a function that gives one, for each role. A role without one finds
 * nothing. `panel.asked` lists the requests.
 */
export async function startPanel(folder) {
  const model = new ScriptedModel([]);
  const panel = { script: {}, asked: [], faults: model.faults };
  async function step({ model: role, messages }) {
    const texts = (from) => messages.filter((it) => it.role === from).map((it) => it.content);
    const [task, ...later] = texts("user");
    const asked = { role, instructions: texts("system")[0], task, later, outputs: texts("tool") };
    panel.asked.push(Object.assign(asked, { text: JSON.stringify(messages) }));
    const scripted = panel.script[role] ?? finds();
    return typeof scripted === "function" ? scripted(asked) : scripted;
  }
  const server = createServer((request, response) => {
    model.steps.push(step);
    model.serve(request.url, request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const file = join(folder, "models.toml");
  panel.configure = (roles = {}, more = "") => {
    const chosen = ROLES.map((role) => `use.review.${role} = "${roles[role] ?? `local/${role}`}"`);
    const url = `http://127.0.0.1:${server.address().port}/v1`;
    const provider = `providers.local = { url = "${url}", key_variable = "LOCAL_KEY", retries = 0 }`;
    writeFileSync(file, [...chosen, 'use.build.review = "local/lead"', 'use.default = "local/other"', provider, more].join("\n"));
  };
  panel.configure();
  panel.env = { REFLEX_MODEL_SETTINGS: file, LOCAL_KEY: KEY };
  panel.play = (script) => Object.assign(panel, { script, asked: [] });
  panel.of = (role) => panel.asked.filter((it) => it.role === role);
  panel.stop = () => {
    server.close().closeAllConnections();
    assert.deepEqual(model.faults, []);
  };
  return panel;
}

/** An implementer that plans, writes one file and is done. */
export const builds = (path, content) => ({ text, outputs }) => {
  if (!text.includes("Guard it.")) return { say: { question: null, size: "small", plan: "Guard it." } };
  return outputs.length > 0 ? { say: "Guard the mean" } : { calls: [{ name: "write_file", input: { path, content } }] };
};
