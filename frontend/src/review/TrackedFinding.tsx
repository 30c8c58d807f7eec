import { useMutation } from "@tanstack/react-query";
import { BellOff, Hammer, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { canIn, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import type { FindingState, FindingStatus, ReviewFinding, SessionDetail } from "../api/schema";
import type { Look } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { OutsideLink } from "../ui/OutsideLink";
import { Finding } from "./Finding";
import { FIXED } from "./ReviewFindings";

const PATH = "/api/v1/sessions/{id}/findings/{finding}";

const LOOKS: Record<FindingState, Look | undefined> = {
  open: undefined,
  fixed: FIXED,
  dismissed: { label: "Dismissed", tone: "neutral", icon: BellOff },
};

const DIALOGS = {
  fix: {
    title: "Have an agent fix this?",
    verb: "Fix",
    field: "How",
    about: "The fix comes on a branch of Reflex's. If you merge it, it is offered to the learner.",
  },
  dismiss: {
    title: "Dismiss this finding?",
    verb: "Dismiss",
    field: "Why",
    about: "Later rounds leave it out. Your reason is shown with it, on the pull request too.",
  },
};

interface Props {
  session: SessionDetail;
  finding: ReviewFinding;
  status?: FindingStatus;
}

/** A finding with what has become of it, and what can be done about it. */
export function TrackedFinding({ session, finding, status }: Props) {
  const mayAct = canIn(useMember(), "contributor", session);
  const [asking, ask] = useState<keyof typeof DIALOGS>();
  const params = { path: { id: session.id, finding: finding.id ?? "" } };
  const refresh = () => queryClient.invalidateQueries({ queryKey: ["rounds"] });
  async function act(action: keyof typeof DIALOGS, text: string) {
    await answer(api.POST(`${PATH}/${action}`, { params, body: { text } }));
    await refresh();
  }
  const reopen = useMutation({
    mutationFn: () => answer(api.POST(`${PATH}/reopen`, { params })),
    onSettled: refresh,
  });
  if (!status) return <Finding finding={finding} />;

  const { state, dismissed_by, note, url, fix_session, learn_session } = status;
  const dialog = asking && DIALOGS[asking];
  return (
    <Finding finding={finding} look={LOOKS[state]}>
      <div className="row wrap small">
        <div className="row wrap lead">
          {state === "dismissed" && (
            <span className="muted">
              Dismissed by {dismissed_by}
              {note && `: ${note}`}
            </span>
          )}
          {url && <OutsideLink href={url}>Its comment</OutsideLink>}
          {fix_session && <Link href={`/sessions/${fix_session}`}>Its fix</Link>}
          {learn_session && <Link href={`/sessions/${learn_session}`}>What was learned</Link>}
        </div>
        {mayAct && state === "open" && (
          <>
            <Button icon={BellOff} onClick={() => ask("dismiss")}>
              Dismiss
            </Button>
            {session.pull && (
              <Button icon={Hammer} variant="primary" onClick={() => ask("fix")}>
                Fix
              </Button>
            )}
          </>
        )}
        {mayAct && state === "dismissed" && (
          <Button icon={Undo2} busy={reopen.isPending} onClick={() => reopen.mutate()}>
            Reopen
          </Button>
        )}
      </div>
      <ErrorNotice error={reopen.error} />
      {dialog && (
        <Confirm
          title={dialog.title}
          verb={dialog.verb}
          act={(text) => act(asking, text("text"))}
          onClose={() => ask(undefined)}
        >
          <Field label={dialog.field} hint={dialog.about} optional>
            {(control) => <input {...control} name="text" autoComplete="off" />}
          </Field>
        </Confirm>
      )}
    </Finding>
  );
}
