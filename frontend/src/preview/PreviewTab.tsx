import { AppWindow } from "lucide-react";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { Preview } from "./Preview";

export default function PreviewTab({ session, log }: SessionProps) {
  if (log.status !== "running" && log.status !== "queued") {
    return (
      <EmptyState icon={AppWindow} title="The application is not running">
        While the session works, its application runs here and follows each change.
      </EmptyState>
    );
  }
  return (
    <div className="preview-tab">
      <Preview key={session.id} session={session.id} />
    </div>
  );
}
