// Organization-wide rules with a real runner, real git and the fake GitHub.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { approved, run } from "../conformance/driving.mjs";
import { assertRefused } from "../conformance/fixtures.mjs";
import { withGitHub } from "../integrations/fixtures.mjs";
import { until } from "../support/process.mjs";
import { Project } from "../support/project.mjs";
import { addMember, DAY, PRINTS, ruleFiles, settled } from "./rollouts-support.mjs";

withGitHub("rollouts", (world) => {
  let author, first, second, runner;
  before(async () => {
    runner = await world.startRunner();
    author = await addMember(world, "Author", "maintainer");
    first = await addMember(world, "First", "maintainer");
    second = await addMember(world, "Second", "maintainer");
  });

  async function register(name, files) {
    const repo = world.github.addRepository(name);
    if (files) repo.commit("main", files);
    return Object.assign(repo, { id: (await world.admin.post("repositories", { name, source: repo.source })).id });
  }
  async function propose(rule, targets, fields) {
    world.repo.commit("main", ruleFiles(rule, fields));
    const { id } = await author.post("rollouts", { repository: world.repo.name, rule, targets });
    return settled(author, id);
  }
  const decide = (member, { id }, action, fields) => member.post(`rollouts/${id}/decision`, { action, ...fields });
  const attempt = (member, { id }, action, fields) => member.request("POST", `rollouts/${id}/decision`, { action, ...fields });
  const approve = (rollout, level) => decide(first, rollout, "approve", { level });
  const exempt = ({ id }, repository, fields) =>
    first.post(`rollouts/${id}/exemptions`, { repository, reason: "It is generated.", until: Date.now() + DAY, ...fields });
  const branches = (repo) => repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/reflex").split("\n").filter(Boolean);
  const file = (repo, rule, revision = "main") => repo.git("show", `${revision}:.reflex/rules/${rule}.yml`);
  const opened = (repo, title) =>
    until(() => repo.pulls.find((it) => it.state === "open" && title.test(it.title)), `${title} in ${repo.name}`);

  /** Merges the pull request that has this title, once the rollout has no more to add to it. */
  async function merge(rollout, repo, title) {
    const pull = await opened(repo, title);
    await settled(author, rollout.id);
    await repo.merge(pull);
    const commit = repo.git("rev-parse", "main");
    return settled(author, rollout.id, ({ at }) => at[repo.name].standing.commit === commit);
  }

  /** What a developer's `reflex check` makes of a new `print` at each path, and `reflex eval` of the rules. */
  async function exitCodes(t, repo, ...paths) {
    const project = await Project.create(t);
    await project.git("fetch", repo.folder, "main");
    await project.git("reset", "--hard", "FETCH_HEAD");
    await project.reflex("eval");
    await project.reflex("rules", "sync", "--check");
    const codes = [];
    for (const path of paths) codes.push((await project.write(path, "print(1)\n").run("reflex", ["check", path])).code);
    return codes;
  }

  test("a rule goes over three repositories, from its preview to block", async (t) => {
    const { admin } = world;
    const api = await register("api", { "api.py": PRINTS, "AGENTS.md": "Ours.\r\n" });
    const billing = await register("billing", { "bill.py": PRINTS, "shop/old.py": PRINTS + PRINTS });
    const web = await register("web");
    const outsider = await addMember(world, "Outsider", "guest", { api: "maintainer" });
    await admin.put("rollout-policy", { approvals: 2, role: "maintainer" });
    t.after(() => admin.put("rollout-policy", { approvals: 1, role: "maintainer" }));

    const rollout = await propose("no-print");
    const { id } = rollout;
    const matches = ({ targets }) => targets.map((it) => it.standing.matches);
    assert.deepEqual([rollout.stage, rollout.commit, matches(rollout)], ["proposed", world.repo.git("rev-parse", "main"), [1, 3, 0]]);
    assert.equal(rollout.lesson.eval.test, undefined, "the source's own test stays there");
    const found = [{ path: "api.py", start_line: 2, end_line: 2, code: "print(order)" }];
    assert.deepEqual(await first.get(`rollouts/${id}/matches/api`), { matches: found, total: 1 });

    // Until it is promoted, nothing of it reaches those who do not see its source.
    assert.deepEqual([(await outsider.get("rollouts")).rollouts, (await outsider.get("sessions?kind=rollout")).sessions], [[], []]);
    for (const path of ["", "/matches/api"]) await assertRefused(outsider.request("GET", `rollouts/${id}${path}`), 404, "not_found");

    await assertRefused(attempt(author, rollout, "approve", { level: "warn" }), 403, "forbidden", /may not approve/);
    await assertRefused(attempt(first, rollout, "approve", { level: "block" }), 409, "conflict", /`warn` first/);
    const inbox = async (member) => (await member.get("rollouts?waits_for_me=true")).rollouts.length;
    await approve(rollout, "warn");
    assert.equal((await approve(rollout, "warn")).stage, "proposed", "one member counts once");
    assert.deepEqual(await Promise.all([author, first, second].map(inbox)), [0, 0, 1]);
    await exempt(rollout, "billing", { paths: ["shop"] });
    assert.deepEqual(matches(await settled(author, id)), [1, 1, 0]);
    assert.deepEqual([api, billing, web].flatMap(branches), []);

    // What is approved is the version that was previewed.
    world.repo.commit("main", ruleFiles("no-print", { statement: "Something else." }));
    assert.equal((await decide(second, rollout, "approve", { level: "warn" })).stage, "warn");
    const { body } = await opened(billing, /^Warn with the organization's rule no-print$/);
    assert.match(body, /Log instead of printing[^]*to warn by First, Second[^]*matches 1 place[^]*First has exempted `shop` until \d{4}-/);
    await merge(rollout, api, /^Warn/);
    await merge(rollout, billing, /^Warn/);
    assert.match(api.git("show", "main:AGENTS.md"), /^Ours\.\r\n[^]*Log instead of printing/);
    assert.deepEqual(await exitCodes(t, api, "new.py"), [0]);

    const seen = await outsider.get(`rollouts/${id}`);
    assert.deepEqual([seen.source, seen.repositories, seen.targets.length, seen.exemptions], [null, 1, 1, []]);
    await assertRefused(outsider.request("GET", `rollouts/${id}/matches/billing`), 404, "not_found");
    await assertRefused(attempt(outsider, rollout, "approve", { level: "block" }), 403, "forbidden", /across the organization/);
    const own = { repository: "api", reason: "We like it.", until: Date.now() + DAY };
    await assertRefused(outsider.request("POST", `rollouts/${id}/exemptions`, own), 403, "forbidden");

    // A repository that has yet to merge the warning gets that first.
    assert.equal(await inbox(second), 0);
    await approve(rollout, "block");
    assert.deepEqual(await Promise.all([author, first, second].map(inbox)), [0, 0, 1], "half an approval waits for the rest");
    await decide(second, rollout, "approve", { level: "block" });
    await merge(rollout, api, /^Block/);
    await merge(rollout, billing, /^Block/);
    assert.match(file(web, "no-print", branches(web)[0]), /level: warn/);
    await merge(rollout, web, /^Warn/);
    const done = await merge(rollout, web, /^Block/);
    assert.deepEqual(done.targets.map(({ standing }) => [standing.holds, standing.lacks]), Array(3).fill(["block", null]));
    assert.deepEqual([api, billing, web].map((repo) => repo.pulls.length), [2, 2, 2]);
    assert.deepEqual(await exitCodes(t, billing, "new.py", "shop/new.py"), [1, 0]);

    const report = (repository, rule, ...prints) =>
      admin.post("catches", { source: "laptop", repository, fixed: prints.map((fingerprint) => ({ rule, fingerprint })) });
    await Promise.all([report("api", "no-print", "a"), report("web", "no-print", "a", "b"), report("web", "other", "c")]);
    const counts = async (member) => (await member.get("rollouts")).rollouts.map((it) => [it.in_force, it.prevented]);
    assert.deepEqual([await counts(first), await counts(outsider)], [[[3, 3]], [[1, 1]]]);

    const late = await register("late");
    const unmerged = await opened(late, /^Warn/);
    await assertRefused(attempt(outsider, rollout, "end", { reason: "No." }), 403, "forbidden");
    await decide(first, rollout, "end", { reason: "The linter does it now." });
    assert.equal((await merge(rollout, api, /^Retire/)).at.api.standing.holds, "retired");
    assert.deepEqual(await exitCodes(t, api, "new.py"), [0]);
    await until(() => unmerged.state === "closed", "the pull request that is no longer approved to close");
    assert.doesNotMatch(late.git("diff", "main", unmerged.branch), /no-print/);

    const { entries } = await admin.get("audit?text=no-print");
    const steps = ["proposed", "approved", "granted", "approved", "promoted", "approved", "approved", "promoted", "ended"];
    assert.deepEqual(entries.map((it) => it.action.split(".")[1]).toReversed(), steps);
  });

  test("a repository's own rule is never overwritten, and a command needs its leave", async () => {
    const checks = [{ kind: "forbidden_text", regex: "TODO" }];
    const clash = await register("clash", ruleFiles("lint", { checks }));
    const command = { checks: [{ kind: "command", run: "make lint" }] };
    const twin = await register("twin", ruleFiles("our-lint", command));
    const plain = await register("plain");
    const keeper = await addMember(world, "Keeper", "guest", { plain: "maintainer" });
    const rollout = await propose("lint", ["clash", "twin"], command);
    await world.admin.post("catches", { source: "laptop", repository: "clash", fixed: [{ rule: "lint", fingerprint: "a" }] });
    await approve(rollout, "warn");
    await decide(keeper, rollout, "join", { repository: "plain" });
    for (const repository of ["clash", "twin"]) await decide(first, rollout, "accept", { repository });
    const { targets, prevented } = await settled(author, rollout.id);
    assert.deepEqual(targets.map(({ standing }) => [standing.holds, standing.matches]), [["clash", null], ["nothing", null], ["twin", null]]);
    assert.deepEqual([prevented, [clash, twin, plain].flatMap(branches)], [0, []]);

    await assertRefused(attempt(author, rollout, "accept", { repository: "plain" }), 403, "forbidden");
    assert.equal((await keeper.get("rollouts?waits_for_me=true")).rollouts.length, 1);
    await decide(keeper, rollout, "accept", { repository: "plain" });
    assert.match((await opened(plain, /^Warn/)).body, /Accepted here by Keeper[^]*make lint/);
    await assertRefused(first.request("POST", "rollouts", { repository: "clash", rule: "lint" }), 409, "conflict", /Another repository's lint/);

    twin.commit("main", ruleFiles("our-lint", { ...command, retired: "We take the organization's." }));
    await run(first, { kind: "read", revision: "HEAD" }, { repository: "twin" });
    await opened(twin, /^Warn/);
  });

  test("git is the authority, through crashes, conflicts and people's own commits", async () => {
    const repo = await register("drifting", { "AGENTS.md": "Ours.\n" });
    const rollout = await propose("drift", ["drifting"]);
    await runner.stop("SIGKILL");
    await approve(rollout, "warn");
    await world.restart();
    runner = await world.startRunner();
    const pull = await opened(repo, /^Warn/);
    await settled(author, rollout.id);
    const mended = repo.commit(pull.branch, { "mended.py": "log.info(1)\n" });
    repo.commit("main", { "unrelated.txt": "More.\n" });
    await decide(first, rollout, "refresh", { repository: "drifting" });
    await settled(author, rollout.id);
    assert.equal(repo.git("rev-parse", pull.branch), mended, "a second turn adds nothing");

    await repo.pushToMain({ "AGENTS.md": "Ours.\nAnd more.\n" });
    await until(() => repo.shown(pull).mergeable, "the conflict to be mended");
    await merge(rollout, repo, /^Warn/);
    assert.match(repo.git("show", "main:mended.py", "main:AGENTS.md"), /log\.info[^]*And more[^]*Log instead of printing/);

    // Any session in the repository notices an edit.
    const adopted = file(repo, "drift");
    const edit = async (text, holds) => {
      repo.commit("main", { ".reflex/rules/drift.yml": `${text}\n` });
      await run(first, { kind: "read", revision: "HEAD" }, { repository: "drifting" });
      await settled(author, rollout.id, ({ at }) => at.drifting.standing.holds === holds);
    };
    await edit(`${adopted}\nscope: {exclude: [src]}`, "clash");
    await edit(`\ufeff${adopted.replace("level: warn", "level: block").replaceAll("\n", "\r\n")}`, "block");
    assert.deepEqual([repo.pulls.length, branches(repo)], [1, []], "what blocks is not turned back into a warning");
  });

  test("an exemption ends, and a new version replaces the old without a gap", async (t) => {
    const repo = await register("versions");
    const old = await propose("versioned", ["versions"]);
    await approve(old, "warn");
    await merge(old, repo, /^Warn/);

    // An open pull request follows what is wanted, and says so.
    await approve(old, "block");
    const pull = await opened(repo, /^Block/);
    const { exemptions } = await exempt(old, "versions");
    assert.equal(await opened(repo, /^Retire/), pull);
    assert.equal((await merge(old, repo, /^Retire/)).at.versions.is_exempt, true);
    await first.delete(`rollouts/${old.id}/exemptions/${exemptions[0].id}`);
    await merge(old, repo, /^Warn/);
    await merge(old, repo, /^Block/);

    await exempt(old, "versions", { paths: ["gen"], until: Date.now() + 1000 });
    const lapsed = async () => (await world.admin.get("audit?action=exemption.expired")).entries[0];
    assert.partialDeepStrictEqual(await until(lapsed, "the exemption to end"), { actor_name: "Reflex", detail: "gen in versions" });
    const after = await settled(author, old.id, ({ at }) => !at.versions.pull.is_open);
    assert.deepEqual([after.at.versions.standing.lacks, after.exemptions.map((it) => it.revoked_by)], [null, [null, "First"]]);

    await register("newcomer");
    const next = await propose("versioned", ["newcomer"], { statement: "Never print." });
    assert.deepEqual(next.targets.map((it) => it.standing.holds), ["nothing", "earlier"]);
    await approve(next, "warn");
    assert.equal((await settled(author, old.id)).stage, "replaced");
    assert.equal((await settled(author, next.id)).at.versions.standing.lacks, null);
    await approve(next, "block");
    assert.equal((await merge(next, repo, /^Block/)).at.versions.standing.holds, "block");
    assert.match(file(repo, "versioned"), /Never print/);
    assert.deepEqual(await exitCodes(t, repo, "gen/new.py"), [1]);
  });

  test("whoever edited a rule is its author too, and a repository that is left out is still retired from", async () => {
    const [source, kept] = [await register("shop", ruleFiles("edited")), await register("kept")];
    await approved(second, { kind: "revise", rule: "edited", change: { action: "edit", statement: "Log." } });
    const promote = async (targets) => settled(author, (await author.post("rollouts", { repository: "shop", rule: "edited", targets })).id);
    await source.merge(await opened(source, /^Lessons/));
    const old = await promote(["kept"]);
    assert.deepEqual([old.statement, old.authors.map((it) => it.name)], ["Log.", ["Author", "Second"]]);
    await assertRefused(attempt(second, old, "approve", { level: "warn" }), 403, "forbidden", /may not approve/);
    await approve(old, "warn");
    await merge(old, kept, /^Warn/);
    await decide(first, old, "end", { reason: "Not here." });
    await approve(await promote([world.repo.name]), "warn");
    await opened(world.repo, /^Warn/);
    assert.equal((await merge(old, kept, /^Retire/)).at.kept.standing.holds, "retired");
  });

  test("whoever rewords a lesson is its author, even while the rollout waits to be read", async () => {
    const source = await register("worded", ruleFiles("worded"));
    const task = { kind: "revise", rule: "worded", change: { action: "edit", statement: "Log." } };
    const decideOn = ({ id }, member, statement) => member.post(`sessions/${id}/decision`, { verdict: "approve", lessons: [{ id: "worded", statement }] });
    const sessions = [await run(author, task, { repository: "worded" }), await run(author, task, { repository: "worded" })];
    await runner.stop();
    const { id } = await author.post("rollouts", { repository: source.name, rule: "worded", targets: [world.repo.name] });
    await decideOn(sessions[0], first, " Log. ");
    await decideOn(sessions[1], second, "Use the log.");
    runner = await world.startRunner();
    const rollout = await settled(author, id);
    assert.deepEqual(rollout.authors.map((it) => it.name), ["Author", "Second"]);
    await assertRefused(attempt(second, rollout, "approve", { level: "warn" }), 403, "forbidden", /may not approve/);
  });

  test("only a twin that blocks is spared the block, and a new version warns first", async () => {
    const soft = await register("soft", ruleFiles("ours", { level: "warn" }));
    const hard = await register("hard", ruleFiles("ours", { level: "block" }));
    const slow = await register("slow");
    const old = await propose("staged", ["slow"]);
    await approve(old, "warn");
    await merge(old, slow, /^Warn/);
    const next = await propose("staged", ["hard", "soft"], { statement: "Never print." });
    await approve(next, "warn");
    const lacks = async () => (await settled(author, next.id)).targets.map(({ standing }) => [standing.holds, standing.lacks]);
    assert.deepEqual(await lacks(), [["twin", null], ["earlier", "warn"], ["twin", null]]);
    await approve(next, "block");
    assert.deepEqual(await lacks(), [["twin", null], ["earlier", "warn"], ["twin", "block"]]);
    assert.equal((await merge(next, soft, /^Block/)).at.soft.standing.holds, "block");
    assert.deepEqual(branches(hard), []);
  });

  test("an exemption is from one source's rule, and a proposal's is from that proposal alone", async () => {
    const repo = await register("exempted");
    await register("rival", ruleFiles("scoped", { statement: "A rival." }));
    const old = await propose("scoped", ["exempted"]);
    await exempt(old, "exempted", { paths: ["gen"] });
    await approve(old, "warn");
    await merge(old, repo, /^Warn/);

    const next = await propose("scoped", ["exempted"], { statement: "Never print." });
    await exempt(next, "exempted");
    await decide(first, old, "refresh", { repository: "exempted" });
    const { at, exemptions } = await settled(author, old.id);
    assert.deepEqual([at.exempted.is_exempt, at.exempted.standing.lacks, exemptions.length], [false, null, 1]);
    const rejected = await decide(first, next, "end", { reason: "No." });
    assert.deepEqual(rejected.exemptions.map((it) => [it.paths, it.ended_at === null]), [[[], false], [["gen"], true]]);

    await exempt(old, "exempted");
    await decide(first, old, "end", { reason: "The rival is better." });
    const { id } = await author.post("rollouts", { repository: "rival", rule: "scoped", targets: ["exempted"] });
    const rival = await settled(author, id);
    assert.deepEqual([rival.at.exempted.is_exempt, rival.at.exempted.standing.holds, rival.exemptions], [false, "earlier", []]);
    await approve(rival, "warn");
    await merge(rival, repo, /^Warn/);
    assert.doesNotMatch(file(repo, "scoped"), /- gen/);
  });

  test("exemptions begin and end for the version in force while the next waits for leave", async () => {
    const repo = await register("wary");
    const command = (run) => ({ checks: [{ kind: "command", run }] });
    const old = await propose("made", ["wary"], command("make one"));
    await decide(first, old, "accept", { repository: "wary" });
    await approve(old, "warn");
    await merge(old, repo, /^Warn/);
    const next = await propose("made", ["wary"], command("make two"));
    await approve(next, "warn");
    const { exemptions } = await exempt(next, "wary");
    await merge(next, repo, /^Retire/);
    await first.delete(`rollouts/${next.id}/exemptions/${exemptions[0].id}`);
    assert.equal((await merge(next, repo, /^Warn/)).at.wary.standing.holds, "earlier");
    assert.match(file(repo, "made"), /make one/);

    // Nor does a version that waits for leave keep an ended one in force.
    await decide(first, next, "end", { reason: "Not this one." });
    const last = await propose("made", ["wary"], command("make three"));
    await approve(last, "warn");
    assert.deepEqual([(await settled(author, next.id)).at.wary.standing.lacks, (await settled(author, last.id)).at.wary.standing.lacks], ["retire", null]);
    await decide(first, last, "accept", { repository: "wary" });
    assert.deepEqual([(await settled(author, next.id)).at.wary.standing.lacks, (await settled(author, last.id)).at.wary.standing.lacks], [null, "warn"]);
  });

  test("a rollout counts catches only while the rule of its id is its own", async () => {
    const repo = await register("counted");
    const catchOne = (fingerprint) => world.admin.post("catches", { source: "laptop", repository: "counted", fixed: [{ rule: "tally", fingerprint }] });
    const counts = async () => (await author.get("rollouts?rule=tally")).rollouts.map((it) => it.prevented);
    const old = await propose("tally", ["counted"]);
    await approve(old, "warn");
    await merge(old, repo, /^Warn/);
    await catchOne("adopted");
    const adopted = `${file(repo, "tally")}\n`;
    for (const [text, fingerprint] of [[`${adopted}scope: {exclude: [src]}\n`, "clashing"], [adopted, "restored"]]) {
      repo.commit("main", { ".reflex/rules/tally.yml": text });
      await decide(first, old, "refresh", { repository: "counted" });
      await settled(author, old.id);
      await catchOne(fingerprint);
    }
    assert.deepEqual(await counts(), [2]);

    const next = await propose("tally", ["counted"], { statement: "Never print." });
    await approve(next, "warn");
    await settled(author, next.id);
    await catchOne("replaced");
    assert.deepEqual(await counts(), [3, 2]);
    await decide(first, next, "end", { reason: "Enough." });
    await settled(author, next.id);
    await catchOne("ended");
    assert.deepEqual(await counts(), [3, 2]);
  });

  test("a turn that did not finish is tried again unasked", async () => {
    const repo = await register("cancelled");
    const rollout = await propose("persistent", ["cancelled"]);
    await runner.stop();
    await approve(rollout, "warn");
    const { id } = await until(async () => (await first.get("sessions?kind=rollout&repository=cancelled")).sessions[0], "its turn");
    await first.post(`sessions/${id}/cancel`);
    assert.match((await settled(author, rollout.id)).at.cancelled.problem, /Cancelled/);
    runner = await world.startRunner();
    await opened(repo, /^Warn/);
  });

  test("approval waits for every preview, and counts only those who still have the role", async (t) => {
    const { admin } = world;
    const missing = await author.post("rollouts", { repository: world.repo.name, rule: "absent", targets: ["api"] });
    assert.partialDeepStrictEqual(await settled(author, missing.id), { stage: "unread", lesson: null });
    assert.match((await author.get(`rollouts/${missing.id}`)).note, /has no rule absent/);
    await assertRefused(attempt(first, missing, "approve", { level: "warn" }), 409, "conflict");
    const { sessions } = await admin.get("sessions?kind=read&status=failed");
    const reading = sessions.find((it) => it.title === "Read the rule absent");
    await assertRefused(admin.request("POST", `sessions/${reading.id}/retry`), 409, "conflict", /Promote the rule again/);

    await admin.post("repositories", { name: "unreadable", source: "/outside/the/roots" });
    const rollout = await propose("careful", ["unreadable"]);
    assert.ok(rollout.at.unreadable.problem);
    assert.equal((await decide(first, rollout, "refresh")).targets[0].is_looking, true);
    await assertRefused(attempt(first, rollout, "approve", { level: "warn" }), 409, "conflict", /no preview yet in 1/);
    await assertRefused(author.request("POST", "rollouts", { repository: world.repo.name, rule: "careful" }), 409, "conflict");
    for (const wrong of [{ until: Date.now() - 1 }, { until: Date.now() + 400 * DAY }, { reason: " " }, { paths: ["!src"] }, { paths: ["src/{a"] }]) {
      const body = { repository: "unreadable", reason: "Archived.", until: Date.now() + DAY, ...wrong };
      await assertRefused(first.request("POST", `rollouts/${rollout.id}/exemptions`, body), 400, "invalid_request");
    }
    await exempt(rollout, "unreadable");

    t.after(() => admin.put("rollout-policy", { approvals: 1, role: "maintainer" }));
    await admin.put("rollout-policy", { approvals: 1, role: "admin" });
    await assertRefused(attempt(first, rollout, "approve", { level: "warn" }), 403, "forbidden", /admin/);
    await admin.put("rollout-policy", { approvals: 2, role: "maintainer" });
    const leaver = await addMember(world, "Leaver", "maintainer");
    await decide(leaver, rollout, "approve", { level: "warn" });
    await admin.put(`members/${leaver.id}`, { role: "viewer" });
    const { stage, approvals } = await approve(rollout, "warn");
    assert.deepEqual([stage, approvals.map((it) => it.counts)], ["proposed", [false, true]]);
    await Promise.all([second, admin].map((member) => attempt(member, rollout, "approve", { level: "warn" })));
    assert.equal((await admin.get("audit?action=rollout.promoted&text=careful")).entries.length, 1);
    await settled(author, rollout.id);
  });
}, { env: { REFLEX_LEASE_SECONDS: "6" } });
