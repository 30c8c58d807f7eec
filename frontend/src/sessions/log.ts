import type {
  Event,
  EventBody,
  Evidence,
  Phase,
  PhaseReport,
  Proposal,
  SessionStatus,
} from "../api/schema";

export type EvidenceOf<Kind> = Extract<Evidence, { kind: Kind }>;

/** A phase that has started. It is still going until it has a report. */
export interface PhaseLog {
  progress?: string;
  report?: PhaseReport;
}

/** What a session's events add up to. */
export interface Log {
  phases: Partial<Record<Phase, PhaseLog>>;
  status: SessionStatus;
  /** What was said with the status. */
  message?: string | null;
  proposal?: Proposal;
  decided?: Extract<EventBody, { type: "decided" }>;
}

export const EMPTY_LOG: Log = { phases: {}, status: "queued" };

export function applyEvent(log: Log, { body }: Event): Log {
  const withPhase = (phase: Phase, entry: PhaseLog): Log => ({
    ...log,
    phases: { ...log.phases, [phase]: entry },
  });
  switch (body.type) {
    case "status_changed":
      return { ...log, status: body.status, message: body.message };
    case "phase_started":
      return { ...log, phases: { ...startedBefore(log, body.phase), [body.phase]: {} } };
    case "phase_progress":
      return withPhase(body.phase, { ...log.phases[body.phase], progress: body.message });
    case "phase_finished":
      return withPhase(body.phase, { report: body });
    case "approval_requested":
      return { ...log, proposal: body.proposal, decided: undefined };
    case "decided":
      return { ...log, decided: body };
  }
}

/** When a phase starts again, the results of those that came after it no longer count either. */
function startedBefore(log: Log, phase: Phase): Log["phases"] {
  const started = Object.entries(log.phases);
  const index = started.findIndex(([name]) => name === phase);
  return index < 0 ? log.phases : Object.fromEntries(started.slice(0, index));
}

export function findEvidence<Kind extends Evidence["kind"]>(log: Log, kind: Kind) {
  return Object.values(log.phases)
    .flatMap((phase) => phase.report?.evidence ?? [])
    .find((evidence): evidence is EvidenceOf<Kind> => evidence.kind === kind);
}
