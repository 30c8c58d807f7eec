import type { Call, Entry, Log } from "../sessions/log";
import { Disclosure } from "../ui/Disclosure";
import { count } from "../ui/format";
import { VirtualList } from "../ui/VirtualList";
import { CallRow } from "./CallRow";
import "./CallList.css";

interface Props {
  title: string;
  calls: (Entry & { body: Call })[];
  log: Log;
  defaultOpen: boolean;
}

const heightOf = () => 28;

/** An agent's steps, for a page that has no conversation. */
export function CallList({ title, calls, log, defaultOpen }: Props) {
  if (calls.length === 0) return null;
  return (
    <Disclosure
      className="call-list card small"
      summary={`${title}, in ${count(calls.length, "step")}`}
      defaultOpen={defaultOpen}
    >
      <VirtualList items={calls} heightOf={heightOf}>
        {(entry) => <CallRow entry={entry} log={log} />}
      </VirtualList>
    </Disclosure>
  );
}
