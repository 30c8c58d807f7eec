import type { Correction } from "../api/schema";
import { Diff } from "../code/Diff";
import { findEvidence, type Log } from "../sessions/log";
import { SESSION_LOOKS } from "../sessions/status";
import { count, shortHash } from "../ui/format";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";

const OPEN_LINES = 200;

const brief = (revision: string) => revision.replace(/^[0-9a-f]{40,64}$/, shortHash);

interface Props {
  correction: Correction;
  /** The session's. Words that only repeat it are left out. */
  title: string;
  log: Log;
}

export function CorrectionView({ correction: { versions, words }, title, log }: Props) {
  const captured = findEvidence(log, "correction");
  const compared = versions.from === "revisions" && (
    <>
      <code>{brief(versions.before)}</code> → <code>{brief(versions.after)}</code>
    </>
  );
  const missing = (
    <p className="card padded muted">
      {SESSION_LOOKS[log.status].final
        ? "The session ended before it had a diff to show."
        : "The diff appears once a runner has read both versions."}
    </p>
  );
  return (
    <Section title="Correction" aside={compared || "Not committed"}>
      {words && words !== title && (
        <blockquote className="as-typed">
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
