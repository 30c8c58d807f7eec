import { ShieldX } from "lucide-react";
import type { ReactNode } from "react";
import type { Evidence, PhaseReport } from "../api/schema";
import { Checks, Findings, stands } from "../build/Checks";
import { Delivery } from "../build/Delivery";
import { Code } from "../code/Code";
import { placeOf, visible } from "../code/visible";
import { Observations } from "../curation/Observations";
import { Report } from "../report/Report";
import { Cases } from "../rules/Cases";
import { Examples } from "../rules/Examples";
import { Matches } from "../rules/Matches";
import { TestCode } from "../rules/TestCode";
import type { EvidenceOf } from "../sessions/log";
import { Disclosure } from "../ui/Disclosure";
import { count, shortHash } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Notice } from "../ui/Notice";
import { onDemand } from "../ui/onDemand";
import { Prose } from "../ui/Prose";
import { Tests } from "./Tests";

// A Build has neither, and its first load is spared the code for diffs.
const Attempt = onDemand(() => import("../fresh/Attempt"));
const Replayed = onDemand(() => import("../skills/Replayed"));

/** Whether an approver should see this phase's evidence without asking for it. */
export function needsALook({ outcome, evidence }: PhaseReport): boolean {
  if (outcome === "failed" || evidence.every((item) => item.kind === "skipped")) return true;
  return evidence.some(
    (item) => item.kind === "refusal" || (item.kind === "tests" && item.changed.length > 0),
  );
}

export function EvidenceList({ evidence }: { evidence: Evidence[] }) {
  const byLesson = Map.groupBy(evidence, (item) => ("lesson" in item ? item.lesson : ""));
  return (
    <div className="stack small">
      {[...byLesson].map(([lesson, items]) => (
        <div key={lesson} className="stack tight">
          {lesson && <h3>{lesson}</h3>}
          {items.map((item, index) => (
            <EvidenceItem key={index} item={item} />
          ))}
        </div>
      ))}
    </div>
  );
}

export function EvidenceItem({ item }: { item: Evidence }): NonNullable<ReactNode> {
  switch (item.kind) {
    case "correction":
      return (
        <dl className="terms">
          <dt>Agent's version</dt>
          <dd>
            {item.before.label}, tree <code>{shortHash(item.before.tree)}</code>
          </dd>
          <dt>Accepted version</dt>
          <dd>
            {item.after.label}, tree <code>{shortHash(item.after.tree)}</code>
          </dd>
        </dl>
      );
    case "statement":
      return (
        <dl className="terms">
          <dt>Statement</dt>
          <dd>
            <Prose text={item.statement} />
          </dd>
          <dt>Rationale</dt>
          <dd>
            <Prose text={item.rationale || "None given"} />
          </dd>
          <dt>Scope</dt>
          <dd>
            <Prose text={item.scope} />
          </dd>
        </dl>
      );
    case "skipped":
      return (
        <p className="muted">
          Skipped <code>{placeOf(item.path, item.line)}</code>: <Prose text={item.reason} />
        </p>
      );
    case "assertions":
      return (
        <>
          <Code code={item.yaml} path="yaml" />
          <Examples examples={item.examples} />
          <TestCode test={item.test} />
        </>
      );
    case "matches":
      return <Matches {...item} />;
    case "cases":
      return <CaseResults {...item} />;
    case "refusal":
      return (
        <Notice tone="bad" icon={ShieldX}>
          <strong>Refused.</strong> <Prose text={item.reason} />
        </Notice>
      );
    case "tests":
      return <Tests tests={item} />;
    case "sightings":
      return <p>{count(item.clean.length, "rule")} with no violation</p>;
    case "amendments":
      return <Amendments {...item} />;
    case "files":
      return <Paths paths={item.files.map((file) => file.path)} />;
    case "plan":
      return (
        <Disclosure className="plan card small" summary="The plan">
          <Markdown text={item.plan} />
        </Disclosure>
      );
    case "checks":
      return <Checks {...item} />;
    case "findings":
      return <Findings {...item} />;
    case "review":
      return <Findings findings={item.findings.filter(stands)} />;
    case "delivery":
      return <Delivery delivery={item} />;
    // The report that comes with them has them too.
    case "bugs":
      return false;
    case "report":
      return <Report report={item} />;
    case "attempt":
      return <Attempt attempt={item} />;
    case "replayed":
      return <Replayed {...item} />;
    case "observations":
      return <Observations {...item} />;
    case "rule_file":
      return <Examples examples={item.rule.examples} />;
    case "standing":
      return (
        <p className="muted">
          The default branch at <code>{shortHash(item.commit)}</code>
        </p>
      );
    case "memory":
      return <Paths paths={item.paths} />;
  }
}

function Paths({ paths }: { paths: string[] }) {
  return (
    <ul className="mono">
      {paths.map((path) => (
        <li key={path}>{visible(path)}</li>
      ))}
    </ul>
  );
}

function Amendments({ amendments }: EvidenceOf<"amendments">) {
  return amendments.map(({ before, after, by_agent, paths }) => (
    <div key={before + after}>
      {by_agent ? "The agent" : "A person"}, from <code>{shortHash(before)}</code> to{" "}
      <code>{shortHash(after)}</code>
      <Paths paths={paths} />
    </div>
  ));
}

function CaseResults({ results }: EvidenceOf<"cases">) {
  const held = results.filter((result) => result.held).length;
  const summary = `Right on ${held} of ${count(results.length, "case")}`;
  return (
    <Disclosure className="card" summary={summary} defaultOpen={held < results.length}>
      <Cases cases={results} />
    </Disclosure>
  );
}
