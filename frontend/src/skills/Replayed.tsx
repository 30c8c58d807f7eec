import { Diff } from "../code/Diff";
import type { EvidenceOf } from "../sessions/log";

const OPEN_LINES = 200;

/** What one side of a replay changed. */
export default function Replayed({ files }: EvidenceOf<"replayed">) {
  return files.length > 0 ? <Diff files={files} openLines={OPEN_LINES} /> : <p>No change.</p>;
}
