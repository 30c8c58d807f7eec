// What the benchmarks in JavaScript share.

import { basename } from "node:path";
import { parseArgs } from "node:util";

/** Reads `--NAME VALUE` for each of `defaults`, as a number if its default is one. Answers `--help`. */
export function readOptions(defaults = {}) {
  const entries = Object.entries(defaults);
  const options = Object.fromEntries(entries.map(([name]) => [name, { type: "string" }]));
  const { values } = parseArgs({ options: { ...options, help: { type: "boolean" } } });
  if (values.help) {
    const flags = entries.map(([name, value]) => ` [--${name} ${value}]`).join("");
    console.log(`usage: scripts/bench ${basename(process.argv[1], ".mjs")}${flags}`);
    process.exit();
  }
  const read = ([name, usual]) => {
    const value = values[name] ?? usual;
    if (typeof usual !== "number") return [name, value];
    if (!/^\d+$/.test(value)) throw new Error(`--${name} takes a whole number`);
    return [name, Number(value)];
  };
  return Object.fromEntries(entries.map(read));
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
