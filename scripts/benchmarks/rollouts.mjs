// A rollout's preview and its branches, at the usual size and at ten times that, against a script
// that does the same to one repository after another.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addMember, PRINTS, ruleFiles } from "../../tests/review/rollouts-support.mjs";
import { REFLEX, startHost } from "../../tests/support/hosts.mjs";
import { median, readOptions } from "./support.mjs";

const { rounds: ROUNDS } = readOptions({ rounds: 3 });
const FILES = 200;
const SIZES = [5, 50];

const git = (cwd, ...args) => execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], { cwd, stdio: "pipe" });

function write(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

function create(root, files) {
  write(root, files);
  git(root, "init", "--quiet", "--initial-branch", "main");
  git(root, "add", "--all");
  git(root, "commit", "--quiet", "--message", "Start");
  return root;
}

/** What someone would do by hand, in clones that they already have. */
const script = {
  preview(clone, rule) {
    git(clone, "fetch");
    git(clone, "checkout", "-b", rule, "origin/main");
    write(clone, ruleFiles(rule, { level: "warn" }));
    execFileSync(REFLEX, ["check", "--all", "--no-cache", "--format", "json"], { cwd: clone, stdio: "pipe" });
  },
  branches(clone, rule) {
    execFileSync(REFLEX, ["rules", "sync"], { cwd: clone, stdio: "pipe" });
    git(clone, "add", "--all");
    git(clone, "commit", "--message", "Add a rule");
    git(clone, "push", "origin", rule);
  },
};

/** It asks seldom, so that the asking is no part of the work. */
async function settled(api, id) {
  for (;;) {
    await sleep(100);
    const rollout = await api.get(`rollouts/${id}`);
    if (rollout.stage !== "reading" && !rollout.targets.some((it) => it.is_looking)) return rollout;
  }
}

const host = await startHost("native", { env: { REFLEX_REQUESTS_PER_MINUTE: "100000" } });
try {
  const { admin, scratch } = host;
  await host.startRunner({ roots: [scratch] });
  const author = await addMember(host, "Author", "maintainer");
  const rules = SIZES.flatMap((size) => Array.from({ length: ROUNDS }, (_, round) => `rule-${size}-${round}`));
  await admin.post("repositories", { name: "source", source: create(join(scratch, "source"), Object.assign({}, ...rules.map((id) => ruleFiles(id)))) });
  const code = (number) => (number % 20 ? "def f(a):\n    return a\n".repeat(50) : PRINTS);
  const template = create(join(scratch, "template"), Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`m${n % 10}/f${n}.py`, code(n)])));
  const names = Array.from({ length: SIZES.at(-1) }, (_, number) => `target-${number}`);
  for (const name of names) {
    git(scratch, "clone", "--bare", template, `${name}.git`);
    git(scratch, "clone", `${name}.git`, name);
    await admin.post("repositories", { name, source: join(scratch, `${name}.git`) });
  }

  const times = {};
  async function time(what, act) {
    const started = performance.now();
    const result = await act();
    (times[what] ??= []).push(performance.now() - started);
    return result;
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const size of SIZES) {
      const [rule, targets] = [`rule-${size}-${round}`, names.slice(0, size)];
      const byHand = (step) => time(`${step} ${size} script`, () => targets.forEach((name) => script[step](join(scratch, name), rule)));
      const { id } = await time(`preview ${size}`, async () => settled(author, (await author.post("rollouts", { repository: "source", rule, targets })).id));
      await byHand("preview");
      const sent = await time(`branches ${size}`, async () => {
        await admin.post(`rollouts/${id}/decision`, { action: "approve", level: "warn" });
        return settled(admin, id);
      });
      if (!sent.targets.every((it) => it.branch)) throw new Error("a repository has no branch");
      await byHand("branches");
      await time(`page ${size}`, () => admin.get(`rollouts/${id}`));
    }
  }
  for (const step of ["preview", "branches", "page"]) {
    for (const size of SIZES) {
      const [own, floor] = [`${step} ${size}`, `${step} ${size} script`].map((what) => median(times[what] ?? []));
      const against = floor ? `, ${(own / floor).toFixed(2)}× the script's ${floor.toFixed(0)} ms` : "";
      console.log(`${step}, ${size} repositories: ${own.toFixed(0)} ms${against}`);
    }
  }
} finally {
  await host.stop();
}
