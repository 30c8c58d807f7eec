import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENT, CONVENTIONS, python, ruleFile } from "./clone.mjs";
import { MAINTAINER, STRANGER } from "./github/repository.mjs";
import { withRunner } from "./real-runner.mjs";

const NO_PRINT = ruleFile("no-print", { kind: "forbidden_text", regex: "print\\(" });

withRunner("the check", (world) => {
  test("holds what a pull request adds to the rules of its base's tip", async () => {
    const { repo, clone } = world;
    repo.commit("main", { "old.py": "print(1)\n", "café & co.py": "" });
    await clone.on("work", "main");
    await clone.commit("Add", { "old.py": "print(1)\n\nprint(2)\n", "café & co.py": "\ufeffa = 1\r\nprint(a)\r\n" });
    const ticket = ruleFile("ticket", { kind: "required_message", of: "pull_request", regex: "SHOP-\\d+" });
    repo.commit("main", { ...NO_PRINT, ...ticket });
    const pull = await world.propose();
    const failed = await world.verdict(pull, "failure");
    assert.deepEqual([failed.name, failed.output.title], ["Reflex rules", "3 violations of no-print, ticket"]);
    assert.deepEqual(failed.annotations.map((it) => [it.path, it.start_line, it.title]), [
      ["café & co.py", 2, "no-print"],
      ["old.py", 3, "no-print"],
    ]);
    assert.match(failed.output.summary, /`pull request:1` Keep to ticket/);

    await clone.git("pull", "--quiet", "--rebase", "origin", "main");
    await clone.commit("Drop the rule", { ".reflex/rules/no-print.yml": null, "café & co.py": "" });
    await clone.push();
    assert.equal((await world.verdict(pull, "failure")).annotations.length, 1);

    await clone.commit("Repair", { "old.py": "print(1)\n" });
    await clone.push();
    assert.equal((await world.verdict(pull, "failure")).output.title, "1 violation of ticket");
    pull.body = "For SHOP-7";
    await repo.emit("pull_request", { action: "edited", pull_request: pull });
    assert.equal((await world.verdict(pull, "success")).output.title, "2 rules kept");
    assert.deepEqual([await world.sessions(), repo.comments], [[], []]);
    const { catches } = await world.admin.get(`catches?repository=${repo.name}`);
    assert.deepEqual(catches.map((it) => it.rule).sort(), ["no-print", "ticket"]);
    assert.equal((await world.admin.get("metrics")).sessions.completed, 0);
  });

  test("the same commit into a branch without the rules passes under another name", async () => {
    const { repo, clone } = world;
    repo.commit("lax", {});
    await clone.on("work", "main");
    await clone.commit("Add", { "a.py": "print(1)\n" });
    repo.commit("main", NO_PRINT);
    const run = await world.verdict(await world.propose({ target: "lax" }), "success");
    assert.deepEqual([run.name, run.output.title], ["Reflex rules (lax)", "lax has no rules yet"]);
  });

  test("a fork is only parsed until a maintainer names its very commit", async () => {
    const { repo, clone } = world;
    const config = { ".reflex/config.toml": '[[setup]]\ncommand = "true"\n' };
    repo.commit("main", { ...NO_PRINT, ...config, ...ruleFile("built", { kind: "command", run: "test -f built" }) });
    await clone.on("theirs", "main");
    await clone.commit("Add", { "a.py": python(CONVENTIONS.logging[0]) }, { by: AGENT });
    const pull = await world.propose({ isFork: true }, STRANGER);
    assert.equal((await world.verdict(pull, "failure")).output.title, "1 violation of no-print");

    await clone.commit("Log", { "a.py": python(CONVENTIONS.timeout[0]) });
    const commit = await clone.push();
    const waiting = await world.verdict(pull, "action_required");
    assert.ok(waiting.output.summary.includes(`\`@reflex check ${commit}\``));
    assert.deepEqual(await world.unasked(), []);

    await repo.say(pull.number, `@reflex check ${commit}`, STRANGER);
    await repo.say(pull.number, `@reflex check ${commit.slice(0, 12)}`);
    await repo.say(pull.number, "@reflex add a test");
    await repo.say(pull.number, `> Fixed in ${commit}\n\n@reflex is this safe?`);
    await world.eventually(() => repo.said(pull.number).length === 3, "three refusals");
    assert.ok(repo.said(pull.number).every((it) => it.includes(`whole id: \`${commit}\``)));
    assert.deepEqual([repo.runs.length, await world.sessions()], [2, []]);

    await repo.say(pull.number, `@reflex check ${commit}`, MAINTAINER);
    assert.equal((await world.verdict(pull, "failure")).output.title, "1 violation of built");
    const clones = join(world.scratch, "runner-1/runner/repositories");
    assert.deepEqual(readdirSync(clones).filter((it) => existsSync(join(clones, it, "reflex/set-up"))), []);

    await clone.commit("Build", { built: "" });
    await clone.push();
    await world.verdict(pull, "action_required");

    await clone.on("ours", "theirs");
    await clone.commit("Adopt", { "b.txt": "" });
    await world.verdict(await world.propose(), "success");
    assert.equal(readdirSync(clones).filter((it) => existsSync(join(clones, it, "reflex/set-up"))).length, 1);
    await clone.on("readers", "ours");
    await clone.commit("More", { "c.txt": "" });
    await world.verdict(await world.propose({}, STRANGER), "action_required");
  });
});
