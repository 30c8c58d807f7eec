import { FileDiff as DiffIcon } from "lucide-react";
import { useMemo } from "react";
import type { FileDiff } from "../api/schema";
import { Diff, DiffTally } from "../code/Diff";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { count } from "../ui/format";
import { Section } from "../ui/Page";

export default function ChangesTab({ log }: SessionProps) {
  const changed = [...log.diffs].filter(([, files]) => files.size > 0);
  if (changed.length === 0) {
    return (
      <EmptyState icon={DiffIcon} title="No changes yet">
        The diff against the base grows here as the agent edits files.
      </EmptyState>
    );
  }
  return (
    <div className="stack loose">
      {changed.map(([repository, files]) => (
        <Changes key={repository} repository={repository} byPath={files} />
      ))}
    </div>
  );
}

function Changes({ repository, byPath }: { repository: string; byPath: Map<string, FileDiff> }) {
  const files = useMemo(
    () => [...byPath.values()].sort((a, b) => a.path.localeCompare(b.path)),
    [byPath],
  );
  return (
    <Section
      title={`${count(files.length, "file")} changed in ${repository}`}
      aside={<DiffTally files={files} />}
    >
      <Diff files={files} />
    </Section>
  );
}
