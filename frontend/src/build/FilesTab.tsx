import { Files } from "lucide-react";
import { visible } from "../code/visible";
import { type Call, callsOf, type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { count } from "../ui/format";
import { Section } from "../ui/Page";
import { VirtualList } from "../ui/VirtualList";
import { toolOf } from "./tools";

/** The calls that went through, by what they were about. */
function subjectsOf(log: Log, ...uses: string[]): [string, Call[]][] {
  const calls = callsOf(log)
    .map(({ body }) => body)
    .filter((call) => call.result?.failed === false && uses.includes(toolOf(call).use ?? ""));
  return [...Map.groupBy(calls, (call) => call.subject)];
}

export function FilesTab({ log }: SessionProps) {
  const files = subjectsOf(log, "reads", "writes").sort(([a], [b]) => a.localeCompare(b));
  const searches = subjectsOf(log, "searches");
  if (files.length + searches.length === 0) {
    return (
      <EmptyState icon={Files} title="No files yet">
        The files that the agent reads and writes, and its searches, appear here.
      </EmptyState>
    );
  }
  return (
    <div className="stack loose">
      <Subjects title="Files inspected" subjects={files} />
      <Subjects title="Searches" subjects={searches} />
    </div>
  );
}

const heightOf = () => 37;

function Subjects({ title, subjects }: { title: string; subjects: [string, Call[]][] }) {
  if (subjects.length === 0) return null;
  return (
    <Section title={title}>
      <VirtualList className="card divided" items={subjects} heightOf={heightOf}>
        {([subject, calls]) => {
          const { icon: Icon } = toolOf(calls.at(-1)!);
          const uses = Map.groupBy(calls, (call) => toolOf(call).use);
          const times = (use: "reads" | "writes", noun: string) =>
            uses.has(use) && count(uses.get(use)!.length, noun);
          const said = [times("reads", "read"), times("writes", "edit")].filter(Boolean).join(", ");
          return (
            <div className="line row">
              <Icon className="muted" />
              <span className="mono grow">{visible(subject)}</span>
              <span className="muted small">{said || calls.at(-1)!.result?.summary}</span>
            </div>
          );
        }}
      </VirtualList>
    </Section>
  );
}
