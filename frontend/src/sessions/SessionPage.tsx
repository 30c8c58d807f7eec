import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop, RotateCw } from "lucide-react";
import { canIn, useMember } from "../access/member";
import { answer, api, hasStatus } from "../api/client";
import { refreshSession, sessionQuery } from "../api/queries";
import type { SessionDetail, SessionKind } from "../api/schema";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Skeleton } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { type Script, useScript } from "../ui/onDemand";
import { Page, PendingPage } from "../ui/Page";
import { allEvidence, type Log } from "./log";
import { SessionFacts } from "./SessionList";
import { DisconnectedNotice, NoRunnerNotice } from "./SessionNotice";
import { isStudio, lookOf, SESSION_LOOKS } from "./status";
import { useLog } from "./useLog";

export interface SessionProps {
  session: SessionDetail;
  log: Log;
}

const build = () => import("../build/BuildSession");
const fresh = () => import("../fresh/FreshSession");
const investigation = () => import("../investigation/InvestigationSession");
const skill = () => import("../skills/SkillSession");
const studio = () => import("../studio/StudioSession");
const learn = () => import("../learn/LearnSession");

const VIEWS: Record<SessionKind, Script<SessionProps>> = {
  build,
  route: build,
  coverage: build,
  qa: () => import("../qa/QaSession"),
  triage: investigation,
  insights: investigation,
  review: () => import("../review/ReviewSession"),
  studio,
  prototype: studio,
  fresh,
  learn,
  revise: learn,
  read: learn,
  skill,
  replay: skill,
  survey: skill,
  rollout: () => import("../rollouts/RolloutSession"),
  check: () => import("../learn/CheckSession"),
};

export function SessionPage({ id }: { id: string }) {
  const session = useQuery(sessionQuery(id));
  // Access to it can end while it is open.
  if (!session.data || [404, 410].some((status) => hasStatus(session.error, status)))
    return <PendingPage title="Session" width="wide" query={{ ...session, data: undefined }} />;
  return <LiveSession session={session.data} />;
}

function LiveSession({ session }: { session: SessionDetail }) {
  const steers = canIn(useMember(), "contributor", session);
  // Its script loads while the log does, and not after it.
  const view = useScript(VIEWS[session.kind]);
  const { log: followed, connected } = useLog(session);
  const log = view && followed;
  const steer = useMutation({
    mutationFn: (action: "cancel" | "retry") =>
      answer(api.POST(`/api/v1/sessions/{id}/${action}`, { params: { path: { id: session.id } } })),
    onSettled: () => refreshSession(session.id),
  });
  // It has the whole screen, and a header of its own.
  if (log && isStudio(session.kind)) {
    return (
      <>
        <view.default session={session} log={log} />
        {!connected && <DisconnectedNotice />}
      </>
    );
  }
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
    <Page
      title={session.title}
      lead={lead}
      action={steers && action}
      width="wide"
      pinned={[build, investigation].some((view) => view === VIEWS[session.kind])}
    >
      <ErrorNotice error={steer.error} />
      {!connected && <DisconnectedNotice />}
      {log?.status === "queued" && <NoRunnerNotice />}
      {log ? <view.default session={session} log={log} /> : <Skeleton />}
    </Page>
  );
}
