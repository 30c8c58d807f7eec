import { LoaderCircle } from "lucide-react";
import { visible } from "../code/visible";
import { type Call, type Entry, isRunning, type Log } from "../sessions/log";
import { Tail } from "../terminal/Terminal";
import { Disclosure } from "../ui/Disclosure";
import { duration } from "../ui/format";
import { OutsideLink } from "../ui/OutsideLink";
import { toolOf } from "./tools";
import "./CallRow.css";

interface Props {
  entry: Entry & { body: Call };
  log: Log;
}

/** Quicker calls are many, and their times are noise. */
const NOTABLE_MS = 500;

export function CallRow({ entry, log }: Props) {
  const call = entry.body;
  const { verb, icon: Icon } = toolOf(call);
  const links = call.fetched?.items ?? [];
  const summary = (
    <>
      <Icon />
      <span>{verb}</span>
      <span className="call-subject mono one-line">{visible(call.subject)}</span>
      <span className="call-result one-line grow">{call.result?.summary}</span>
      <CallState entry={entry} log={log} />
    </>
  );
  return (
    <Disclosure
      className="call small"
      summary={summary}
      defaultOpen={isRunning(entry, log) && call.output !== ""}
    >
      <Tail
        output={[call.subject, call.output.trimEnd(), !links.length && call.result?.summary]
          .filter(Boolean)
          .join("\n")}
      />
      {links.length > 0 && (
        <ul className="bullets call-links">
          {links.map(({ title, url }, index) => (
            <li key={index}>
              <OutsideLink href={url}>{title}</OutsideLink>
            </li>
          ))}
        </ul>
      )}
    </Disclosure>
  );
}

export function CallState({ entry, log }: Props) {
  const { result } = entry.body;
  if (isRunning(entry, log)) return <LoaderCircle aria-label="Running" />;
  if (!result || result.failed) {
    return (
      <span className="tally" data-tone={result ? "bad" : "neutral"}>
        {result ? "Failed" : "Stopped"}
      </span>
    );
  }
  return (
    result.duration_ms >= NOTABLE_MS && (
      <span className="step-time">{duration(result.duration_ms)}</span>
    )
  );
}
