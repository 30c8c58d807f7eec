import { Matches } from "../rules/Matches";
import type { EvidenceOf, Log } from "../sessions/log";
import { Disclosure } from "../ui/Disclosure";
import { count } from "../ui/format";

/** Where a proposed rule fires in the code that is there already, if it does. */
export function ExistingMatches({ lesson, log }: { lesson: string; log: Log }) {
  const found = log.phases.holds_elsewhere?.report?.evidence.find(
    (item): item is EvidenceOf<"matches"> => item.kind === "matches" && item.lesson === lesson,
  );
  if (!found?.total) return null;
  const summary = (
    <>
      <span className="grow">Also fires in {count(found.total, "existing place")}</span>
      <span className="muted">Only new code fails</span>
    </>
  );
  return (
    <Disclosure className="card small" summary={summary}>
      <div className="existing-matches stack tight">
        <Matches {...found} />
      </div>
    </Disclosure>
  );
}
