import { Camera } from "lucide-react";
import { Shot } from "../message/Shot";
import type { Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";

export function screenshotsOf(log: Log) {
  return log.entries.flatMap(({ body }) => (body.type === "screenshot" ? [body] : []));
}

export function ScreenshotsTab({ log }: SessionProps) {
  const screenshots = screenshotsOf(log);
  if (screenshots.length === 0) {
    return (
      <EmptyState icon={Camera} title="No screenshots">
        Those that the model takes, and one of each reproduced bug, are shown here.
      </EmptyState>
    );
  }
  return (
    <div className="shots">
      {screenshots.map((screenshot) => (
        <Shot key={screenshot.id} {...screenshot} />
      ))}
    </div>
  );
}
