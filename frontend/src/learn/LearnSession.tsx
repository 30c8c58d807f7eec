import { useRef } from "react";
import { Link } from "wouter";
import { useMember } from "../access/member";
import { FreshInvitation } from "../fresh/FreshInvitation";
import { findEvidence } from "../sessions/log";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { CorrectionView } from "./CorrectionView";
import { Outcome } from "./Outcome";
import { prefillOf } from "./prefill";
import { Review } from "./Review";
import { RuleRequest } from "./RuleRequest";
import "./LearnSession.css";

/** The demo keeps what a visitor pasted away from fresh sessions. */
const PASTED = "reflex/pasted-";

/** A session that changes a repository's memory: by a correction, a false alarm or an edit. */
export default function LearnSession({ session, log }: SessionProps) {
  const steps = stepsOf(session.phases, log);
  const passed = steps.filter((step) => step.state === "passed").length;
  const tally = `${passed} of ${steps.length} stages passed`;
  const notRun = steps.filter((step) => step.state === "not_run");
  const { decided, status } = log;
  const { task } = session;
  const proposal = log.proposal?.kind === "lessons" ? log.proposal : undefined;
  const branch = findEvidence(log, "memory")?.branch;
  const correction = task.kind === "learn" && (
    <CorrectionView correction={task.correction} title={session.title} log={log} />
  );
  // Whoever posts a correction knows it. A visitor of the demo has yet to see it.
  const startsWithMistake = useMember().role === "visitor" && !decided;
  const prefill = ["failed", "refused", "cancelled"].includes(status) && prefillOf(session);
  const again = prefill && (
    <Link className="button" href="/teach" state={prefill}>
      Edit and post again
    </Link>
  );
  const results = useRef<HTMLDivElement>(null);
  function showOutcome() {
    results.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  return (
    <>
      {!(branch && (decided || session.pull)) && <SessionNotice log={log} action={again} />}
      <div className="learn-session">
        <Section title={session.kind === "learn" ? "Proof" : "Stages"} aside={tally}>
          <Timeline steps={steps} />
        </Section>
        <div className="stack loose" data-leads={!!proposal} ref={results} tabIndex={-1}>
          {proposal && (
            <p className="proof-in-brief card line small">
              <strong>{tally}.</strong>{" "}
              <Prose text={log.phases.baseline_kept?.report?.summary ?? ""} />
            </p>
          )}
          {startsWithMistake && correction}
          {branch && task.kind === "learn" && !branch.startsWith(PASTED) && (
            <FreshInvitation lesson={session} branch={branch} />
          )}
          {proposal && (decided || session.pull) && (
            <Outcome
              repository={session.repository_id}
              proposal={proposal}
              decided={decided}
              source={session.pull?.url}
              log={log}
            />
          )}
          {proposal && status === "waiting" && (
            <Review
              sessionId={session.id}
              proposal={proposal}
              log={log}
              notRun={notRun}
              onDecided={showOutcome}
            />
          )}
          {!startsWithMistake && correction}
          {(task.kind === "revise" || task.kind === "false_alarm") && (
            <RuleRequest repository={session.repository_id} task={task} />
          )}
        </div>
      </div>
    </>
  );
}
