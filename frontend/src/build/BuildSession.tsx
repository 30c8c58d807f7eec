import { GraduationCap, LoaderCircle } from "lucide-react";
import { type ComponentType, lazy, Suspense, useLayoutEffect } from "react";
import { Link, Redirect, useParams } from "wouter";
import { canIn, useMember } from "../access/member";
import { NeedsContributor } from "../access/Needs";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import { MessageBox } from "../message/MessageBox";
import { allEvidence, type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Copyable } from "../ui/Copy";
import { Following } from "../ui/Following";
import { count } from "../ui/format";
import { Skeleton } from "../ui/Loaded";
import { Prose } from "../ui/Prose";
import { type Tab, Tabs } from "../ui/Tabs";
import { ChangesTab } from "./ChangesTab";
import { ChecksTab } from "./ChecksTab";
import { ConsoleTab } from "./ConsoleTab";
import { Conversation } from "./Conversation";
import { CostTab } from "./CostTab";
import { FilesTab } from "./FilesTab";
import { cost, tokens, totalUsage } from "./usage";
import "./BuildSession.css";

const PreviewTab = lazy(() => import("../preview/PreviewTab"));

const VIEWS: Record<string, ComponentType<SessionProps>> = {
  "": ConversationTab,
  changes: ChangesTab,
  preview: (props) => (
    <Suspense fallback={<Skeleton />}>
      <PreviewTab {...props} />
    </Suspense>
  ),
  checks: ChecksTab,
  console: ConsoleTab,
  files: FilesTab,
  cost: CostTab,
};

function tabsOf(home: string, log: Log): Tab[] {
  const checks = allEvidence(log, "checks").flatMap((found) => found.checks);
  const failed = checks.filter((check) => check.outcome === "failed").length;
  const changed = [...log.diffs.values()].reduce((total, files) => total + files.size, 0);
  return [
    { href: home, name: "Conversation" },
    { href: `${home}/changes`, name: "Changes", count: changed },
    { href: `${home}/preview`, name: "Preview" },
    {
      href: `${home}/checks`,
      name: "Checks",
      count: failed || checks.length,
      alarming: failed > 0,
    },
    { href: `${home}/console`, name: "Console" },
    { href: `${home}/files`, name: "Files" },
    { href: `${home}/cost`, name: "Cost" },
  ];
}

export default function BuildSession({ session, log }: SessionProps) {
  const tabs = tabsOf(`/sessions/${session.id}`, log);
  return <SessionTabs session={session} log={log} tabs={tabs} views={VIEWS} />;
}

/** A session's phases beside its tabs. `views` is keyed by the end of a tab's address. */
export function SessionTabs({
  session,
  log,
  tabs,
  views,
}: SessionProps & { tabs: Tab[]; views: typeof VIEWS }) {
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

export function FollowUp({ session, log }: SessionProps) {
  const steers = canIn(useMember(), "contributor", session);
  const waitsFor = log.status === "waiting" && log.proposal?.kind;
  const placeholder =
    waitsFor === "question"
      ? "Answer the question…"
      : waitsFor === "plan"
        ? "Or ask for a different plan…"
        : session.phases.some(({ phase }) => phase === "report")
          ? "Ask a follow-up, or add context…"
          : "Ask for a change, or add context…";
  if (!steers) return <NeedsContributor to="write here" />;
  return (
    <MessageBox
      label="Follow-up"
      placeholder={placeholder}
      verb="Send"
      draft={`message/${session.id}`}
      send={(body) =>
        answerOnce((header) =>
          api.POST("/api/v1/sessions/{id}/messages", {
            params: { path: { id: session.id }, header },
            body,
          }),
        )
      }
    />
  );
}

export function ConversationTab({ session, log }: SessionProps) {
  return (
    <Following dock={session.kind !== "qa" && <FollowUp session={session} log={log} />}>
      <Conversation session={session} log={log} />
      <Activity session={session} log={log} />
    </Following>
  );
}

/** What is happening now. */
function Activity({ session, log }: SessionProps) {
  if (log.status !== "running" && log.status !== "queued") return null;
  const step = stepsOf(session.phases, log).find(({ state }) => state === "running");
  const doing = log.status === "queued" ? "Waiting for a runner" : (step?.detail ?? "Working");
  return (
    <output className="activity happened small" aria-label="Current activity">
      <LoaderCircle />
      <span className="muted">
        {step && <strong>{step.title} </strong>}
        <Prose text={`${doing}…`} />
      </span>
    </output>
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
