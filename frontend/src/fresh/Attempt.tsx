import { Bot, CircleCheck, CircleX } from "lucide-react";
import type { Attempt as Attempted } from "../api/schema";
import { Breaches } from "../build/Checks";
import { Diff } from "../code/Diff";
import { Badge } from "../ui/Badge";
import { count } from "../ui/format";

const OPEN_LINES = 300;

/** An agent's first attempt, and the rules that it breaks. */
export default function Attempt({ attempt }: { attempt: Attempted }) {
  const { agent, scripted, files, breaches } = attempt;
  const Icon = breaches.length ? CircleX : CircleCheck;
  const tone = breaches.length ? "bad" : files.length ? "good" : "neutral";
  return (
    <>
      <div className="card divided">
        <div className="line row wrap">
          <strong className="row grow toned" data-tone={tone}>
            <Icon />
            {breaches.length
              ? count(breaches.length, "violation")
              : files.length
                ? "No violations"
                : "It changed nothing"}
          </strong>
          <Badge
            tone={scripted ? "warn" : "neutral"}
            icon={Bot}
            label={scripted ? "Scripted agent" : agent}
          />
        </div>
        {breaches.length > 0 && <Breaches breaches={breaches} />}
      </div>
      {files.length > 0 && <Diff files={files} openLines={OPEN_LINES} flagged={breaches} />}
    </>
  );
}
