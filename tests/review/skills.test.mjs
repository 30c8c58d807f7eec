// Skills with a real runner, real git, the fake GitHub and a scripted model.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run } from "../conformance/driving.mjs";
import { withGitHub } from "../integrations/fixtures.mjs";
import { done, plan, startScripted, write } from "../integrations/journey.mjs";
import { KEY } from "../models/model.mjs";
import { until } from "../support/process.mjs";

const SKILL = {
  name: "set-a-rate",
  description: 'Use when: a "rate" changes --- or is added. Quokka café.',
  body: "Rates live in `rate.txt`. Wombat.",
};
const MARKS = /set-a-rate|Quokka|Wombat/;
const calls = (name, input) => ({ calls: [{ name, input }] });
const skillFile = (name, body) => ({
  [`.agents/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}\n`,
});
const ruleFile = (id, pattern, { bad, good, include = [] } = {}) => {
  const example = (code) => (code ? [{ path: "shop/a.py", code }] : []);
  const checks = [{ kind: "forbidden_syntax", language: "python", rule: { pattern } }];
  const rule = { version: 1, id, statement: `Never write ${pattern}.`, scope: { include }, checks };
  return { [`.reflex/rules/${id}.yml`]: JSON.stringify({ ...rule, examples: { bad: example(bad), good: example(good) } }) };
};

withGitHub("skills", (world) => {
  /** Runs a session to its end, and gives it with all that the model was `sent` meanwhile. */
  async function play(model, task, steps) {
    const start = model.requests.length;
    model.steps.push(...steps);
    const session = await run(world.admin, task, { repository: world.repo.name });
    assert.deepEqual([model.faults, model.steps], [[], []], session.summary);
    return { ...session, sent: JSON.stringify(model.requests.slice(start)) };
  }
  const build = (model, ...steps) =>
    play(model, { kind: "build", request: { text: "Set the rate" } }, [plan("small"), ...steps]);
  const skills = async () => (await world.admin.get(`skills?repository=${world.repo.name}`)).skills;
  const decide = (skill, decision) => world.admin.post(`skills/${skill.id}/decision`, decision);
  const pullCalled = (title) => until(() => world.repo.pulls.find((pull) => pull.title === title), title);
  const survey = (model, ...steps) => play(model, { kind: "survey" }, steps);

  test("a proposal reaches no prompt until its text is approved and merged", async (t) => {
    const { repo, admin } = world;
    const { model } = await startScripted(t, world);
    repo.commit("main", { ...ruleFile("no-print", "print($A)"), ...skillFile("deploy", "Tag first.") });
    const first = await build(
      model,
      calls("propose_skill", { ...SKILL, name: "Set A Rate" }),
      calls("propose_skill", { ...SKILL, body: `${SKILL.body}\u{e0041} ${KEY.replace("-", "-\u200b")}` }),
      write("1\n"),
      ...done("Set the rate"),
    );
    assert.match(first.sent, /`name` must be/);
    assert.doesNotMatch(JSON.stringify(model.requests.at(-1)), MARKS, "the reviewer's prompt");
    assert.equal(repo.git("diff", "--name-only", "main", first.branches[0].branch), "rate.txt");
    const listed = Object.fromEntries((await skills()).map((skill) => [skill.name, skill]));
    assert.deepEqual([listed.deploy.status, listed[SKILL.name].status], ["in_force", "proposed"]);
    const skill = await admin.get(`skills/${listed[SKILL.name].id}`);
    const [{ body, digest, by_agent, session_id }] = skill.versions;
    assert.deepEqual([body, by_agent, session_id], [`${SKILL.body} [redacted]`, true, first.id]);

    // Each kind gets as far as its first prompt, which holds its instructions and its tools.
    const request = { text: "What about the rate?" };
    const tasks = [
      ...["route", "triage", "insights", "coverage"].map((kind) => ({ kind, request })),
      { kind: "fresh", request: request.text },
      { kind: "learn", correction: { versions: { from: "files", files: [{ path: "a", before: "1", after: "2" }] } } },
      { kind: "survey" },
      { kind: "review", revision: first.branches[0].branch },
    ];
    for (const task of tasks) {
      const { sent } = await play(model, task, [{ error: "billing" }]);
      assert.doesNotMatch(sent, MARKS, task.kind);
    }
    const looks = [calls("search", { pattern: "Womba[t]|Quokk[a]" }), write("2\n"), ...done("Set it again")];
    const second = await build(model, ...looks);
    assert.match(second.sent, /- deploy: About deploy/);
    assert.doesNotMatch(second.sent, MARKS);
    const replay = await admin.request("POST", `skills/${skill.id}/replays`, { repository: repo.name, pairs: 1 });
    assert.match(replay.body.message, /before a maintainer approves/);

    await admin.post(`skills/${skill.id}/versions`, { description: "Numbat.", body: "Numbat.", edit_of: digest });
    await decide(skill, { action: "approve", digest });
    const pull = await pullCalled("Add the skill set-a-rate");
    assert.match(pull.body, /Admin approved version 1/);
    await repo.merge(pull);

    const clone = join(world.scratch, repo.name);
    execFileSync("git", ["clone", "--quiet", repo.folder, clone]);
    for (const folder of [".agents", ".claude", ".codex"]) {
      const path = join(clone, folder, "skills", SKILL.name);
      assert.equal(createHash("sha256").update(readFileSync(join(path, "SKILL.md"))).digest("hex"), digest);
      execFileSync("agentskills", ["validate", path]);
      assert.equal(JSON.parse(execFileSync("agentskills", ["read-properties", path])).description, SKILL.description);
    }

    const third = await build(model, calls("read_skill", { name: SKILL.name }), write("3\n"), ...done("Once more"));
    assert.match(third.sent, /- set-a-rate: Use when: a \\"rate\\" changes --- or[^]*Wombat/);
    assert.doesNotMatch(third.sent, /Numbat/);
    const { status, waiting, measurements } = await admin.get(`skills/${skill.id}`);
    assert.deepEqual([status, waiting, measurements[0].given, measurements[0].read], ["in_force", 1, 1, 1]);

    await decide(skill, { action: "retire", reason: "Rates have moved" });
    await repo.merge(await pullCalled("Retire the skill set-a-rate"));
    assert.doesNotMatch(repo.git("ls-tree", "-r", "--name-only", "main"), MARKS);
    await until(async () => (await admin.get(`skills/${skill.id}`)).status === "retired", "the merge to be noticed");
  });

  test("a draft's proposal is dropped, and a skill in a patch is pointed out", async (t) => {
    const { model } = await startScripted(t, world);
    world.repo.commit("main", ruleFile("no-print", "print($A)"));
    const gaveUp = Array(4).fill({ say: "Print the rate" });
    const edits = [write("print(1)\n", "a.py"), write("Mine.\n", ".agents/skills/mine/SKILL.md")];
    const session = await build(model, calls("propose_skill", SKILL), ...edits, ...gaveUp);
    assert.deepEqual([session.draft, await skills()], [true, []]);
    assert.match(session.phases.prepare.evidence[0].concerns.join(), /\.agents\/skills\/mine/);
  });

  test("a replay tries a past Build with the approved text and without it", async (t) => {
    const { repo, admin } = world;
    const { model } = await startScripted(t, world);
    repo.commit("main", ruleFile("no-print", "print($A)"));
    const past = await build(model, write("1\n"), ...done("Set the rate"));
    repo.commit("main", { "rate.txt": "1\n" });
    const skill = await admin.post("skills", { repository: repo.name, ...SKILL });
    await decide(skill, { action: "approve", digest: skill.versions[0].digest });

    // The rules cannot read so large a file, so they have no result, which is no failure.
    const unread = calls("shell", { command: "yes 'rate = 1' | head -c 9000000 > rates.py" });
    const attempt = (body) => (MARKS.test(JSON.stringify(body)) ? unread : write("print(1)\n", "a.py"));
    model.steps.push(attempt, { say: "Done" }, attempt, { say: "Done" });
    const started = await admin.post(`skills/${skill.id}/replays`, { repository: repo.name, pairs: 5 });
    assert.deepEqual(started.map((it) => it.parent), [past.id]);
    const events = await Array.fromAsync(admin.events(started[0].id));
    assert.match(JSON.stringify(events), /rates.py was not read/);
    assert.match(events.at(-1).body.message, /Without the skill: learned rules did not pass/);
    const [{ digest, replays }] = (await admin.get(`skills/${skill.id}`)).measurements;
    assert.equal(digest, skill.versions[0].digest);
    const [success, tokens] = replays;
    assert.deepEqual([success.with, success.without], [{ runs: 1, typical: 1 }, { runs: 1, typical: 0 }]);
    assert.deepEqual([Math.round(tokens.with.typical), tokens.verdict], [2260, "not_enough_data"]);
    const again = await admin.request("POST", `skills/${skill.id}/replays`, { repository: repo.name, pairs: 5 });
    assert.match(again.body.message, /no further Build/);
  });

  test("a hold-out keeps about a fifth of the skills from a Build, and only when it is on", async (t) => {
    const { repo, admin } = world;
    const { model } = await startScripted(t, world);
    const names = Array.from({ length: 150 }, (_, number) => `s${number}`);
    repo.commit("main", Object.assign({}, ...names.map((name) => skillFile(name, "Wombat."))));
    const unlisted = (text) => names.filter((name) => !text.includes(`- ${name}: `));
    assert.deepEqual(unlisted((await build(model, { say: "Nothing to do" })).sent), []);

    await admin.put(`repositories/${repo.name}/hold-out`, { on: true });
    const reads = (body) => calls("read_skill", { name: unlisted(JSON.stringify(body))[0] });
    const findings = [{ severity: "major", path: "rate.txt", quote: "1", problem: "It is too low." }];
    const verifier = [reads, { say: { verdict: "refuted", reason: "It was asked for." } }];
    const { id, sent } = await build(model, reads, write("1\n"), { say: "Set the rate" }, { say: { findings } }, ...verifier);
    assert.doesNotMatch(sent, /Wombat/);
    const offered = (await Array.fromAsync(admin.events(id))).find(({ body }) => body.type === "skills_offered");
    const withheld = offered.body.skills.filter((it) => !it.given).map((it) => it.name);
    assert.deepEqual(withheld.toSorted(), unlisted(sent).toSorted());
    // Chance leaves this range less than once in a million times.
    assert.ok(withheld.length >= 8 && withheld.length <= 57, `${withheld.length} of 150`);
  });

  test("a survey finds what is suppressed, stale, redundant and contradictory, and nothing else", async (t) => {
    const { repo, admin } = world;
    const { model } = await startScripted(t, world);
    const steps = "Run the generator, read the diff that it makes, and commit both files together with a test.";
    repo.commit("main", { "scripts/old.sh": "true\n" });
    const empty = execFileSync("git", ["-C", repo.folder, "mktree"], { input: "", encoding: "utf8" }).trim();
    const identity = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"];
    repo.git("update-ref", "refs/heads/main", repo.git(...identity, "commit-tree", empty, "-p", "main", "-m", "Clear"));
    repo.commit("main", {
      "shop/a.py": "eval(a)  # reflex-ignore no-eval: It is a constant\n".repeat(3),
      ...ruleFile("no-eval", "eval($A)", { bad: "eval(a)", good: "parse(a)" }),
      ...ruleFile("no-print", "print($A)", { bad: "print(a)", good: "log.info(a)" }),
      ...ruleFile("no-print-in-shop", "print($A)", { bad: "print(b)", include: ["shop"] }),
      ...ruleFile("no-info", "log.info($A)", { bad: "log.info(a)", good: "log.debug(a)" }),
      ...ruleFile("no-exit", "exit($A)", { include: ["legacy"] }),
      ...skillFile("generate", `${steps} Write \`gen/new.py\`. Always squash before merging.`),
      ...skillFile("regenerate", steps),
      ...skillFile("release", "Run `scripts/old.sh`. Never squash a branch."),
      ...skillFile("debug", "```python\nprint(order)\n```"),
    });
    const pair = (quote) => ({
      one: { id: "skill/generate", quote: "Always squash before merging." },
      other: { id: `skill/${quote.includes("Never") ? "release" : "debug"}`, quote },
      why: "A merge cannot be both.",
    });
    await survey(model, { say: { contradictions: [pair("Never squash a branch."), pair("Words that it lacks.")] } });
    const { suggestions } = await admin.get(`repositories/${repo.name}/curation`);
    assert.deepEqual(suggestions.map((it) => [it.reason, it.subject.name, it.other?.name].join(" ").trim()).sort(), [
      "contradictory debug no-print",
      "contradictory debug no-print-in-shop",
      "contradictory generate release",
      "contradictory no-print no-info",
      "often_suppressed no-eval",
      "redundant no-print-in-shop no-print",
      "redundant regenerate generate",
      "stale no-exit",
      "stale release",
    ]);
    assert.match(suggestions.find((it) => it.reason === "often_suppressed").evidence[1], /shop\/a.py:1.*constant/);
  });

  test("an organization's skill goes to every repository but one that has its own", async (t) => {
    const { repo, admin, github } = world;
    await startScripted(t, world);
    repo.commit("main", skillFile("review-first", "Our own way."));
    const skill = await admin.post("skills", { ...SKILL, name: "review-first" });
    await decide(skill, { action: "approve", digest: skill.versions[0].digest });
    const late = github.addRepository("late");
    await admin.post("repositories", { name: late.name, source: late.source });

    const hasPull = (it) => it.pulls.some((pull) => pull.title === "Add the skill review-first");
    const others = [...github.repositories.values()].filter((it) => it !== repo);
    await until(() => others.every(hasPull), "a pull request in each", 120);
    await until(async () => (await skills()).some((it) => it.status === "in_force"), "the repository's own");
    assert.deepEqual([repo.pulls, (await skills()).map((it) => it.repository_name)], [[], [repo.name]]);
  });
});
