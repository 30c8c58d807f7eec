import { AppWindow } from "lucide-react";
import { canIn, useMember } from "../access/member";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { Preview } from "./Preview";
import { ShareButton } from "./ShareButton";

export default function PreviewTab({ session, log }: SessionProps) {
  const shares = canIn(useMember(), "contributor", session);
  if (log.status !== "running" && log.status !== "queued") {
    return (
      <EmptyState icon={AppWindow} title="The application is not running">
        While the session works, its application runs here and follows each change.
      </EmptyState>
    );
  }
  return (
    <div className="preview-tab">
      <Preview
        key={session.id}
        session={session.id}
        tools={shares && <ShareButton session={session.id} />}
      />
    </div>
  );
}
