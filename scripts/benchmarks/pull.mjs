// From a push's webhook to its verdict, against the git and `reflex check` calls that CI would make.

import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ruleFile } from "../../tests/integrations/clone.mjs";
import { SETTINGS } from "../../tests/integrations/fixtures.mjs";
import { MAINTAINER } from "../../tests/integrations/github/repository.mjs";
import { FakeGitHub } from "../../tests/integrations/github/server.mjs";
import { REFLEX, startHost } from "../../tests/support/hosts.mjs";
import { median, readOptions } from "./support.mjs";

/** The repository's files, and the pull request's commits. Each commit adds three files. */
const SIZES = [[200, 3], [2000, 30], [20_000, 300]];
const RULES = 20;

const options = readOptions({ rounds: 5 });

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const source = (name) => times(30, (at) => `def ${name}_${at}(order):\n    return order.total(${at})\n`).join("\n\n");
const files = (name, count) => Object.fromEntries(times(count, (at) => [`shop/${at % 100}/${name}_${at}.py`, source(`${name}_${at}`)]));
const rule = (at) =>
  ruleFile(`rule-${at}`, { kind: "forbidden_syntax", language: "python", rule: { pattern: `$A.total(-${at + 1})` } });

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const github = await FakeGitHub.start();
const host = await startHost("native", { env: SETTINGS });
try {
  github.receiver = host.url;
  await host.admin.put("forges/github", github.asApp);
  await host.startRunner();
  console.log("| Files, commits | Verdict | Fetch and check | Ratio | Shallow clone and check | Ratio |\n|---|---|---|---|---|---|");
  for (const [fileCount, commitCount] of SIZES) {
    const repo = github.addRepository(`shop-${fileCount}`);
    await host.admin.post("repositories", { name: repo.name, source: repo.source });
    repo.commit("main", Object.assign(files("old", fileCount), ...times(RULES, rule)));
    times(commitCount - 1, (at) => repo.commit("work", files(`new_${at}`, 3)));
    const pull = repo.openPull("work", MAINTAINER, { title: "Work", body: "Generated with Claude Code" });
    github.tokens.set(repo.name, { repository: repo.name, contents: "read" });
    const url = repo.source.replace("//", `//x:${repo.name}@`);

    const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });
    async function checkOut(depth) {
      const folder = mkdtempSync(join(host.scratch, "ci-"));
      await run(folder, "git", "clone", "--quiet", "--branch", "work", "--no-single-branch", ...depth, url, ".");
      await run(folder, REFLEX, "check", "--since", "origin/main");
      return folder;
    }
    const warm = await checkOut([]);
    const ways = [
      async (commit) => {
        await repo.emit("pull_request", { action: "synchronize", pull_request: pull });
        const verdict = () => repo.runs.find((it) => it.head_sha === commit)?.conclusion;
        while (!verdict()) await sleep(2);
        if (verdict() !== "success") throw new Error(JSON.stringify(repo.runs.at(-1).output));
      },
      async () => {
        await run(warm, "git", "pull", "--quiet", "--ff-only");
        await run(warm, REFLEX, "check", "--since", "origin/main");
      },
      () => checkOut(["--depth", String(commitCount + options.rounds + 1)]),
    ];
    const samples = ways.map(() => []);
    // The first round makes the runner's clone, and does not count.
    for (let round = 0; round <= options.rounds; round++) {
      const commit = repo.commit("work", files(`round_${round}`, 3));
      for (const [at, way] of ways.entries()) samples[at].push(await timed(() => way(commit)));
    }
    const [verdict, ...others] = samples.map((it) => median(it.slice(1)));
    const compared = others.map((it) => `${it.toFixed(0)} ms | ${(verdict / it).toFixed(2)}×`);
    console.log(`| ${fileCount.toLocaleString("en")}, ${commitCount} | ${verdict.toFixed(0)} ms | ${compared.join(" | ")} |`);
  }
} finally {
  await host.stop();
  github.stop();
}
