import { GraduationCap } from "lucide-react";
import { type ComponentType, useLayoutEffect } from "react";
import { Link, Redirect, useParams } from "wouter";
import { type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Copyable } from "../ui/Copy";
import { count } from "../ui/format";
import { type Tab, Tabs } from "../ui/Tabs";
import { cost, tokens, totalUsage } from "./usage";
import "./SessionTabs.css";

export type Views = Record<string, ComponentType<SessionProps>>;

/** A session's phases beside its tabs. `views` is keyed by the end of a tab's address. */
export function SessionTabs({
  session,
  log,
  tabs,
  views,
}: SessionProps & { tabs: Tab[]; views: Views }) {
  const { tab = "" } = useParams();
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [tab]);
  const home = `/sessions/${session.id}`;
  if (!Object.hasOwn(views, tab)) return <Redirect href={home} replace />;
  const View = views[tab]!;
  return (
    <div className="build-session">
      <aside className="stack" aria-label="Progress">
        <Timeline steps={stepsOf(session.phases, log)} withoutEvidence compact />
        <Restriction log={log} />
        <Details session={session} log={log} />
      </aside>
      <div className="stack">
        <Tabs label="Session" tabs={tabs} />
        <View session={session} log={log} />
      </div>
    </div>
  );
}

/** Says why a colleague, a channel or a pull request does not get what this page shows. */
function Restriction({ log }: { log: Log }) {
  const roles = ["admin", "maintainer", "contributor", "viewer"] as const;
  const least = roles.find((role) => log.readers.includes(role));
  if (!least) return null;
  return (
    <p className="build-details muted small">
      Because of the sources it has read, this session is shown only from the role {least} up. Slack
      and forges get its status alone.
    </p>
  );
}

function Details({ session, log }: SessionProps) {
  const usage = totalUsage(log.spent.map((spent) => spent.usage));
  const hasWork = log.diffs.size > 0 || session.branches.length > 0;
  if (!hasWork && usage.turns === 0) return null;
  return (
    <div className="build-details stack small">
      {usage.turns > 0 && (
        <Link className="quiet" href={`/sessions/${session.id}/cost`}>
          {count(usage.turns, "turn")} · {tokens(usage)} tokens · {cost(usage)}
        </Link>
      )}
      {hasWork && (
        <div className="stack tight">
          <h2>Continue on your machine</h2>
          <Copyable name="command" text={`reflex checkout ${session.id}`} />
        </div>
      )}
      {session.branches.map(({ repository_name: repository, branch }) => (
        <Link
          key={repository}
          className="button"
          href={`/teach?${new URLSearchParams({ from: "edit", repository, before: branch })}`}
        >
          <GraduationCap />
          <span className="one-line">
            {session.branches.length > 1 ? `Correct ${repository}` : "Correct this patch"}
          </span>
        </Link>
      ))}
    </div>
  );
}
