// A developer's clone, in which people and coding agents commit.

import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const PERSON = { name: "Developer", email: "developer@example.com" };
export const AGENT = { name: "Copilot", email: "agent@example.com" };

/** `pushed` is called after each push. */
export async function cloneOf(source, scratch, pushed = () => {}) {
  const folder = mkdtempSync(join(scratch, "clone-"));
  async function gitAs({ name, email }, ...args) {
    const identity = ["-c", `user.name=${name}`, "-c", `user.email=${email}`];
    return (await promisify(execFile)("git", ["-C", folder, ...identity, ...args])).stdout.trim();
  }
  const git = (...args) => gitAs(PERSON, ...args);
  await git("clone", "--quiet", source, ".");
  return {
    git,
    /** Checks out `branch` as the forge has it, or else starts it at `from`. */
    async on(branch, from = branch) {
      await git("fetch", "--quiet");
      await git("checkout", "--quiet", "-B", branch, `origin/${from}`);
    },
    /** A file's text is null to delete it. */
    async commit(message, files, { by = PERSON, amend = false } = {}) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        if (text === null) rmSync(join(folder, path));
        else writeFileSync(join(folder, path), text);
      }
      await git("add", "--all");
      await gitAs(by, "commit", "--quiet", "-m", message, ...(amend ? ["--amend"] : []));
    },
    /** Gives the commit. */
    async push() {
      await git("push", "--quiet", "--force", "origin", "HEAD");
      await pushed();
      return git("rev-parse", "HEAD");
    },
  };
}

/** Conventions that the learner finds without a model: the agent's code, and the corrected code. */
export const CONVENTIONS = {
  logging: ["print(order.id)", "log.info(order.id)"],
  timeout: ["requests.get(order.url)", "requests.get(order.url, timeout=10)"],
  clock: ["order.touch(datetime.utcnow())", "order.touch(datetime.now(timezone.utc))"],
  yaml: ["order.fill(yaml.load(order.text))", "order.fill(yaml.safe_load(order.text))"],
};

export const python = (line) =>
  `from datetime import datetime, timezone\n\nimport requests\nimport yaml\n\nfrom shop import log\n\n\ndef handle(order):\n    ${line}\n    return order\n`;

export const ruleFile = (id, check) => ({
  [`.reflex/rules/${id}.yml`]: JSON.stringify({ version: 1, id, statement: `Keep to ${id}.`, checks: [check] }),
});
