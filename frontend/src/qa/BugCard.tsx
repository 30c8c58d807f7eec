import { Ban, CircleCheck, CircleSlash, Copy, TriangleAlert } from "lucide-react";
import type { Bug, BugFate, Image, Reproduction } from "../api/schema";
import { SEVERITY_TONES } from "../build/Checks";
import { Shot } from "../message/Shot";
import { Tail } from "../terminal/Terminal";
import { Badge, type Look } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { label } from "../ui/format";
import { OutsideLink } from "../ui/OutsideLink";
import { Prose } from "../ui/Prose";
import "./BugCard.css";

const FATES: Record<BugFate["status"], Look> = {
  filed: { label: "Filed", tone: "good", icon: CircleCheck },
  known: { label: "Known", tone: "neutral", icon: Copy },
  declined: { label: "Closed without a fix", tone: "neutral", icon: Ban },
  not_filed: { label: "Not filed", tone: "warn", icon: TriangleAlert },
};
const UNPROVEN: Look = { label: "Not reproduced", tone: "neutral", icon: CircleSlash };

export function BugCard({ bug, screenshot }: { bug: Bug; screenshot?: { image: Image } }) {
  const { title, severity, problem, suggested_fix: fix, reproduction, fate } = bug;
  return (
    <article className="bug card divided" aria-label={title}>
      <div className="padded stack">
        <header className="stack tight">
          <h2>
            <Prose text={title} />
          </h2>
          <p className="row wrap small">
            <Badge {...(reproduction ? FATES[fate.status] : UNPROVEN)} />
            {reproduction && (
              <span className="tally" data-tone={SEVERITY_TONES[severity]}>
                {label(severity)}
              </span>
            )}
            {fate.status === "not_filed" ? (
              <span className="muted">
                <Prose text={fate.reason} />
              </span>
            ) : (
              <OutsideLink href={fate.issue.url}>{fate.issue.key}</OutsideLink>
            )}
          </p>
        </header>
        <p className="as-typed">
          <Prose text={problem} />
        </p>
        {reproduction && (
          <div className="bug-proof small">
            <div className="stack tight">
              <h3>Reflex took these steps in a new browser</h3>
              <ol>
                {reproduction.steps.map((step, index) => (
                  <li key={index}>{step}</li>
                ))}
              </ol>
              <h3>And saw</h3>
              <p className="mono">{reproduction.observed}</p>
              {fix && <h3>The model suggests</h3>}
              <p className="as-typed">
                <Prose text={fix} />
              </p>
            </div>
            {screenshot && <Shot image={screenshot.image} />}
          </div>
        )}
      </div>
      {reproduction && <Records {...reproduction} />}
    </article>
  );
}

function Records({ detail, console, network, log }: Reproduction) {
  const records = {
    Details: detail,
    Console: console.join("\n"),
    Requests: network.join("\n"),
    "The application's log": log,
  };
  const kept = Object.entries(records).filter(([, text]) => text);
  return (
    <Disclosure className="small" summary="Console, requests and logs">
      <Tail output={kept.map(([name, text]) => `${name}:\n${text}`).join("\n\n")} />
    </Disclosure>
  );
}
