import { useQuery } from "@tanstack/react-query";
import type { ComponentType } from "react";
import { sessionQuery } from "../api/queries";
import type { SessionDetail, SessionKind } from "../api/schema";
import { LearnSession } from "../learn/LearnSession";
import { Badge } from "../ui/Badge";
import { Skeleton } from "../ui/Loaded";
import { Page, PendingPage } from "../ui/Page";
import type { Log } from "./log";
import { DisconnectedNotice } from "./SessionNotice";
import { SessionFacts } from "./SessionsPage";
import { SESSION_LOOKS } from "./status";
import { useLog } from "./useLog";

export interface SessionProps {
  session: SessionDetail;
  log: Log;
}

const VIEWS: Partial<Record<SessionKind, ComponentType<SessionProps>>> = { learn: LearnSession };

export function SessionPage({ id }: { id: string }) {
  const session = useQuery(sessionQuery(id));
  if (!session.data) return <PendingPage title="Session" width="wide" query={session} />;
  return <LiveSession session={session.data} />;
}

function LiveSession({ session }: { session: SessionDetail }) {
  const { log, connected } = useLog(session);
  const View = VIEWS[session.kind] ?? LearnSession;
  const lead = (
    <div className="row wrap">
      <output aria-label="Status">{log && <Badge {...SESSION_LOOKS[log.status]} />}</output>
      <SessionFacts session={session} />
    </div>
  );
  return (
    <Page title={session.title} lead={lead} width="wide">
      {!connected && <DisconnectedNotice />}
      {log ? <View session={session} log={log} /> : <Skeleton />}
    </Page>
  );
}
