import { Check, CircleDot, Dot, LoaderCircle, Minus, Pause, X } from "lucide-react";
import type { Outcome, PhaseReport, PhaseTitle } from "../api/schema";
import type { Log } from "../sessions/log";
import { SESSION_LOOKS } from "../sessions/status";
import type { Look } from "../ui/Badge";

type StepState = Outcome | "pending" | "running" | "waiting" | "interrupted";

export const STEP_LOOKS: Record<StepState, Look> = {
  pending: { label: "Not started", tone: "neutral", icon: Dot },
  running: { label: "Running", tone: "accent", icon: LoaderCircle },
  waiting: { label: "Waiting", tone: "warn", icon: CircleDot },
  interrupted: { label: "Interrupted", tone: "warn", icon: Pause },
  passed: { label: "Passed", tone: "good", icon: Check },
  failed: { label: "Failed", tone: "bad", icon: X },
  not_run: { label: "Not run", tone: "neutral", icon: Minus },
};

export interface Step extends PhaseTitle {
  state: StepState;
  /** The result, or the latest word on progress. */
  detail?: string;
  report?: PhaseReport;
}

/** Only a phase's own report can make it "passed"; the session's status never does. */
export function stepsOf(phases: PhaseTitle[], log: Log): Step[] {
  // Lessons wait before the stage that writes them. A plan or a question waits in its own.
  const waiting =
    log.status === "waiting" &&
    (log.proposal?.kind === "lessons"
      ? phases.find(({ phase }) => !log.phases[phase])
      : phases.findLast(({ phase }) => log.phases[phase]));
  return phases.map((step): Step => {
    const entry = log.phases[step.phase];
    const report = entry?.report;
    if (step === waiting) return { ...step, state: "waiting", detail: report?.summary };
    if (report) return { ...step, state: report.outcome, detail: report.summary, report };
    if (entry && log.status === "running") {
      return { ...step, state: "running", detail: entry.progress };
    }
    if (entry) return { ...step, state: "interrupted", detail: "It stopped without a result." };
    if (SESSION_LOOKS[log.status].final) {
      return { ...step, state: "not_run", detail: "The session ended before this stage." };
    }
    return { ...step, state: "pending" };
  });
}
