// The whole way with a real runner, real git and a scripted model, on any forge: a mention, a plan,
// a pull request, red CI, its fix, a conflict, its merge, green CI, a person's correction, the
// lessons' pull request, its merge, and the next pull request held to the new rule.

import assert from "node:assert/strict";
import { ScriptedModel } from "../models/model.mjs";
import { until } from "../support/process.mjs";
import { AGENT, CONVENTIONS, python } from "./clone.mjs";

export const plan = (size) => ({ say: { question: null, size, plan: "Set the rate." } });
export const write = (content, path = "rate.txt") => ({ calls: [{ name: "write_file", input: { path, content } }] });
export const done = (subject) => [{ say: subject }, { say: { findings: [] } }];

/** A runner whose model follows a script. */
export async function startScripted(t, host) {
  const model = await ScriptedModel.start();
  t.after(model.stop);
  const runner = await host.startRunner({ env: model.env });
  t.after(() => runner.stop("SIGKILL"));
  return { model, runner };
}

/**
 * `forge` acts as a maintainer in one repository, which `host` has registered and connected:
 * `openIssue`, `say`, `said`, `pulls`, `setStatus`, `pushToMain`, `openPull`, `merge`, `verdict`,
 * a developer's `clone`, and `git` in its bare repository.
 * Resolves to all that the model was sent and that was logged.
 */
export async function journey(t, host, forge) {
  const { model, runner } = await startScripted(t, host);

  model.steps.push(plan("large"));
  const issue = await forge.openIssue("Set a rate", "@reflex make it 1");
  async function status(pattern) {
    const matches = async () => model.steps.length === 0 && pattern.test((await forge.said(issue))[0]);
    await until(matches, `a status with ${pattern}`, 90).catch(async (error) => {
      const seen = [await forge.said(issue), model.faults, host.process().output(), runner.output()];
      throw new Error([error.message, ...seen].join("\n"));
    });
  }
  await status(/has a plan[^]*Set the rate/);

  const [mistake, corrected] = CONVENTIONS.logging.map(python);
  model.steps.push(write("1\n"), write(mistake, "shop.py"), ...done("Set the rate\n\nFixes #1"));
  await forge.say(issue, "@reflex approve");
  await status(/is done[^]*No CI has reported/);
  const [{ head, title, body }] = await forge.pulls();
  assert.equal(title, "Set the rate");
  assert.match(body, /Fixes the issue #1/);
  const tip = () => forge.git("rev-parse", head.ref);

  model.steps.push(plan("small"), write("1.0\n"), ...done("Give the rate a decimal"));
  await forge.setStatus(tip(), "failure", "The rate needs a decimal");
  await status(/is done[^]*No CI has reported/);
  assert.match(JSON.stringify(model.requests.at(-2)), /The rate needs a decimal/);
  assert.equal(forge.git("show", `${head.ref}:rate.txt`), "1.0");

  const before = tip();
  model.steps.push(plan("small"), { say: "Leave the markers" }, write("2.0\n"), ...done("Merge main"));
  await forge.pushToMain({ "rate.txt": "2\n", "other.txt": "Theirs\n" });
  const main = forge.git("rev-parse", "main");
  await status(/is done[^]*No CI has reported/);
  assert.match(JSON.stringify(model.requests.at(-2)), /Conflict markers are left in rate\.txt/);
  assert.equal(forge.git("log", "-1", "--format=%P", head.ref), `${before} ${main}`);
  assert.equal(forge.git("diff", "--name-only", "main", head.ref), "rate.txt\nshop.py");
  assert.equal(forge.git("show", `${head.ref}:rate.txt`), "2.0");

  await forge.setStatus(tip(), "success", "Passed");
  await status(/CI is green/);
  assert.equal(forge.git("rev-parse", "main"), main, "Reflex never merges");
  assert.deepEqual([(await forge.pulls()).length, (await forge.said(issue)).length], [1, 1]);

  const eventually = (probe, what) =>
    until(probe, what, 90).catch(async (error) => {
      const seen = [JSON.stringify(await host.admin.get("outbox")), model.faults, host.process().output(), runner.output()];
      throw new Error([error.message, ...seen].join("\n"));
    });
  const { clone } = forge;
  model.steps.push({ say: { rewordings: [], lessons: [] } });
  await clone.on(head.ref);
  await clone.commit("Log, and never print", { "shop.py": corrected });
  await clone.push();
  const lessons = await eventually(
    async () => (await forge.pulls()).find((it) => it.head.ref.startsWith("reflex/lessons-")),
    "the lessons' pull request",
  );
  assert.match(lessons.body, /Use `log\.info\(…\)` instead of `print[^]*Learned from #2 /);
  const rule = async () => (await host.admin.get("rules")).rules[0];
  assert.equal((await rule()).status, "proposed");
  await forge.merge(lessons.number);
  await eventually(async () => (await rule()).status === "merged", "the rule to be in force");
  assert.match((await rule()).approved_by, /^maintainer/);

  await clone.on("next", "main");
  await clone.commit("Handle more", { "more.py": mistake }, { by: AGENT });
  const next = await clone.push();
  await forge.openPull("next");
  await eventually(async () => (await forge.verdict(next)) === "failure", "the next pull request to fail");
  assert.deepEqual([(await forge.pulls()).length, (await host.admin.get("sessions")).sessions.length], [3, 2]);
  assert.deepEqual([model.faults, await host.admin.get("outbox")], [[], []]);
  return JSON.stringify([model.requests, runner.output(), host.process().output()]);
}
