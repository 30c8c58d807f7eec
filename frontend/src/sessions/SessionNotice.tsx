import { useQuery } from "@tanstack/react-query";
import { Unplug, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { metricsQuery } from "../api/queries";
import { Notice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import type { Log } from "./log";
import { SESSION_LOOKS } from "./status";

/** How the session ended, or why it is not moving. */
export function SessionNotice({ log, action }: { log: Log; action?: ReactNode }) {
  if (log.status === "queued") return <NoRunnerNotice />;
  const { final, tone, icon } = SESSION_LOOKS[log.status];
  if (!final || !log.message) return null;
  return (
    <Notice tone={tone} icon={icon} action={action}>
      <Prose text={log.message} />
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

export function DisconnectedNotice() {
  return (
    <div role="alert">
      <Notice tone="warn" icon={WifiOff}>
        The connection to Reflex is lost. Reconnecting; nothing will be missed.
      </Notice>
    </div>
  );
}
