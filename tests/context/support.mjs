// A repository with a bug, a scripted model, and sources to find the bug in.

import assert from "node:assert/strict";
import { join } from "node:path";
import { ScriptedModel } from "../models/model.mjs";
import { Project } from "../support/project.mjs";
import { CREDENTIALS, startServices } from "./services/server.mjs";

export const BUGGY = "def refund(paid):\n    # Cents.\n    return paid - 1\n";
export const IN_CODE = { source: "refunds.py", quote: "return paid - 1", line: 3 };

export const call = (name, input) => ({ name, input });
export const calls = (...list) => ({ calls: list });
export const cite = (source, quote) => ({ source, quote, line: null });

export const assesses = (more) => ({
  say: {
    headline: "`refund` takes a cent off every refund",
    evidence: [{ finding: "A cent is taken off.", citations: [IN_CODE] }],
    suspects: [{ code: IN_CODE, reason: "It subtracts one from the amount." }],
    confidence: "high",
    next_step: "Return `paid` unchanged, and add a test.",
    fix_in_code: true,
    gaps: [],
    ...more,
  },
});

export const answers = (answer, ...paragraphs) => ({
  say: { answer, sections: [{ title: "How it works", paragraphs }], gaps: [] },
});

/** The texts that answered the calls of the model's last reply. */
export function outputs(request) {
  const start = request.input.findLastIndex((item) => item.type === "function_call");
  const said = ({ output }) => (typeof output === "string" ? output : output.map((it) => it.text ?? it.image_url).join("\n"));
  return request.input.slice(start + 1).filter((it) => it.type === "function_call_output").map(said);
}

export const toolsOf = (request) => request.tools.map((tool) => tool.name);

/** `t` is a test's context, or anything with an `after`. */
export async function createWorld(t, options) {
  const model = await ScriptedModel.start();
  const [project, services] = await Promise.all([Project.create(t), startServices(options)]);
  t.after(() => {
    services.stop();
    model.stop();
    assert.deepEqual([...model.faults, ...services.faults], []);
    const sent = JSON.stringify(model.requests);
    for (const secret of Object.values(CREDENTIALS)) assert.ok(!sent.includes(secret), "the model saw a credential");
  });
  await project.write("refunds.py", BUGGY).commit("Add refunds");

  const env = {
    ...CREDENTIALS,
    REFLEX_SOURCE_SETTINGS: join(project.scratch, "sources.toml"),
    ...model.env,
  };
  const world = {
    model,
    project,
    services,
    env,
    configure: (...sections) => void project.write(env.REFLEX_SOURCE_SETTINGS, sections.join("\n")),
    reflex: (...args) => project.run("reflex", args, { env }),

    /** Runs `reflex triage` or `reflex ask`. Resolves to the report and the model's requests. */
    async investigate(args, ...steps) {
      const earlier = model.requests.length;
      model.steps.push(...steps);
      const { code, stdout, output } = await world.reflex(...args, "--json");
      assert.deepEqual([code, model.faults, services.faults, model.steps.length], [0, [], [], 0], output);
      return { report: JSON.parse(stdout), requests: model.requests.slice(earlier) };
    },

    /** Has a Triage make these calls in one reply. Resolves to what each gave, and the gaps. */
    async fetch(...list) {
      const { report, requests } = await world.investigate(["triage", "Refunds are off"], calls(...list), assesses());
      return Object.assign(outputs(requests[1]), { gaps: report.gaps });
    },
  };
  world.configure();
  return world;
}
