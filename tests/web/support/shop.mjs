// A copy of the demo repository, as the person who registers it has it.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { environment, ROOT } from "../../support/hosts.mjs";

const env = environment({ GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
const AUTHOR = ["-c", "user.name=Developer", "-c", "user.email=demo@example.com"];

export function createShop(path) {
  execFileSync(join(ROOT, "demo/create"), [path], { env });
  const git = (...args) => execFileSync("git", [...AUTHOR, ...args], { cwd: path, env, encoding: "utf8" }).trimEnd();
  const lines = (...args) =>
    git(...args)
      .split("\n")
      .filter(Boolean);
  const read = (file) => readFileSync(join(path, file), "utf8");

  function write(files) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(path, file)), { recursive: true });
      writeFileSync(join(path, file), text);
    }
  }

  return {
    name: basename(path),
    path,
    git,
    lines,
    read,
    write,

    /** Commits `files` on top of `start` as a new branch, and goes back to main. */
    branch(name, start, files) {
      git("switch", "--quiet", "--create", name, start);
      write(files);
      git("add", "--all");
      git("commit", "--quiet", "--message", name);
      git("switch", "--quiet", "main");
      return name;
    },

    reflexBranches: () => lines("for-each-ref", "--format=%(refname:short)", "refs/heads/reflex"),

    /** Everything that Reflex must leave alone. */
    state: () => ({
      refs: lines("for-each-ref").filter((ref) => !ref.includes("\trefs/heads/reflex/")),
      head: read(".git/HEAD"),
      config: read(".git/config"),
      index: git("ls-files", "--stage"),
      files: git("status", "--porcelain", "--ignored"),
      edits: git("diff"),
    }),
  };
}
