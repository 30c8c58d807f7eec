import { useQuery } from "@tanstack/react-query";
import { WifiOff } from "lucide-react";
import type { ComponentType } from "react";
import { sessionQuery } from "../api/queries";
import type { SessionDetail, SessionKind } from "../api/schema";
import { LearnSession } from "../learn/LearnSession";
import { Badge } from "../ui/Badge";
import { Notice } from "../ui/Notice";
import { Page, PendingPage } from "../ui/Page";
import type { Log } from "./log";
import { SessionNotice } from "./SessionNotice";
import { SessionFacts } from "./SessionsPage";
import { SESSION_LOOKS } from "./status";
import { useLog } from "./useLog";

export interface SessionProps {
  session: SessionDetail;
  log: Log;
}

const VIEWS: Record<SessionKind, ComponentType<SessionProps>> = { learn: LearnSession };

export function SessionPage({ id }: { id: string }) {
  const session = useQuery(sessionQuery(id));
  if (!session.data) return <PendingPage title="Session" width="wide" query={session} />;
  return <LiveSession session={session.data} />;
}

function LiveSession({ session }: { session: SessionDetail }) {
  const { log, connected } = useLog(session.id);
  const View = VIEWS[session.kind];
  const lead = (
    <div className="row wrap">
      <output aria-label="Status">
        <Badge {...SESSION_LOOKS[session.status]} />
      </output>
      <SessionFacts session={session} />
    </div>
  );
  return (
    <Page title={session.title} lead={lead} width="wide">
      {connected ? (
        <SessionNotice session={session} />
      ) : (
        <div role="alert">
          <Notice tone="warn" icon={WifiOff}>
            The connection to Reflex is lost. Reconnecting; nothing will be missed.
          </Notice>
        </div>
      )}
      <View session={session} log={log} />
    </Page>
  );
}
