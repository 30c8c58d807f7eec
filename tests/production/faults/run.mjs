// node tests/production/faults/run.mjs [--host native|cloudflare] [--seed N] [--sessions N] [--logs FILE]

import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { run } from "./harness.mjs";
import { World } from "./world.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: { host: text("native"), seed: text(String(Date.now())), sessions: text("1000"), logs: text(undefined) },
});
const options = { kind: values.host, seed: values.seed, sessions: Number(values.sessions), runners: 8 };

const world = new World();
try {
  await world.start(options);
  const { breaches, logs } = await run(world, options, console.log);
  for (const { promise, detail } of breaches) console.log(`BREACH ${promise}: ${detail}`);
  if (values.logs) writeFileSync(values.logs, logs.join("\n"));
  process.exitCode = breaches.length > 0 ? 1 : 0;
} finally {
  await world.stop();
}
