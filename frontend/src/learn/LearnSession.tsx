import { Link } from "wouter";
import { findEvidence } from "../sessions/log";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Section } from "../ui/Page";
import { CorrectionView } from "./CorrectionView";
import { Outcome } from "./Outcome";
import { prefillOf } from "./prefill";
import { Review } from "./Review";
import "./LearnSession.css";

export function LearnSession({ session, log }: SessionProps) {
  const steps = stepsOf(session.phases, log);
  const passed = steps.filter((step) => step.state === "passed").length;
  const notRun = steps.filter((step) => step.state === "not_run");
  const { decided, status } = log;
  const proposal = log.proposal?.kind === "lessons" ? log.proposal : undefined;
  const prefill = (status === "failed" || status === "refused") && prefillOf(session);
  const again = prefill && (
    <Link className="button" href="/teach" state={prefill}>
      Edit and post again
    </Link>
  );
  return (
    <>
      {!findEvidence(log, "memory") && <SessionNotice log={log} action={again} />}
      <div className="learn-session">
        <Section title="Proof" aside={`${passed} of ${steps.length} stages passed`}>
          <Timeline steps={steps} />
        </Section>
        <div className="stack loose">
          {proposal && decided && <Outcome proposal={proposal} decided={decided} log={log} />}
          {proposal && !decided && (
            <Review sessionId={session.id} proposal={proposal} log={log} notRun={notRun} />
          )}
          <CorrectionView session={session} log={log} />
        </div>
      </div>
    </>
  );
}
