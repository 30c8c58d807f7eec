import { useMutation, useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { canIn, roleToDecide, useMember } from "../access/member";
import { Needs } from "../access/Needs";
import { answer, api } from "../api/client";
import { sessionQuery } from "../api/queries";
import type { Decision } from "../api/schema";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";
import "./DecisionBar.css";

interface Props {
  sessionId: string;
  /** Names the proposal on screen, so that a stale page answers no newer one. */
  proposalSeq: number | undefined;
  /** What Approve sends. Without it, there is nothing to approve. */
  approval: Decision | undefined;
  approveLabel: string;
  /** The bar is about to go, and the keyboard's focus needs somewhere to be. */
  onDecided: () => void;
  /** What approval will do. */
  children: ReactNode;
}

const focus = (input: HTMLInputElement | null) => input?.focus();

export function DecisionBar(props: Props) {
  const { sessionId: id, proposalSeq, approval, approveLabel, onDecided, children } = props;
  const member = useMember();
  const session = useQuery({ ...sessionQuery(id), refetchOnMount: false }).data;
  const [rejecting, setRejecting] = useState(false);
  const decide = useMutation({
    mutationFn: (decision: Decision) => {
      const body = { ...decision, proposal_seq: proposalSeq };
      return answer(api.POST("/api/v1/sessions/{id}/decision", { params: { path: { id } }, body }));
    },
    onSuccess: onDecided,
  });
  // The bar goes when the log shows the decision; until then it must not take another.
  const busy = decide.isPending || decide.isSuccess;
  const submit = onSubmit((text) =>
    decide.mutate({ verdict: "reject", reason: text("reason") || undefined }),
  );
  if (session && !canIn(member, roleToDecide(member, session), session)) {
    const isOthersPlan = session.waits_for === "plan" && session.created_by_id !== member.id;
    return (
      <Needs>
        This waits for {isOthersPlan && `${session.created_by} or `}a maintainer to decide.
      </Needs>
    );
  }
  return (
    <form className="decision-bar card stack" aria-label="Decision" onSubmit={submit}>
      <ErrorNotice error={decide.error} />
      {rejecting && (
        <Field label="Why not?" optional>
          {(control) => <input {...control} ref={focus} name="reason" autoComplete="off" />}
        </Field>
      )}
      <div className="row wrap">
        <p className="muted small">{rejecting ? "Nothing will be written." : children}</p>
        <div className="row">
          <Button disabled={busy} onClick={() => setRejecting(!rejecting)}>
            {rejecting ? "Cancel" : "Reject"}
          </Button>
          {rejecting ? (
            <Button key="reject" type="submit" variant="danger" busy={busy}>
              Reject
            </Button>
          ) : (
            <Button
              key="approve"
              variant="primary"
              icon={Check}
              busy={busy}
              disabled={!approval}
              onClick={() => approval && decide.mutate(approval)}
            >
              {approveLabel}
            </Button>
          )}
        </div>
      </div>
    </form>
  );
}
