// Times `reflex review` under a model with a fixed latency: the lead with one sub-reviewer against
// the lead with three, and then changes of 300 and 3,000 files under an instant model. The cases
// take turns, and a time is the median of its runs.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { BASE, finds, startPanel } from "../../tests/review/support.mjs";
import { Project } from "../../tests/support/project.mjs";
import { median, readOptions } from "./support.mjs";

// `latency` is in milliseconds.
const options = readOptions({ runs: 5, latency: 1000 });

const cleanUps = [];

/** A branch that adds `files` files of `lines` lines each. */
async function branch(files, lines) {
  const project = await Project.create({ after: (cleanUp) => cleanUps.push(cleanUp) });
  for (const [path, text] of Object.entries(BASE)) project.write(path, text);
  await project.commit("Add prices");
  await project.git("switch", "--create", "rates");
  for (let file = 0; file < files; file++) {
    const text = Array.from({ length: lines }, (_, line) => `RATE_${line} = ${file}\n`).join("");
    project.write(`rates/${file}.py`, text);
  }
  await project.commit("Add rates");
  return project;
}

try {
  const [usual, large, huge] = [await branch(10, 40), await branch(300, 10), await branch(3000, 10)];
  const panel = await startPanel(usual.scratch);
  cleanUps.push(panel.stop);
  // A search, a read and an answer.
  const works = (latency) => async ({ outputs }) => {
    await sleep(latency);
    const calls = [
      { name: "search", input: { pattern: "total" } },
      { name: "read_file", input: { path: "price.py" } },
    ];
    return outputs.length < calls.length ? { calls: [calls[outputs.length]] } : finds();
  };
  const latency = options.latency;
  const cases = {
    "Lead alone": [usual, latency, { skeptic: "none", architect: "none", minimalist: "none" }],
    "One sub-reviewer": [usual, latency, { architect: "none", minimalist: "none" }],
    "Three sub-reviewers": [usual, latency, {}],
    "300 files, instant model": [large, 0, {}],
    "3,000 files, instant model": [huge, 0, {}],
  };
  const [times, requests] = [new Map(Object.keys(cases).map((name) => [name, []])), new Map()];
  for (let run = 0; run < options.runs; run++) {
    for (const [name, [project, wait, roles]] of Object.entries(cases)) {
      const step = works(wait);
      panel.configure(roles);
      panel.play({ lead: step, skeptic: step, architect: step, minimalist: step });
      const started = performance.now();
      const output = await project.succeed("reflex", ["review"], { env: panel.env });
      times.get(name).push((performance.now() - started) / 1000);
      assert.match(output, /No serious findings$/);
      requests.set(name, panel.asked.length);
    }
  }
  for (const [name, all] of times) {
    console.log(`${name}: ${median(all).toFixed(2)} s, ${requests.get(name)} requests`);
  }
  const [, one, three] = [...times.values()].map(median);
  const floor = (3 * latency) / 1000;
  console.log(`Three take ${(three / one).toFixed(2)}x one, and ${(three / floor).toFixed(2)}x the model's own ${floor} s`);
} finally {
  cleanUps.reverse().forEach((cleanUp) => cleanUp());
}
