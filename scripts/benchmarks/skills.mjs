// The skill library, curation and a survey, at the usual size and at ten times that.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { run } from "../../tests/conformance/driving.mjs";
import { REFLEX, startHost } from "../../tests/support/hosts.mjs";

if (process.argv.includes("--help")) {
  console.log("usage: scripts/bench skills");
  process.exit();
}

const [ROUNDS, BUILDS] = [5, 1000];
const SIZES = { usual: 20, large: 200 };

/** `size` skills of 500 words, as many rules, and 25 times as many files. */
function createRepository(root, size) {
  function write(path, text) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  for (let number = 0; number < size; number++) {
    const words = Array.from({ length: 500 }, () => `w${Math.floor(Math.random() * 2000)}`).join(" ");
    const body = `${words}\nSee \`gone/${number}.py\`.\n\`\`\`python\nnew_${number}(a)\n\`\`\`\n`;
    write(`.agents/skills/s${number}/SKILL.md`, `---\nname: s${number}\ndescription: A skill.\n---\n${body}`);
    const example = (name) => [{ path: "a.py", code: `${name}_${number}(a)` }];
    const checks = [{ kind: "forbidden_syntax", language: "python", rule: { pattern: `old_${number}($A)` } }];
    const rule = { version: 1, id: `r${number}`, statement: "Use the new one.", checks };
    write(`.reflex/rules/r${number}.yml`, JSON.stringify({ ...rule, examples: { bad: example("old"), good: example("new") } }));
    for (let file = 0; file < 25; file++) write(`m${number}/f${file}.py`, `def f(a):\n    return new_${number}(a)\n`.repeat(50));
  }
  const git = (...args) => execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], { cwd: root });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Start");
}

/** Each of `BUILDS` Builds had every skill under a hold-out. */
function addHistory(host, repository) {
  const database = new DatabaseSync(join(host.data, "reflex.db"));
  database.exec(`PRAGMA busy_timeout = 10000;
    WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${BUILDS})
    INSERT INTO sessions (id, workspace_id, repository_id, kind, title, status, created_by, created_at, updated_at, task)
    SELECT '${repository}' || n, 'default', '${repository}', 'build', '', 'completed', 'owner', 0, 0, '{}' FROM counter;
    INSERT INTO skill_trials (workspace_id, session_id, repository_id, name, digest, design, given, was_read, at,
                              succeeded, tokens, turns, duration_ms, nano_usd)
    SELECT 'default', sessions.id, '${repository}', name, digest, 'hold_out', random() % 5 != 0, 1, ${Date.now()} - number,
           random() % 4 != 0, 200000 + random() % 100000, 30 + random() % 20, 300000, 1000000000
    FROM sessions CROSS JOIN skill_files USING (repository_id) WHERE repository_id = '${repository}' AND kind = 'build'`);
  database.close();
}

const host = await startHost("native", { env: { REFLEX_REQUESTS_PER_MINUTE: "100000" } });
try {
  await host.startRunner({ roots: [host.scratch] });
  const jobs = [];
  for (const [name, size] of Object.entries(SIZES)) {
    const source = join(host.scratch, name);
    createRepository(source, size);
    const { id } = await host.admin.post("repositories", { name, source });
    async function survey() {
      const { status, summary } = await run(host.admin, { kind: "survey" }, { repository: name });
      if (status !== "completed") throw new Error(summary);
    }
    await survey();
    addHistory(host, id);
    const [skill] = (await host.admin.get(`skills?repository=${name}`)).skills;
    const acts = {
      "the list": () => host.admin.get(`skills?repository=${name}`),
      "a skill": () => host.admin.get(`skills/${skill.id}`),
      curation: () => host.admin.get(`repositories/${name}/curation`),
      "a survey": survey,
      "reflex check --all": () => execFileSync(REFLEX, ["check", "--all", "--no-cache"], { cwd: source, stdio: "pipe" }),
    };
    jobs.push(...Object.entries(acts).map(([what, act]) => ({ what, name, act, times: [] })));
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { act, times } of jobs) {
      const started = performance.now();
      await act();
      times.push(performance.now() - started);
    }
  }
  const median = ({ times }) => times.toSorted((a, b) => a - b)[ROUNDS >> 1];
  for (const [what, both] of Map.groupBy(jobs, (job) => job.what)) {
    const [usual, large] = both.map(median);
    console.log(`${what}: ${usual.toFixed(0)} ms, and ${large.toFixed(0)} ms at ten times the size (${(large / usual).toFixed(1)}×)`);
  }
} finally {
  await host.stop();
}
