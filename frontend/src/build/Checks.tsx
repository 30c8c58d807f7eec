import type { Breach, CheckResult, ReviewFinding, Severity } from "../api/schema";
import { placeOf } from "../code/visible";
import { Tail } from "../terminal/Terminal";
import { STEP_LOOKS } from "../timeline/steps";
import { Mark, type Tone } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { duration, label } from "../ui/format";
import { Prose } from "../ui/Prose";
import "./Checks.css";

export function Checks({ checks, breaches }: { checks: CheckResult[]; breaches: Breach[] }) {
  return (
    <div className="checks card divided small">
      {checks.map((check, index) => (
        <Check key={index} check={check} />
      ))}
      {breaches.length > 0 && <Breaches breaches={breaches} />}
    </div>
  );
}

function Check({ check }: { check: CheckResult }) {
  const summary = (
    <>
      <Mark {...STEP_LOOKS[check.outcome]} />
      <span className="grow">
        <strong>{check.name}</strong>{" "}
        <span className="muted">
          <Prose text={check.summary} />
        </span>
        {check.failed_on_base && (
          <span className="block toned" data-tone="warn">
            It fails without this change too.
          </span>
        )}
      </span>
      {check.outcome !== "not_run" && (
        <span className="step-time">{duration(check.duration_ms)}</span>
      )}
    </>
  );
  const output = [check.command && `$ ${check.command}`, check.output].filter(Boolean).join("\n");
  if (!output) return <div className="check">{summary}</div>;
  return (
    <Disclosure
      summary={summary}
      defaultOpen={check.outcome === "failed" && check.output !== "" && check.kind !== "rules"}
    >
      <Tail output={output} />
    </Disclosure>
  );
}

/** The places where each rule is broken. */
export function Breaches({ breaches }: { breaches: Breach[] }) {
  return (
    <ul className="remarks divided small" aria-label="Rules broken">
      {[...Map.groupBy(breaches, (breach) => breach.rule)].map(([rule, places]) => (
        <li key={rule} data-tone={places[0]!.level === "block" ? "bad" : "warn"}>
          <span className="tally">{places[0]!.level === "block" ? "Blocks" : "Warns"}</span>
          <div className="grow">
            <Prose text={places[0]!.statement} />
            <p className="mono muted">
              {places.map(({ path, line }) => placeOf(path, line)).join(", ")}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}

export const SEVERITY_TONES: Record<Severity, Tone> = {
  critical: "bad",
  major: "warn",
  minor: "neutral",
};

export function stands({ verdict }: ReviewFinding): boolean {
  return verdict !== "refuted" && verdict !== "unfounded" && verdict !== "repeated";
}

export function Findings({ findings }: { findings: ReviewFinding[] }) {
  if (findings.length === 0) return null;
  return (
    <ul className="remarks card divided small" aria-label="Review findings">
      {findings.map(({ severity, path, line, problem }, index) => (
        <li key={index} data-tone={SEVERITY_TONES[severity]}>
          <span className="tally">{label(severity)}</span>
          <div className="grow">
            <Prose text={problem} />
            <p className="mono muted">{placeOf(path, line)}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}
