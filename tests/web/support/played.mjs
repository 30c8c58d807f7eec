// A runner that the test plays over the real protocol, for sessions that must hold still or be huge.

import { until } from "../../support/process.mjs";

const BATCH = 200;

export async function playRunner(
  host,
  { name = "played", models = [{ kind: "build", phase: "implement", name: "scripted/model" }] } = {},
) {
  const { runner, token } = await host.admin.post("runners", { name });
  const api = host.client(token);
  const ask = (wait_seconds) => api.post("runner/claim", { wait_seconds, isolation: "bubblewrap", models });
  await ask(0);

  async function claim() {
    const job = await until(() => ask(1), "a job");
    const post = (action, body) => api.post(`runner/jobs/${job.id}/${action}`, { lease: job.lease, ...body });
    let offset = 0;
    return {
      ...job,
      path: `/sessions/${job.session_id}`,
      async report(events) {
        for (let start = 0; start < events.length; start += BATCH) {
          const batch = events.slice(start, start + BATCH);
          await post("events", { offset, events: batch });
          offset += batch.length;
        }
      },
      finish: (ending) => post("finish", { ending, heard: job.messages.at(-1)?.seq ?? 0 }),
    };
  }

  return {
    claim,
    async start(repository, task) {
      await host.admin.post("sessions", { repository, task });
      return claim();
    },
    build(repository, text) {
      return this.start(repository, { kind: "build", request: { text } });
    },
    remove: () => host.admin.delete(`runners/${runner.id}`),
  };
}

export const started = (phase) => ({ type: "phase_started", phase });

export const finished = (phase, summary, evidence = [], outcome = "passed") => ({
  type: "phase_finished",
  ...{ phase, outcome, summary, evidence, duration_ms: 1200 },
});

export const said = (text, phase = "implement") => ({ type: "agent_said", phase, text });

let calls = 0;

/** The events of one use of a tool. */
export function call(tool, subject, { phase = "implement", output, summary = "Done", failed = false } = {}) {
  const id = `call-${++calls}`;
  return [
    { type: "tool_started", call: id, phase, tool, subject },
    ...(output ? [{ type: "console", call: id, text: output }] : []),
    { type: "tool_finished", call: id, failed, summary, duration_ms: output ? 900 : 4 },
  ];
}

export function spent(phase, usd, model = "scripted/model") {
  const tokens = { input_tokens: 4000, cache_read_tokens: 21_000, cache_write_tokens: 0, output_tokens: 1000 };
  return {
    type: "spent",
    phase,
    model,
    usage: { turns: 2, ...tokens, estimated: false, duration_ms: 8000, usd, unpriced_turns: 0 },
  };
}

export function newFile(path, lines) {
  const added = lines.map((line) => `+${line}\n`).join("");
  return { path, patch: `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${added}` };
}

export const changed = (repository, files) => ({ type: "diff_changed", repository, files, reverted: [] });

export const breach = (path, line) => ({
  rule: "no-print",
  statement: "Use `log.info`, not `print`.",
  level: "block",
  path,
  line,
  fingerprint: `${path}:${line}`,
});

/** A whole Build that ends as a draft, with one of everything that its page can show. */
export function draftBuild(repository, text = "Receipts need an order's total.") {
  const check = (name, kind, outcome, summary, more) => ({
    name,
    kind,
    outcome,
    summary,
    output: "",
    failed_on_base: false,
    duration_ms: 800,
    ...more,
  });
  const failure =
    "\u001b[31mFAILED\u001b[0m tests/test_receipts.py::test_total\n\u001b[31m1 failed\u001b[0m, \u001b[32m24 passed\u001b[0m\n";
  const checks = [
    check("ruff", "lint", "passed", "No findings", { command: "ruff check" }),
    check("mypy", "types", "not_run", "It is not installed"),
    check("pytest", "tests", "failed", text, { command: "pytest", output: failure + text }),
    check("learned rules", "rules", "failed", "1 violation"),
  ];
  const delivery = {
    ...{ repository, branch: "reflex/send-receipts", commit: "c".repeat(40), base: "b".repeat(40) },
    ...{
      title: text,
      description: `## What changed\n\n${text}`,
      draft_reasons: ["`pytest` still fails."],
      concerns: [text],
    },
  };
  return [
    ...[started("branch"), finished("branch", "From `main`")],
    ...[started("plan"), ...call("search", "receipt", { phase: "plan", summary: "No matches" }), spent("plan", 0.04)],
    finished("plan", "A small task", [{ kind: "plan", plan: `1. Add \`shop/receipts.py\`.\n2. ${text}` }]),
    ...[started("implement"), said(text), ...call("read_file", "shop/orders.py", { summary: "48 lines" })],
    ...call("write_file", "shop/receipts.py", { summary: "3 lines" }),
    changed(repository, [
      newFile("shop/receipts.py", [
        "def send(order):",
        `    # ${text.replaceAll("\n", " ")}`,
        "    print(order.total)",
      ]),
    ]),
    ...call("shell", "pytest -q", { output: failure + text, summary: "Exit 1", failed: true }),
    ...[spent("implement", 0.21), finished("implement", "1 file changed"), started("verify")],
    finished(
      "verify",
      "2 checks fail",
      [{ kind: "checks", repository, checks, breaches: [breach("shop/receipts.py", 3)] }],
      "failed",
    ),
    { type: "prevented", repository, breaches: [breach("shop/orders.py", ++calls)] },
    started("review"),
    finished("review", "1 finding", [
      { kind: "findings", findings: [{ severity: "major", path: "shop/receipts.py", line: 1, problem: text }] },
    ]),
    ...[started("prepare"), finished("prepare", "Pushed a draft", [{ kind: "delivery", ...delivery }])],
  ];
}

/** At least `amount` events, as a very long session would have them. */
export function longSession(amount) {
  const events = [started("implement")];
  for (let step = 1; events.length < amount; step++) {
    const output = Array.from(
      { length: 5 },
      (_, test) => `tests/test_${step}.py::test_${test} \u001b[32mPASSED\u001b[0m\n`,
    ).join("");
    events.push(
      said(`Step ${step}: I will change **\`module_${step}.py\`** next.\n\n- Read it.\n- Run its tests.`),
      ...call("read_file", `shop/module_${step}.py`),
      ...call("edit_file", `shop/module_${step}.py`),
      ...call("shell", `pytest tests/test_${step}.py`, { output }),
    );
  }
  return [...events, said("That was the last step.")];
}

/** A diff of `lines` lines in all, half of them removed and half added, in `files` files. */
export function longDiff(lines, files) {
  const pairs = lines / files / 2;
  return Array.from({ length: files }, (_, file) => {
    const path = `shop/module_${String(file).padStart(4, "0")}.py`;
    const rows = (sign, call) =>
      Array.from(
        { length: pairs },
        (_, row) => `${sign}    total_${file}_${row} = ${call}(order.lines[${row}], "net", rate=0.2)\n`,
      ).join("");
    return {
      path,
      patch: `--- a/${path}\n+++ b/${path}\n@@ -1,${pairs} +1,${pairs} @@\n${rows("-", "price")}${rows("+", "amount")}`,
    };
  });
}
