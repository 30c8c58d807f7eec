// Takes sessions to their end with a real runner.

import assert from "node:assert/strict";

const RESTING = ["waiting", "completed", "refused", "rejected", "failed", "cancelled"];

/** Follows a session from `after` until it rests, and gives its reports by phase. */
async function follow(api, session, after = 0) {
  for await (const { seq, body } of api.events(session.id, { query: `?after=${after}` })) {
    if (body.type === "phase_finished") session.phases[body.phase] = body;
    if (body.type === "approval_requested") session.proposal = body.proposal;
    if (body.type === "status_changed" && RESTING.includes(body.status)) {
      return {
        ...session,
        ...(await api.get(`sessions/${session.id}`)),
        phases: session.phases,
        seq,
      };
    }
  }
  assert.fail("the session did not come to rest");
}

export async function run(api, task, fields) {
  const { id } = await api.post("sessions", { repository: "shop", task, ...fields });
  return follow(api, { id, phases: {} });
}

/** Runs a task, approves what it proposes, and gives the session with its `branch`. */
export async function approved(api, task) {
  const waiting = await run(api, task);
  assert.equal(waiting.status, "waiting", waiting.summary);
  await api.post(`sessions/${waiting.id}/decision`, { verdict: "approve" });
  const session = await follow(api, waiting, waiting.seq);
  assert.equal(session.status, "completed", session.summary);
  return { ...session, branch: session.branches[0].branch };
}
