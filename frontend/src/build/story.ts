import type { SessionDetail } from "../api/schema";
import type { Entry } from "../sessions/log";

/** Routing adds its questions and their answers to the request, after this. */
const ROUTING_NOTES = "\n\nAsked: ";

/** The request, then the log's entries without those that only say something again. */
export function storyOf(
  { task, created_at: at, created_by: by }: SessionDetail,
  entries: Entry[],
): Entry[] {
  const story: Entry[] = [];
  if ("request" in task && task.request && typeof task.request === "object") {
    const wasRouted = entries.some(({ body }) => body.type === "routed");
    const text = wasRouted ? task.request.text.split(ROUTING_NOTES)[0]! : task.request.text;
    story.push({
      seq: 0,
      at,
      body: { type: "person_said", message: { ...task.request, text }, by },
    });
  }
  const results = new Map<string, string>();
  entries.forEach((entry, index) => {
    if (!isRepeat(entry, entries[index - 1], entries[index + 1], results)) story.push(entry);
    if (entry.body.type === "phase_finished") results.set(entry.body.phase, entry.body.summary);
  });
  return story;
}

function isRepeat(
  { body }: Entry,
  before: Entry | undefined,
  after: Entry | undefined,
  results: Map<string, string>,
): boolean {
  if (body.type === "status_changed")
    return (
      body.status === "completed" &&
      (body.message === results.get("prepare") || repeatsReport(body.message, before))
    );
  // The checks' results say what was run.
  if (body.type === "phase_progress") return body.phase === "verify";
  if (body.type !== "phase_finished" || body.outcome === "failed") return false;
  // The proposal, or the session's new kind, is that phase's result.
  if (after?.body.type === "approval_requested" || body.phase === "route") return true;
  // Each turn of a runner begins with this phase.
  if (body.phase === "branch") return body.summary === results.get("branch");
  return (
    body.outcome === "not_run" &&
    before?.body.type === "phase_finished" &&
    before.body.summary === body.summary
  );
}

function repeatsReport(message: string | null | undefined, before: Entry | undefined): boolean {
  return (
    before?.body.type === "phase_finished" &&
    before.body.evidence.some((item) => item.kind === "report" && item.headline === message)
  );
}
