import { GitBranch } from "lucide-react";
import { Link } from "wouter";
import { Diff } from "../code/Diff";
import { findEvidence, type Log, type ProposalOf } from "../sessions/log";
import { Disclosure } from "../ui/Disclosure";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { LessonCard } from "./LessonCard";
import { PullLink } from "./PullLink";

interface Props {
  repository?: string | null;
  proposal: ProposalOf<"lessons">;
  decided: Log["decided"];
  /** The pull request that the lessons come from. If so, their own merge decides. */
  source?: string;
  log: Log;
}

/** The proposed rules as they were decided. */
export function Outcome({ repository, proposal, decided, source, log }: Props) {
  const decision = decided?.decision ?? { verdict: "approve" };
  const approved = decision.verdict === "approve";
  const aside = source ? (
    <>
      Learned from <PullLink url={source} />
    </>
  ) : (
    `${approved ? "Approved" : "Rejected"} by ${decided?.by}`
  );
  const memory = findEvidence(log, "memory");
  return (
    <Section title="Rules" aside={aside}>
      {memory?.branch && (
        <Notice tone="good" icon={GitBranch}>
          Pushed to <code>{memory.branch}</code>. Rules are in force once merged.
        </Notice>
      )}
      <div className="card divided">
        {proposal.lessons.map(({ rule }) => {
          const choice = approved ? decision.lessons?.find(({ id }) => id === rule.id) : undefined;
          const kept = approved && (!decision.lessons || choice !== undefined);
          return (
            <LessonCard key={rule.id} rule={rule} kept={kept} log={log}>
              <h3 className="grow">
                <Prose text={choice?.statement ?? rule.statement} />
              </h3>
              {kept && memory && (
                <Link
                  className="small"
                  href={`/memory/${repository}/${rule.id}`}
                  aria-label={`Open ${rule.id}`}
                >
                  Open
                </Link>
              )}
              {!kept && <span className="muted small">Not kept</span>}
            </LessonCard>
          );
        })}
      </div>
      {memory && (
        <Disclosure
          className="card"
          summary={
            <>
              <strong className="grow">The memory's files</strong>
              <span className="muted small">As proposed</span>
            </>
          }
        >
          <Diff files={proposal.files} openLines={0} />
        </Disclosure>
      )}
    </Section>
  );
}
