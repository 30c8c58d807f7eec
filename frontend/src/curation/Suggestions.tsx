import { useState } from "react";
import { Link } from "wouter";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import type { Suggestion } from "../api/schema";
import { RetireRule } from "../rules/RetireRule";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { Prose } from "../ui/Prose";
import { refreshCuration } from "./queries";
import { adviceOn, REASON_LOOKS } from "./reasons";

export function Suggestions(props: { repository: string; suggestions: Suggestion[] }) {
  return (
    <div className="divided">
      {props.suggestions.map((suggestion) => (
        <Item key={suggestion.key} repository={props.repository} suggestion={suggestion} />
      ))}
    </div>
  );
}

interface Props {
  repository: string;
  suggestion: Suggestion;
}

function Item({ repository, suggestion }: Props) {
  const member = useMember();
  const [open, setOpen] = useState<"dismiss" | "retire">();
  const { subject, reason, evidence, dismissal, skill_id, is_indexed } = suggestion;
  const page = skill_id
    ? `/memory/skills/${skill_id}`
    : is_indexed && `/memory/${repository}/${subject.name}`;
  const retires = subject.kind === "rule" && !dismissal && can(member, "contributor", [repository]);
  const close = () => setOpen(undefined);
  return (
    <article
      className="padded stack tight"
      aria-label={`${subject.name}: ${REASON_LOOKS[reason].label}`}
    >
      <div className="row wrap">
        <h2 className="lead">
          <Prose text={adviceOn(suggestion)} />
        </h2>
        <Badge {...REASON_LOOKS[reason]} />
      </div>
      <ul className="bullets small">
        {evidence.map((line, index) => (
          <li key={index}>
            <Prose text={line} />
          </li>
        ))}
      </ul>
      {dismissal && (
        <p className="muted small">
          Dismissed by {dismissal.by}, <Ago at={dismissal.at} />
          {dismissal.note && `: ${dismissal.note}`}
        </p>
      )}
      <div className="row wrap">
        {page && (
          <Link className="button" href={page}>
            Open the {subject.kind}
          </Link>
        )}
        {retires && <Button onClick={() => setOpen("retire")}>Retire</Button>}
        {can(member, "maintainer", [repository]) && (
          <Button variant="quiet" onClick={() => setOpen("dismiss")}>
            {dismissal ? "Bring back" : "Dismiss"}
          </Button>
        )}
      </div>
      {open === "dismiss" && (
        <Dismiss repository={repository} suggestion={suggestion} onClose={close} />
      )}
      {open === "retire" && (
        <RetireRule
          repository={repository}
          rule={subject.name}
          reason={evidence[0]}
          onClose={close}
        />
      )}
    </article>
  );
}

function Dismiss({
  repository: id,
  suggestion: { key, dismissal },
  onClose,
}: Props & { onClose: () => void }) {
  function act(text: FormText) {
    const body = { key, dismissed: !dismissal, note: text("note") || undefined };
    const params = { path: { id } };
    return answer(api.POST("/api/v1/repositories/{id}/dismissals", { params, body })).then(
      refreshCuration,
    );
  }
  const verb = dismissal ? "Bring it back" : "Dismiss it";
  return (
    <Confirm title={`${verb}?`} verb={verb} act={act} onClose={onClose}>
      {!dismissal && <p className="muted">It stays dismissed, whatever later surveys find.</p>}
      <Field label="Why" optional>
        {(control) => <input {...control} name="note" autoComplete="off" />}
      </Field>
    </Confirm>
  );
}
