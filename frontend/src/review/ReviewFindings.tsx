import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Criterion, CriterionState, Review, ReviewFinding } from "../api/schema";
import { stands } from "../build/Checks";
import { Badge, type Look } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { count } from "../ui/format";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Finding } from "./Finding";

export const FIXED: Look = { label: "Fixed", tone: "good", icon: Check };

const CRITERION_LOOKS: Record<CriterionState, Look> = {
  met: { label: "Met", tone: "good", icon: Check },
  unmet: { label: "Unmet", tone: "bad", icon: X },
  unclear: { label: "Unclear", tone: "warn", icon: CircleHelp },
};

const plain = (finding: ReviewFinding) => <Finding finding={finding} />;

interface Props {
  review: Review;
  /** Shows a finding that is followed from round to round. */
  tracked?: (finding: ReviewFinding) => ReactNode;
}

/** A whole review. Nothing that was claimed is left out. */
export function ReviewFindings({ review, tracked = plain }: Props) {
  const { survivors, unverified, minor, refuted } = Object.groupBy(review.findings, groupOf);
  return (
    <div className="stack loose">
      {review.gaps.length > 0 && (
        <Notice tone="warn" icon={TriangleAlert}>
          <strong>This review is incomplete.</strong>
          <ul className="bullets">
            {review.gaps.map((gap, index) => (
              <li key={index}>
                <Prose text={gap} />
              </li>
            ))}
          </ul>
        </Notice>
      )}
      <Group title="Findings" findings={survivors} show={tracked} />
      <Group title="From earlier rounds" findings={review.open} show={tracked} />
      <Group title="Not verified" findings={unverified} show={plain} />
      {review.criteria.length > 0 && <Criteria criteria={review.criteria} />}
      <Group title="Fixed" findings={review.fixed} show={tracked} />
      <Group title="Minor" findings={minor} show={plain} />
      <Group title="Refuted or set aside" findings={refuted} show={plain} />
    </div>
  );
}

function groupOf(finding: ReviewFinding) {
  if (!stands(finding)) return "refuted";
  if (finding.verdict === "unverified") return "unverified";
  return finding.severity === "minor" ? "minor" : "survivors";
}

const SHOWN = 10;

interface GroupProps {
  title: string;
  findings?: ReviewFinding[];
  show: (finding: ReviewFinding) => ReactNode;
}

function Group({ title, findings = [], show }: GroupProps) {
  if (findings.length === 0) return null;
  const cards = findings.map((finding) => <Fragment key={finding.id}>{show(finding)}</Fragment>);
  return (
    <Section title={title} aside={count(findings.length, "finding")}>
      {cards.slice(0, SHOWN)}
      {cards.length > SHOWN && (
        <Disclosure summary={count(cards.length - SHOWN, "more finding")}>
          <div className="stack">{cards.slice(SHOWN)}</div>
        </Disclosure>
      )}
    </Section>
  );
}

function Criteria({ criteria }: { criteria: Criterion[] }) {
  const met = criteria.filter(({ state }) => state === "met").length;
  return (
    <Section title="Acceptance criteria" aside={`${met} of ${criteria.length} met`}>
      <ul className="card divided">
        {criteria.map(({ text, state, reason }, index) => (
          <li key={index} className="criterion">
            <Badge {...CRITERION_LOOKS[state]} />
            <div className="grow">
              <Prose text={text} />
              <p className="muted small">
                <Prose text={reason} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
