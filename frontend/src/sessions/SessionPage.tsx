import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop, RotateCw } from "lucide-react";
import { type ComponentType, lazy, Suspense } from "react";
import { answer, api } from "../api/client";
import { refreshSession, sessionQuery } from "../api/queries";
import type { SessionDetail, SessionKind } from "../api/schema";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Skeleton } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Page, PendingPage } from "../ui/Page";
import { allEvidence, type Log } from "./log";
import { SessionFacts } from "./SessionList";
import { DisconnectedNotice, NoRunnerNotice } from "./SessionNotice";
import { lookOf, SESSION_LOOKS } from "./status";
import { useLog } from "./useLog";

export interface SessionProps {
  session: SessionDetail;
  log: Log;
}

const Build = lazy(() => import("../build/BuildSession"));
const Fresh = lazy(() => import("../fresh/FreshSession"));
const Learn = lazy(() => import("../learn/LearnSession"));

const VIEWS: Record<SessionKind, ComponentType<SessionProps>> = {
  build: Build,
  route: Build,
  fresh: Fresh,
  learn: Learn,
  revise: Learn,
  read: Learn,
};

export function SessionPage({ id }: { id: string }) {
  const session = useQuery(sessionQuery(id));
  if (!session.data) return <PendingPage title="Session" width="wide" query={session} />;
  return <LiveSession session={session.data} />;
}

function LiveSession({ session }: { session: SessionDetail }) {
  const { log, connected } = useLog(session);
  const steer = useMutation({
    mutationFn: (action: "cancel" | "retry") =>
      answer(api.POST(`/api/v1/sessions/{id}/${action}`, { params: { path: { id: session.id } } })),
    onSettled: () => refreshSession(session.id),
  });
  const View = VIEWS[session.kind];
  const look =
    log &&
    lookOf({
      status: log.status,
      waits_for: log.proposal?.kind,
      cancelling: session.cancelling,
      draft:
        session.draft || allEvidence(log, "delivery").some((it) => it.draft_reasons.length > 0),
    });
  const lead = (
    <div className="row wrap">
      <output aria-label="Status">{look && <Badge {...look} />}</output>
      <SessionFacts session={session} />
    </div>
  );
  const action =
    log?.status === "failed" ? (
      <Button icon={RotateCw} busy={steer.isPending} onClick={() => steer.mutate("retry")}>
        Retry
      </Button>
    ) : (
      log &&
      !SESSION_LOOKS[log.status].final && (
        <Button
          icon={CircleStop}
          busy={steer.isPending || session.cancelling}
          onClick={() => steer.mutate("cancel")}
        >
          Cancel session
        </Button>
      )
    );
  return (
    <Page title={session.title} lead={lead} action={action} width="wide" pinned={View === Build}>
      <ErrorNotice error={steer.error} />
      {!connected && <DisconnectedNotice />}
      {log?.status === "queued" && <NoRunnerNotice />}
      <Suspense fallback={<Skeleton />}>
        {log ? <View session={session} log={log} /> : <Skeleton />}
      </Suspense>
    </Page>
  );
}
