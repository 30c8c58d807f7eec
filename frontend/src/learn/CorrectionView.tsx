import type { Correction } from "../api/schema";
import { Diff } from "../code/Diff";
import { findEvidence, type Log } from "../sessions/log";
import { SESSION_LOOKS } from "../sessions/status";
import { count } from "../ui/format";
import { Skeleton } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";

const OPEN_LINES = 200;

export function CorrectionView({ correction, log }: { correction: Correction; log: Log }) {
  const { versions, words } = correction;
  const captured = findEvidence(log, "correction");
  const compared = versions.from === "revisions" && (
    <>
      <code>{versions.before}</code> → <code>{versions.after}</code>
    </>
  );
  const missing = SESSION_LOOKS[log.status].final ? (
    <p className="card padded muted">The session ended before it had a diff to show.</p>
  ) : (
    <Skeleton />
  );
  return (
    <Section title="Correction" aside={compared || "Pasted"}>
      {words && (
        <blockquote>
          <Prose text={words} />
        </blockquote>
      )}
      {captured ? <Diff files={captured.files} openLines={OPEN_LINES} /> : missing}
      {captured && captured.omitted_files > 0 && (
        <p className="muted small">
          Not shown: {count(captured.omitted_files, "binary or very large file")}.
        </p>
      )}
    </Section>
  );
}
