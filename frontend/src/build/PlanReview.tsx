import { Eye, Pencil } from "lucide-react";
import { useState } from "react";
import { canIn, roleToDecide, useMember } from "../access/member";
import { DecisionBar } from "../sessions/DecisionBar";
import type { SessionProps } from "../sessions/SessionPage";
import { Button } from "../ui/Button";
import { Markdown } from "../ui/Markdown";
import { useDraft } from "../ui/useDraft";

/** The plan that a session waits on, for a human to edit, approve or reject. */
export function PlanReview({ session, log, plan }: SessionProps & { plan: string }) {
  const [text, setText] = useDraft(`plan/${session.id}/${log.proposalSeq}`, plan);
  const [editing, setEditing] = useState(false);
  const member = useMember();
  const isEdited = text.trim() !== plan.trim();
  return (
    <section className="plan card divided" aria-label="Proposed plan" data-waiting>
      <div className="line row">
        <h2 className="grow">
          Plan{" "}
          {isEdited && (
            <span className="tally" data-tone="accent">
              Edited
            </span>
          )}
        </h2>
        {isEdited && (
          <Button variant="quiet" onClick={() => setText(plan)}>
            Undo my edits
          </Button>
        )}
        {canIn(member, roleToDecide(member, session), session) && (
          <Button
            variant="quiet"
            icon={editing ? Eye : Pencil}
            onClick={() => setEditing(!editing)}
          >
            {editing ? "Preview" : "Edit"}
          </Button>
        )}
      </div>
      {editing ? (
        <textarea
          className="editor mono"
          aria-label="Plan"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      ) : (
        <div className="padded">
          <Markdown text={text} />
        </div>
      )}
      <DecisionBar
        sessionId={session.id}
        proposalSeq={log.proposalSeq}
        onDecided={() => document.querySelector("main")?.focus({ preventScroll: true })}
        approval={text.trim() ? { verdict: "approve", plan: text } : undefined}
        approveLabel={isEdited ? "Approve my version" : "Approve the plan"}
      >
        Nothing is written until you approve.
      </DecisionBar>
    </section>
  );
}
