import { SquareMousePointer } from "lucide-react";
import { type ComponentType, useMemo, useRef } from "react";
import { Link, Redirect, useParams } from "wouter";
import { canIn, useMember } from "../access/member";
import ChangesTab from "../build/ChangesTab";
import { cost, totalUsage } from "../build/usage";
import { Preview, type PreviewHandle } from "../preview/Preview";
import { SessionFacts } from "../sessions/SessionList";
import { NoRunnerNotice, SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { lookOf, SESSION_LOOKS } from "../sessions/status";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Prose } from "../ui/Prose";
import { Tabs } from "../ui/Tabs";
import { Actions } from "./Actions";
import { Asleep } from "./Asleep";
import { CodeTab } from "./CodeTab";
import { LogsTab } from "./LogsTab";
import { Scrolling } from "./Scrolling";
import { Threads } from "./Threads";
import { useDesignMode } from "./useDesignMode";
import { type Workspace, workspaceOf } from "./workspace";
import "./StudioSession.css";

export interface StudioProps extends SessionProps {
  workspace: Workspace;
  /** Whether the member may give orders. */
  steers: boolean;
}

const VIEWS: Record<string, ComponentType<StudioProps>> = {
  changes: (props) => (
    <Scrolling label="Changes">
      <ChangesTab {...props} />
    </Scrolling>
  ),
  code: CodeTab,
  logs: LogsTab,
};

/** One screen: the threads beside the running application. */
export default function StudioSession({ session, log }: SessionProps) {
  const workspace = useMemo(() => workspaceOf(session, log), [session, log]);
  const steers = canIn(useMember(), "contributor", session);
  const preview = useRef<PreviewHandle>(null);
  const design = useDesignMode(preview, workspace);
  const { tab } = useParams();
  const home = `/sessions/${session.id}`;
  if (tab && !Object.hasOwn(VIEWS, tab)) return <Redirect href={home} replace />;

  const props = { session, log, workspace, steers };
  const View = tab && VIEWS[tab];
  const usage = totalUsage(log.spent.map((spent) => spent.usage));
  const tabs = [
    { href: home, name: "Preview" },
    { href: `${home}/changes`, name: "Changes", count: log.diffs.values().next().value?.size },
    { href: `${home}/code`, name: "Code" },
    { href: `${home}/logs`, name: "Logs", count: workspace.fault ? 1 : 0, alarming: true },
  ];
  const designButton = steers && (
    <Button
      icon={SquareMousePointer}
      variant={design.isOn ? "primary" : undefined}
      aria-pressed={design.isOn}
      title="Click an element to change it"
      onClick={() => design.turn(!design.isOn)}
    >
      Design
    </Button>
  );
  return (
    <div className="studio">
      <title>{`${session.title} · Reflex`}</title>
      <header>
        <div className="lead">
          <h1 className="one-line">
            <Prose text={session.title} />
          </h1>
          <div className="row muted small">
            <output aria-label="Status" title={log.message ?? undefined}>
              <Badge {...lookOf({ ...session, status: log.status })} />
            </output>
            <span className="one-line">
              <SessionFacts session={session}>{usage.usd > 0 && cost(usage)}</SessionFacts>
            </span>
            {session.parent && (
              <Link className="quiet" href={`/sessions/${session.parent}`}>
                Prototype
              </Link>
            )}
          </div>
        </div>
        <Actions {...props} />
        {log.status === "queued" && <NoRunnerNotice />}
        {log.status === "failed" && <SessionNotice log={log} />}
      </header>
      <Threads {...props} design={design} />
      <div className="studio-stage">
        <Tabs label="Session" tabs={tabs} />
        {/* It stays loaded behind the other tabs, and so keeps the application's state. */}
        <div className="studio-preview" hidden={!!View}>
          <Preview
            ref={preview}
            session={session.id}
            tools={designButton}
            onLoad={design.onLoad}
            onMessage={design.onMessage}
          />
          {SESSION_LOOKS[log.status].final && <Asleep {...props} />}
        </div>
        {View && <View {...props} />}
      </div>
    </div>
  );
}
