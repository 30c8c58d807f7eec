import type { Phase } from "../api/schema";
import { Disclosure } from "../ui/Disclosure";
import { duration } from "../ui/format";
import { Prose } from "../ui/Prose";
import { EvidenceList, needsALook } from "./Evidence";
import { type Step, STEP_LOOKS } from "./steps";
import "./Timeline.css";

/** What each phase sets out to do, shown until it has something to report. */
const PURPOSES: Record<Phase, string> = {
  capture: "Store both versions and split them into edits",
  generalize: "Turn each edit into a statement, a rationale and a scope",
  write_eval: "Write assertions, with bad and good examples",
  fails_before: "Every assertion must fire on the agent's version",
  passes_after: "None may fire on the corrected code",
  holds_elsewhere: "Catch variants and ignore look-alikes",
  baseline_kept: "Every test that passed before must still pass",
  remember: "Once approved, write the memory to a branch",
  rules: "Hold what the pull request adds to its base's rules",
  find_corrections: "Look for changes to what an agent wrote",
  revise: "Apply the change, and replay the rule's eval",
  read: "Read the files that the revision changed",
  route: "Find the kind of work and its repositories",
  branch: "Start from the default branch",
  plan: "Read the code and decide how",
  implement: "Make the change in a sandbox",
  verify: "Lint, types, tests and learned rules",
  review: "Read the diff as a reviewer would",
  refute: "Try to prove each serious finding wrong",
  prepare: "Push the branch with its evidence",
  monitor: "Follow the branch's checks",
  gather: "Opens the code, and fetches the tickets and links in the request.",
  investigate: "Reads code and context sources. It changes nothing.",
  report: "Says what was found, as far as Reflex could check it.",
  boot: "Start the application and a browser in a sandbox",
  explore: "Use it as people would, and look for bugs",
  reproduce: "Replay each suspected bug in a new sandbox",
  deduplicate: "Look for each among the open issues",
  file: "File the rest, with their evidence",
  first_attempt: "A new agent, with the skill or without it as chance has it",
  second_attempt: "Another, on the other side",
  survey: "Hold the rules and skills against the code and each other",
  matches: "List where the rule fires on the default branch",
  contradictions: "Have a model look for contradictions, and check its quotes",
  choose_task: "Pick a task that the rules bear on",
  control: "A new agent, with no memory",
  with_memory: "A new agent, with the repository's memory",
  compare: "Check both first attempts against the rules",
};

interface Props {
  steps: Step[];
  /** For a page that shows the evidence elsewhere. */
  withoutEvidence?: boolean;
  /** Gives each step a line or two, and on a narrow screen only its marker. */
  compact?: boolean;
}

/** The phases of a session of any kind, each with its evidence. */
export function Timeline({ steps, withoutEvidence = false, compact = false }: Props) {
  const latest = steps.findLast((step) => step.report);
  return (
    <div className="card">
      <ol className="timeline" aria-label="Stages" data-compact={compact || undefined}>
        {steps.map((step, index) => (
          <Item key={step.phase} step={step} previous={steps[index - 1]} opens={!withoutEvidence} />
        ))}
      </ol>
      <p className="visually-hidden" aria-live="polite">
        {latest && `${latest.title}: ${STEP_LOOKS[latest.state].label}`}
      </p>
    </div>
  );
}

function Item({ step, previous, opens }: { step: Step; previous?: Step; opens: boolean }) {
  const { label, tone, icon: Icon } = STEP_LOOKS[step.state];
  const { report } = step;
  const ran = step.state === "passed" || step.state === "failed";
  const isPlain = step.state === "passed" || step.state === "pending";
  const hasSameReason = step.state === "not_run" && step.detail === previous?.detail;
  const summary = (
    <>
      <span className="step-marker" data-tone={tone}>
        <Icon />
      </span>
      <span className="step-text grow">
        <span className="row">
          <strong>{step.title}</strong>
          <span className={`step-state ${isPlain ? "visually-hidden" : "toned"}`} data-tone={tone}>
            {label}
          </span>
        </span>
        <span className={hasSameReason ? "visually-hidden" : "step-detail muted small"}>
          <Prose text={step.detail ?? PURPOSES[step.phase]} />
        </span>
      </span>
      {ran && report && <span className="step-time">{duration(report.duration_ms)}</span>}
    </>
  );
  return (
    <li data-state={step.state}>
      {opens && report?.evidence.length ? (
        <Disclosure summary={summary} defaultOpen={needsALook(report)}>
          <EvidenceList evidence={report.evidence} />
        </Disclosure>
      ) : (
        <div className="step-summary">{summary}</div>
      )}
    </li>
  );
}
