// Wrangler is the only client of Cloudflare's API here, so its sign-in and variables all apply.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export const ROOT = join(import.meta.dirname, "../..");

const PROGRAM = join(ROOT, "tests/node_modules/wrangler/bin/wrangler.js");

/** A fault that the user can mend, which is shown without a stack. */
export class Refusal extends Error {}

export function projectConfig() {
  const { experimental_readRawConfig } = createRequire(join(ROOT, "tests/"))("wrangler");
  return experimental_readRawConfig({ config: join(ROOT, "wrangler.toml") }).rawConfig;
}

/** Runs wrangler in `folder`, where it finds the configuration once that is written. */
export function wranglerIn(folder) {
  const start = (args, stdio, variables) =>
    spawn(process.execPath, [PROGRAM, ...args], {
      cwd: folder,
      stdio,
      env: { ...process.env, WRANGLER_HIDE_BANNER: "true", ...variables },
    });
  const failure = (args, detail = "") =>
    new Refusal(`\`wrangler ${args.slice(0, 2).join(" ")}\` failed. ${detail}`.trim());

  return {
    /** Its output and its questions go to the terminal. */
    async run(args, variables) {
      const [code] = await once(start(args, "inherit", variables), "close");
      if (code !== 0) throw failure(args, "Mend the cause above, and run this again.");
    },

    /** Its answer, or `undefined` if it complains as `absent` says. Any other fault is thrown. */
    async ask(args, absent) {
      const child = start(args, ["ignore", "pipe", "pipe"], { WRANGLER_LOG: "log" });
      const [answer, complaint, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      // A notice, such as one about a proxy, may come before the JSON.
      if (code === 0) return JSON.parse(answer.slice(answer.search(/^[[{]/m)));
      if (absent?.test(complaint + answer)) return undefined;
      throw failure(args, `\n${(complaint + answer).trim()}`);
    },
  };
}
