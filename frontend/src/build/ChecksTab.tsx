import { History, ListChecks } from "lucide-react";
import { ReviewFindings } from "../review/ReviewFindings";
import { allEvidence } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { Tests } from "../timeline/Tests";
import { EmptyState } from "../ui/EmptyState";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Checks, Findings } from "./Checks";

export default function ChecksTab({ log }: SessionProps) {
  const latest = log.entries
    .map(({ body }) => body)
    .filter((body) => body.type === "phase_finished")
    .findLast(({ evidence }) => evidence.some(({ kind }) => kind === "checks"));
  const isCurrent = latest === log.phases.verify?.report;
  const review = isCurrent && log.phases.review?.report;
  if (!latest) {
    return (
      <EmptyState icon={ListChecks} title="No results yet">
        <Prose
          text={
            log.phases.verify?.report?.summary ??
            "Lint, types, tests and the learned rules run in a fresh sandbox once the change is made."
          }
        />
      </EmptyState>
    );
  }
  return (
    <div className="stack loose">
      {!isCurrent && (
        <Notice tone="neutral" icon={History}>
          These results are from an earlier round. The work since then has not been verified.
        </Notice>
      )}
      {latest.evidence
        .filter((item) => item.kind === "checks")
        .map((found) => (
          <Section key={found.repository} title={`Checks in ${found.repository}`}>
            <Checks {...found} />
          </Section>
        ))}
      {latest.evidence
        .filter((item) => item.kind === "tests")
        .map((tests, index) => (
          <div key={index} className="card padded small">
            <Tests tests={tests} />
          </div>
        ))}
      {review && (
        <Section title="Review">
          <p className="muted">
            <Prose text={review.summary} />
          </p>
          <Findings findings={allEvidence(log, "findings").flatMap(({ findings }) => findings)} />
          {allEvidence(log, "review").map((found, index) => (
            <ReviewFindings key={index} review={found} />
          ))}
        </Section>
      )}
    </div>
  );
}
