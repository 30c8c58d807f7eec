import { allEvidence } from "../sessions/log";
import { SessionList } from "../sessions/SessionList";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { EvidenceList } from "../timeline/Evidence";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { shortHash } from "../ui/format";
import { Section } from "../ui/Page";
import { PullLink } from "./PullLink";
import "./LearnSession.css";

/** One commit of a pull request: what the rules say of it, and what is learned from it. */
export default function CheckSession({ session, log }: SessionProps) {
  const { pull } = session;
  const checks = allEvidence(log, "checks");
  const amendments = allEvidence(log, "amendments");
  return (
    <>
      {log.status !== "completed" && <SessionNotice log={log} />}
      <div className="learn-session">
        <Section title="Stages">
          <Timeline steps={stepsOf(session.phases, log)} withoutEvidence />
        </Section>
        <div className="stack loose">
          {pull && (
            <Section title="Pull request" aside={<PullLink url={pull.url} />}>
              <p className="card padded">
                <code>{pull.branch}</code> at <code>{shortHash(pull.commit)}</code>, into{" "}
                <code>{pull.base}</code>
              </p>
            </Section>
          )}
          {checks.length > 0 && (
            <Section title="Rules">
              <EvidenceList evidence={checks} />
            </Section>
          )}
          {amendments.length > 0 && (
            <Section title="Changes to the agent's work">
              <div className="stack">
                <div className="card padded">
                  <EvidenceList evidence={amendments} />
                </div>
                <SessionList
                  filters={{ parent: session.id }}
                  empty={<p className="card padded muted">None was taken as a correction.</p>}
                />
              </div>
            </Section>
          )}
        </div>
      </div>
    </>
  );
}
