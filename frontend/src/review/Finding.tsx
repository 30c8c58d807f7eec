import {
  CircleHelp,
  Copy,
  Dot,
  GraduationCap,
  SearchX,
  ShieldAlert,
  ShieldOff,
} from "lucide-react";
import type { ReactNode } from "react";
import type { FindingVerdict, ReviewFinding } from "../api/schema";
import { SEVERITY_TONES } from "../build/Checks";
import { Code } from "../code/Code";
import { placeOf, visible } from "../code/visible";
import { Badge, type Look } from "../ui/Badge";
import { label } from "../ui/format";
import { Prose } from "../ui/Prose";
import "./Finding.css";

const VERDICT_LOOKS: Record<FindingVerdict, Look> = {
  confirmed: { label: "Confirmed", tone: "bad", icon: ShieldAlert },
  unverified: { label: "Not verified", tone: "warn", icon: CircleHelp },
  unchallenged: { label: "Not challenged", tone: "neutral", icon: Dot },
  refuted: { label: "Refuted", tone: "neutral", icon: ShieldOff },
  unfounded: { label: "Not in the code", tone: "neutral", icon: SearchX },
  repeated: { label: "Repeated", tone: "neutral", icon: Copy },
};

const BY_RULE: Look = { label: "Learned rule", tone: "accent", icon: GraduationCap };

interface Props {
  finding: ReviewFinding;
  /** What has become of it since, in place of its verdict. */
  look?: Look;
  children?: ReactNode;
}

export function Finding({ finding, look, children }: Props) {
  const { severity, path, line, problem, quote, removed, reason, remedy, rule, reviewer } = finding;
  const { verdict = "unchallenged", ran = [] } = finding;
  const place = placeOf(path, line);
  const isTheHosts = verdict === "unfounded" || verdict === "repeated";
  return (
    <article className="finding card padded stack" aria-label={`${label(severity)} at ${place}`}>
      <header className="row wrap">
        <span className="tally" data-tone={SEVERITY_TONES[severity]}>
          {label(severity)}
        </span>
        <span className="mono lead">{place}</span>
        <Badge {...(look ?? (rule && !isTheHosts ? BY_RULE : VERDICT_LOOKS[verdict]))} />
      </header>
      <p>
        <Prose text={problem} />
      </p>
      {quote && (
        <Code
          code={quote}
          path={path}
          tone={removed ? "bad" : "neutral"}
          caption={removed && "The change removes this"}
        />
      )}
      <dl className="terms small">
        <dt>Found by</dt>
        <dd>
          {rule ? <code>{rule}</code> : `The ${reviewer === "lead" ? "lead reviewer" : reviewer}`}
        </dd>
        {reason && (
          <>
            <dt>{isTheHosts ? "Set aside" : "Verifier"}</dt>
            <dd>
              <Prose text={reason} />
            </dd>
          </>
        )}
        {ran.length > 0 && (
          <>
            <dt>It ran</dt>
            <dd>
              {ran.map((command, index) => (
                <div key={index} className="mono">
                  {visible(command)}
                </div>
              ))}
            </dd>
          </>
        )}
        {remedy && verdict !== "refuted" && (
          <>
            <dt>Remedy</dt>
            <dd>
              <Prose text={remedy} />
            </dd>
          </>
        )}
      </dl>
      {children}
    </article>
  );
}
