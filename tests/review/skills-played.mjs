// A played runner's part in the skill library.

import assert from "node:assert/strict";
import { build, delivered, DONE, spent } from "../conformance/fixtures.mjs";
import { until } from "../support/process.mjs";

export const UNLIMITED = { env: { REFLEX_REQUESTS_PER_MINUTE: "100000" } };
export const text = (name, body = "Tag first.") => ({ name, description: `About ${name}.`, body });
export const found = (name, digest = "d".repeat(64)) => ({ name, description: `About ${name}.`, digest });

/** Ends a job, and reports these skills on the default branch. */
export const finishWith = (job, ...merged_skills) => job.post("finish", { ending: DONE, merged_rules: {}, merged_skills });

/** The next job, which must be one that publishes a skill. */
export async function publication(runner) {
  const job = await until(() => runner.claim(), "a job that publishes a skill");
  assert.equal(job.task.kind, "publish_skill");
  return job;
}

/** A whole Build. `offered` has `name`, `given` and perhaps `digest` for each skill. */
export async function played({ admin, runner }, repository, offered, { by_chance, events = [], draft, ...usage } = {}) {
  await admin.post("sessions", build("Add refunds", { repository }));
  const job = await runner.claim();
  const skills = offered.map(({ name, digest, given }) => ({ name, digest: found(name, digest).digest, given }));
  await job.emit(
    { type: "skills_offered", repository, skills, by_chance: !!by_chance },
    ...events,
    spent({ turns: 10, input_tokens: 1000, duration_ms: 60_000, usd: 1, ...usage }),
    delivered({ repository, draft_reasons: draft ? ["A test fails"] : [] }),
  );
  await finishWith(job, ...skills.map(({ name, digest }) => found(name, digest)));
  return job;
}

export const reads = (subject) => ({ type: "tool_started", call: "1", phase: "implement", tool: "read_skill", subject });
