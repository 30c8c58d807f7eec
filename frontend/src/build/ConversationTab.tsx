import { LoaderCircle } from "lucide-react";
import { canIn, useMember } from "../access/member";
import { NeedsContributor } from "../access/Needs";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import { MessageBox } from "../message/MessageBox";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Following } from "../ui/Following";
import { Prose } from "../ui/Prose";
import { Conversation } from "./Conversation";
import "./ConversationTab.css";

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
        answerOnce(`${session.id}/message`, (header) =>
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
