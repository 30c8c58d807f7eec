import { useQuery } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import { metricsQuery } from "../api/queries";
import type { Session } from "../api/schema";
import { Notice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import { SESSION_LOOKS } from "./status";

/** How the session ended, or why it is not moving. */
export function SessionNotice({ session }: { session: Session }) {
  if (session.status === "queued") return <NoRunnerNotice />;
  const { final, tone, icon } = SESSION_LOOKS[session.status];
  if (!final || !session.summary) return null;
  return (
    <Notice tone={tone} icon={icon}>
      <Prose text={session.summary} />
    </Notice>
  );
}

function NoRunnerNotice() {
  const metrics = useQuery(metricsQuery);
  if (!metrics.isFetchedAfterMount || metrics.data?.runners_online !== 0) return null;
  return (
    <Notice tone="warn" icon={Unplug}>
      <strong>No runner is online.</strong> Start one with <code>reflex runner</code>, and this
      session will go on by itself.
    </Notice>
  );
}
