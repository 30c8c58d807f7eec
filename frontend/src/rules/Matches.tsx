import { Code } from "../code/Code";
import { placeOf } from "../code/visible";
import type { EvidenceOf } from "../sessions/log";
import { count } from "../ui/format";

export function Matches({ matches, total }: EvidenceOf<"matches">) {
  if (total === 0) return <p className="muted">No match in the repository</p>;
  return (
    <>
      {matches.map(({ path, start_line, code }, index) => (
        <Code key={index} code={code.trim()} path={path} caption={placeOf(path, start_line)} />
      ))}
      {total > matches.length && (
        <p className="muted">And {count(total - matches.length, "more place")}</p>
      )}
    </>
  );
}
