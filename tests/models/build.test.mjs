// Build through the API and real runners: routing, plans, follow-ups, cancels and a killed runner.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { Project } from "../support/project.mjs";
import { ScriptedModel } from "./model.mjs";

const CONFIG = '[[check]]\nname = "no TODO"\ncommand = "! grep -r TODO --include=*.py ."\n';
const plan = (size) => ({ say: { question: null, size, plan: "Add a file." } });
const call = (name, input) => ({ calls: [{ name, input }] });
const write = (path, content = "RATE = 1\n") => call("write_file", { path, content });
const done = (subject) => [{ say: subject }, { say: { findings: [] } }];
const route = (answer) => ({
  say: { question: null, kind: "build", title: "Rates", before: null, after: null, ...answer },
});

/** A server with a runner, a scripted model, and a bare repository for each name. */
async function setUp(t, { kind = "native", names = ["shop"], env } = {}) {
  const model = await ScriptedModel.start();
  const host = await startHost(kind, { env });
  t.after(async () => {
    await host.stop();
    model.stop();
    assert.deepEqual(model.faults, []);
  });

  const clones = {};
  for (const name of names) {
    const clone = (clones[name] = await Project.create(t));
    const source = join(host.scratch, `${name}.git`);
    await clone.write(".reflex/config.toml", CONFIG).commit(`Check ${name}`);
    await clone.git("clone", "--bare", ".", source);
    await clone.git("remote", "add", "origin", source);
    await host.admin.post("repositories", { name, source, description: `The ${name} service` });
  }
  const startRunner = () =>
    host.startRunner({
      roots: [host.scratch],
      env: {
        ...model.env,
      },
    });

  const reaches = async (id, status) => {
    const settled = async () => {
      const session = await host.admin.get(`sessions/${id}`);
      return !["queued", "running"].includes(session.status) && session;
    };
    const session = await until(settled, `the session to be ${status}`);
    assert.equal(session.status, status, session.summary);
    return session;
  };
  const build = async (text) => {
    const task = { kind: "build", request: { text } };
    return (await host.admin.post("sessions", { repository: "shop", task })).id;
  };
  const checkout = (id, name = "shop") => {
    const env = { REFLEX_SERVER: host.url, REFLEX_TOKEN: host.adminToken };
    return clones[name].succeed("reflex", ["checkout", `${host.url}/sessions/${id}`], { env });
  };
  const say = (id, text) => host.admin.post(`sessions/${id}/messages`, { text });
  const told = (number) => JSON.stringify(model.requests.at(number));
  const runner = await startRunner();
  return { host, model, clones, runner, startRunner, reaches, build, checkout, say, told };
}

for (const kind of HOSTS) {
  test(`${kind}: free text is routed, planned, approved and pushed to two repositories`, async (t) => {
    const names = ["shop", "billing", "docs"];
    const { host, model, clones, reaches, checkout, say, told } = await setUp(t, { kind, names });
    model.steps.push(
      route({ question: "Which rates?", repositories: [] }),
      route({ repositories: ["shop", "payroll"] }),
      route({ repositories: ["Shop", "billing"] }),
      plan("large"),
      write("shop/rates.py"),
      write("billing/rates.py"),
      ...done("Add rates"),
    );
    const task = { kind: "route", request: { text: "Add the rates" } };
    const { id } = await host.admin.post("sessions", { task });
    await reaches(id, "waiting");
    assert.equal(model.requests[0].model, "gpt-5.6-luna");
    assert.match(told(0), /billing: The billing service/);

    await say(id, "Those for tax");
    const planned = await reaches(id, "waiting");
    assert.deepEqual([planned.kind, planned.title], ["build", "Rates"]);
    assert.match(told(2), /payroll.* is not listed/);
    assert.match(told(3), /Add the rates.*Which rates.*Those for tax/);
    assert.equal(await clones.shop.git("ls-remote", "origin", "reflex/*"), "");

    await host.admin.post(`sessions/${id}/decision`, { verdict: "approve", plan: "Call it rates.py." });
    const session = await reaches(id, "completed");
    assert.match(told(4), /Call it rates.py/);
    assert.equal(session.usage.turns, 8);
    for (const name of ["shop", "billing"]) {
      assert.match(await checkout(id, name), /Switched to reflex\/add-the-rates/);
      assert.equal(clones[name].read("rates.py"), "RATE = 1\n");
      const trunk = await clones[name].git("rev-parse", "main");
      assert.match(await clones[name].git("ls-remote", "origin", "main"), new RegExp(trunk));
    }
    assert.equal(await clones.docs.git("ls-remote", "origin", "reflex/*"), "");
  });
}

test("follow-ups are heard during a run and after it, and a human's commits are kept", async (t) => {
  const { host, model, clones, reaches, build, checkout, say, told } = await setUp(t);
  const started = Promise.withResolvers();
  const interrupted = async () => {
    await say(await started.promise, "And a fee");
    return call("shell", { command: "sleep 1" });
  };
  model.steps.push(plan("small"), interrupted, write("rates.py"), ...done("Add rates"));
  const id = await build("Add the rates");
  started.resolve(id);
  await reaches(id, "completed");
  assert.match(told(2), /And a fee/);

  await checkout(id);
  const overtaken = async () => {
    await clones.shop.write("mine.py", "MINE = 1\n").commit("Add mine");
    await clones.shop.git("push", "origin", "HEAD");
    return write("tax.py");
  };
  model.steps.push(plan("small"), overtaken, ...done("Add tax"));
  await say(id, "Now tax");
  assert.match((await reaches(id, "failed")).summary, /has been changed by someone else/);

  model.steps.push(...done("Add tax"));
  await host.admin.post(`sessions/${id}/retry`);
  await reaches(id, "completed");
  await checkout(id);
  assert.equal(await clones.shop.git("log", "--format=%s", "main.."), "Add tax\nAdd mine\nAdd rates");
});

test("a cancel stops the command, pushes nothing and keeps the work", async (t) => {
  const { host, model, clones, reaches, build, checkout } = await setUp(t);
  model.steps.push(plan("small"), write("rates.py"), call("shell", { command: "sleep 600" }));
  const id = await build("Add the rates");
  for await (const { body } of host.admin.events(id)) if (body.subject === "sleep 600") break;

  // A long session does not hold up the next one.
  model.steps.push(plan("small"), { say: "It is fine as it is." });
  assert.equal((await reaches(await build("Tidy up"), "completed")).summary, "Nothing was changed");

  await host.admin.post(`sessions/${id}/cancel`);
  await reaches(id, "cancelled");
  assert.equal(await clones.shop.git("ls-remote", "origin", "reflex/*"), "");
  assert.match(await checkout(id), /not verified/);
  assert.equal(clones.shop.read("rates.py"), "RATE = 1\n");
});

test("a killed runner's session goes on elsewhere from its checkpoint", async (t) => {
  const stack = await setUp(t, { env: { REFLEX_LEASE_SECONDS: "3" } });
  const { model, clones, reaches, build, checkout, told } = stack;
  model.steps.push(plan("small"), write("rates.py", "# TODO\n"), { say: "Add rates" });
  model.steps.push({ say: "Let me see", then: "hang" });
  const id = await build("Add the rates");
  await until(() => model.waiting, "the repair to begin");
  await stack.runner.stop("SIGKILL");

  const edit = call("edit_file", { path: "rates.py", old: "TODO", new: "Done" });
  model.steps.push(edit, ...done("Add rates"));
  await stack.startRunner();
  assert.match((await reaches(id, "completed")).summary, /ready for review/);
  assert.match(told(4), /Add a file.*write_file.*no TODO/);
  await checkout(id);
  assert.equal(clones.shop.read("rates.py"), "# Done\n");
});
