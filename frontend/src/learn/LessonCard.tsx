import type { ReactNode } from "react";
import type { Rule } from "../api/schema";
import { Examples } from "../rules/Examples";
import { RuleFacts } from "../rules/RuleFacts";
import { TestCode } from "../rules/TestCode";
import type { EvidenceOf, Log } from "../sessions/log";
import { ExistingMatches } from "./ExistingMatches";
import "./LessonCard.css";

interface Props {
  rule: Rule;
  kept: boolean;
  log: Log;
  /** The statement, and whatever acts on it. */
  children: ReactNode;
}

export function LessonCard({ rule, kept, log, children }: Props) {
  const assertions = log.phases.write_eval?.report?.evidence.find(
    (it): it is EvidenceOf<"assertions"> => it.kind === "assertions" && it.lesson === rule.id,
  );
  return (
    <article className="lesson padded stack" aria-label={rule.id} data-kept={kept}>
      <div>
        <div className="lesson-heading">{children}</div>
        <div className="muted small">
          <RuleFacts rule={rule} />
        </div>
      </div>
      {kept && <Examples examples={rule.examples} brief />}
      {kept && <TestCode test={assertions?.test} />}
      {kept && <ExistingMatches lesson={rule.id} log={log} />}
    </article>
  );
}
