import { useQuery } from "@tanstack/react-query";
import { Cpu, Unplug, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useMember } from "../access/member";
import { metricsQuery, runnersQuery } from "../api/queries";
import { Notice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import type { Log } from "./log";
import { SESSION_LOOKS } from "./status";

/** How the session ended. */
export function SessionNotice({ log, action }: { log: Log; action?: ReactNode }) {
  const { final, tone, icon } = SESSION_LOOKS[log.status];
  if (!final || !log.message) return null;
  return (
    <Notice tone={tone} icon={icon} action={action}>
      <Prose text={log.message} />
    </Notice>
  );
}

export function NoRunnerNotice() {
  const metrics = useQuery(metricsQuery);
  const isVisitor = useMember().role === "visitor";
  if (!metrics.isFetchedAfterMount || metrics.data?.runners_online !== 0) return null;
  const help = (
    <Link className="button" href="/settings/runners">
      Runners
    </Link>
  );
  return (
    <Notice tone="warn" icon={Unplug} action={!isVisitor && help}>
      <strong>No runner is online.</strong>{" "}
      <Prose
        text={`Sessions wait, and go on by themselves once ${isVisitor ? "it is back" : "you start one with `reflex runner`"}.`}
      />
    </Notice>
  );
}

export function NoModelNotice() {
  const online = useQuery(runnersQuery).data?.filter((runner) => runner.online) ?? [];
  if (online.length === 0 || online.some((runner) => runner.models.length > 0)) return null;
  const help = (
    <Link className="button" href="/settings/models">
      Set up a model
    </Link>
  );
  return (
    <Notice tone="warn" icon={Cpu} action={help}>
      <strong>No model is configured.</strong> Building needs one.{" "}
      <Link href="/teach">Teaching</Link> works without.
    </Notice>
  );
}

export function DisconnectedNotice() {
  return (
    <div role="alert" className="floating">
      <Notice tone="warn" icon={WifiOff}>
        The connection to Reflex is lost. Reconnecting; nothing will be missed.
      </Notice>
    </div>
  );
}
