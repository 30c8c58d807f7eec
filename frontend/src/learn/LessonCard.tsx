import type { ReactNode } from "react";
import type { Rule } from "../api/schema";
import { Examples } from "../rules/Examples";
import { RuleFacts } from "../rules/RuleFacts";
import "./LessonCard.css";

interface Props {
  rule: Rule;
  kept: boolean;
  /** The statement, and whatever acts on it. */
  children: ReactNode;
}

export function LessonCard({ rule, kept, children }: Props) {
  return (
    <article className="lesson padded stack" aria-label={rule.id} data-kept={kept}>
      <div>
        <div className="lesson-heading">{children}</div>
        <div className="muted small">
          <RuleFacts rule={rule} />
        </div>
      </div>
      {kept && <Examples examples={rule.examples} brief />}
    </article>
  );
}
