import { ListChecks } from "lucide-react";
import { allEvidence } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { Tests } from "../timeline/Tests";
import { EmptyState } from "../ui/EmptyState";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Checks, Findings } from "./Checks";

export function ChecksTab({ log }: SessionProps) {
  const review = log.phases.review?.report;
  const verified = allEvidence(log, "checks");
  if (verified.length === 0) {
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
      {verified.map((found) => (
        <Section key={found.repository} title={`Checks in ${found.repository}`}>
          <Checks {...found} />
        </Section>
      ))}
      {allEvidence(log, "tests").map((tests, index) => (
        <div key={index} className="card padded small">
          <Tests tests={tests} />
        </div>
      ))}
      {review && (
        <Section title="Review" aside={<Prose text={review.summary} />}>
          <Findings findings={allEvidence(log, "findings").flatMap(({ findings }) => findings)} />
        </Section>
      )}
    </div>
  );
}
