// A developer's clone beside a server with a real runner: changing rules, and reporting catches.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { CORRECTED, MISTAKE, Project } from "../support/project.mjs";
import { approved, run } from "./driving.mjs";

const SLOW = { timeout: 300_000 };

async function served(t) {
  const project = await Project.taught(t);
  const host = await startHost("native", { flags: ["--root", project.root] });
  t.after(() => host.stop());
  await host.admin.post("repositories", { name: "shop", source: project.root });
  const rules = async () => JSON.parse(await project.reflex("rules", "list", "--json"));
  return { project, host, api: host.admin, rules, rule: (await rules())[0].id };
}

test(
  "a rule is edited and retired through branches, and only a merge changes it",
  SLOW,
  async (t) => {
    const { project, api, rules, rule } = await served(t);
    const revise = (change) => ({ kind: "revise", rule, change });
    const tooNarrow = await run(api, revise({ action: "edit", scope: { include: ["web/**"] } }));
    assert.deepEqual(
      [tooNarrow.status, /fails its eval/.test(tooNarrow.summary)],
      ["refused", true],
    );
    const same = await run(api, revise({ action: "edit", level: "block" }));
    assert.match(same.summary, /already says this/);

    await approved(api, revise({ action: "edit", statement: "Log; never print." }));
    const second = await approved(api, revise({ action: "edit", level: "warn" }));
    assert.equal((await rules())[0].level, "block");
    await project.git("merge", "--squash", second.branch);
    await project.commit("Edit the rule");
    assert.partialDeepStrictEqual(await rules(), [
      { statement: "Log; never print.", level: "warn" },
    ]);
    assert.match(project.read("AGENTS.md"), /Log; never print/);
    await project.reflex("eval");

    const retirement = await approved(api, revise({ action: "retire", reason: "We print now" }));
    await project.git("merge", "--ff-only", retirement.branch);
    assert.equal((await rules())[0].retired, "We print now");
    assert.match(
      (await run(api, revise({ action: "edit", level: "block" }))).summary,
      /is retired/,
    );
    assert.equal((await api.get(`repositories/shop/rules/${rule}`)).status, "removed");
  },
);

test("a false alarm narrows its rule, which still catches the mistake", SLOW, async (t) => {
  const { project, api, rule } = await served(t);
  const code = 'import sys\n\n\ndef main():\n    print("usage", file=sys.stderr)\n';
  const alarm = { path: "tools/cli.py", line: 5, code, words: "A command's own output" };
  const { branch } = await approved(api, { kind: "false_alarm", rule, alarm });
  await project.git("merge", "--ff-only", branch);
  project.write(alarm.path, code).write("returns.py", MISTAKE);
  const { stdout } = await project.run("reflex", ["check", "--format", "json"]);
  assert.deepEqual(
    JSON.parse(stdout).map(({ path }) => path),
    ["returns.py"],
  );
  const task = { kind: "false_alarm", rule, alarm: { ...alarm, line: 1 } };
  const mistaken = await api.post("sessions", { repository: "shop", task });
  assert.equal((await Array.fromAsync(api.events(mistaken.id))).at(-1).body.status, "failed");
  assert.equal((await api.get(`repositories/shop/rules/${rule}`)).false_alarms, 1);
});

test(
  "a branch's changed files are read whole, from where it left the default branch",
  SLOW,
  async (t) => {
    const { project, api } = await served(t);
    const base = await project.git("rev-parse", "HEAD");
    await project.git("switch", "--create", "work");
    await project.write("café.py", "x = 1\r\n").write("logo.png", "\0").commit("One");
    await project.git("rm", "README.md");
    const commit = await project.commit("Two");
    await project.git("switch", "main");
    await project.write("later.py", "y = 2\n").commit("Meanwhile");

    const { phases } = await run(api, { kind: "read", revision: "work" });
    const files = [
      { path: "README.md", text: null },
      { path: "café.py", text: "x = 1\r\n" },
    ];
    assert.deepEqual(phases.read.evidence, [
      { kind: "files", base, commit, files, omitted_files: 1 },
    ]);
  },
);

test(
  "a login is private, goes to its own server only, and reports only when asked",
  SLOW,
  async (t) => {
    const { project, host, api, rule } = await served(t);
    const login = (token, ...flags) =>
      project.run("sh", [
        "-c",
        'printf "%s\\r\\n" "$0" | reflex login "$@"',
        token,
        `${host.url}/settings`,
        ...flags,
      ]);
    const catches = async () => (await api.get("catches")).catches;
    const catchOne = async (path) => {
      assert.equal((await project.write(path, MISTAKE).run("reflex", ["check"])).code, 1);
      await project.write(path, CORRECTED).reflex("check");
    };
    assert.match((await login("reflex_mistyped")).output, /not a valid/);
    assert.match((await project.run("reflex", ["report"])).output, /not logged in/);

    const { secret } = await api.post("tokens", { name: "Laptop" });
    assert.match((await login(secret)).output, /as Admin/);
    assert.equal(statSync(join(project.home, ".config/reflex/account.json")).mode & 0o777, 0o600);
    const elsewhere = await project.run("reflex", ["report"], {
      env: { REFLEX_SERVER: "http://127.0.0.1:1" },
    });
    assert.match(elsewhere.output, /Set REFLEX_TOKEN too/);

    await catchOne("one.py");
    // Had that check reported by itself, this would find nothing new.
    assert.match(await project.reflex("report"), /Reported 1 /);
    assert.match(await project.reflex("report"), /nothing new/);
    await login(secret, "--report-catches");
    await catchOne("two.py");
    await until(async () => (await catches()).length === 2, "the report");
    assert.partialDeepStrictEqual((await catches())[0], { rule, source: "laptop", path: null });

    await project.reflex("logout");
    assert.match((await project.run("reflex", ["report"])).output, /not logged in/);
  },
);

test("CI's catch counts when it is repaired, and not when it is suppressed", SLOW, async (t) => {
  const { project, host, api, rule } = await served(t);
  const env = { REFLEX_SERVER: host.url, REFLEX_TOKEN: host.adminToken };
  await project.git("switch", "--create", "work");
  const push = async (code) => {
    await project.write("returns.py", code).commit("Work");
    await project.succeed("reflex", ["report", "--since", "main", "--change", "7"], { env });
    return (await api.get("catches")).catches.map(({ source }) => source);
  };
  const suppressed = MISTAKE.replace("order)\n", `order)  # reflex-ignore ${rule}: on purpose\n`);
  assert.deepEqual([await push(MISTAKE), await push(suppressed)], [[], []]);
  assert.deepEqual([await push(MISTAKE), await push(CORRECTED)], [[], ["ci"]]);
});

test("a commit that no branch leads to is parsed, and never run", SLOW, async (t) => {
  const { project, api } = await served(t);
  await project.git("switch", "--detach");
  await project.write("total.js", "const total = text.trimRight();\n").commit("Trim");
  await project.write("total.js", "const total = text.trimEnd();\n").commit("Use trimEnd");
  await project.git("update-ref", "refs/pull/7/head", "HEAD");
  await project.git("switch", "main");

  const versions = { from: "revisions", before: "refs/pull/7/head~1", after: "refs/pull/7/head" };
  const learning = await run(api, { kind: "learn", correction: { versions } });
  assert.equal(learning.status, "waiting", learning.summary);
  assert.equal(learning.phases.baseline_kept.outcome, "not_run");
  assert.match(learning.phases.baseline_kept.summary, /may be a fork's/);
  const fresh = await run(api, { kind: "fresh", memory: versions.after });
  assert.match(fresh.summary, /no branch or tag leads to/i);
});
