import { Archive, BellOff, Pencil } from "lucide-react";
import { useState } from "react";
import { can, useMember } from "../access/member";
import type { Level, RuleDetail, Task } from "../api/schema";
import { PromoteButton } from "../rollouts/Promote";
import { startSession } from "../sessions/start";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { RetireRule } from "./RetireRule";

interface FormProps {
  detail: RuleDetail;
  onClose: () => void;
}

const ACTIONS = [
  { name: "Edit", icon: Pencil, Form: Edit },
  { name: "Report a false alarm", icon: BellOff, Form: ReportFalseAlarm },
  { name: "Retire", icon: Archive, Form: Retire },
];

/** Each starts a session, which shows the files that would change and waits for approval. */
export function RuleActions({ detail }: { detail: RuleDetail }) {
  const [open, setOpen] = useState<(typeof ACTIONS)[number]>();
  if (!can(useMember(), "contributor", [detail.repository_id])) return null;
  return (
    <div className="row wrap">
      {ACTIONS.map((action) => (
        <Button key={action.name} icon={action.icon} onClick={() => setOpen(action)}>
          {action.name}
        </Button>
      ))}
      {detail.status === "merged" && (
        <PromoteButton of={{ repository: detail.repository_id, rule: detail.id }} />
      )}
      {open && <open.Form detail={detail} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

const propose = ({ repository_id }: RuleDetail, task: Task) =>
  startSession({ repository: repository_id, task });

function Edit({ detail, onClose }: FormProps) {
  const {
    id,
    statement,
    rationale = "",
    level = "block",
    scope: { include = [], exclude = [] } = {},
  } = detail.rule;
  function act(text: FormText) {
    const changed = (name: string, was: string) =>
      text(name) === was.trim() ? undefined : text(name);
    const scope = { include: text.lines("include"), exclude: text.lines("exclude") };
    const change = {
      statement: changed("statement", statement),
      rationale: changed("rationale", rationale),
      level: changed("level", level) as Level | undefined,
      scope: JSON.stringify(scope) === JSON.stringify({ include, exclude }) ? undefined : scope,
    };
    return propose(detail, { kind: "revise", rule: id, change: { action: "edit", ...change } });
  }
  return (
    <Confirm title="Edit the rule" verb="Propose the edit" act={act} onClose={onClose}>
      <Field label="Statement">
        {(control) => (
          <input {...control} name="statement" defaultValue={statement} autoComplete="off" />
        )}
      </Field>
      <Field label="Rationale" optional>
        {(control) => <textarea {...control} name="rationale" defaultValue={rationale} rows={2} />}
      </Field>
      <Field label="A violation">
        {(control) => (
          <select {...control} name="level" defaultValue={level}>
            <option value="block">Fails the check</option>
            <option value="warn">Only warns</option>
          </select>
        )}
      </Field>
      <div className="columns">
        <Field label="Applies to" optional hint="Globs, one a line. Empty means all.">
          {(control) => (
            <textarea
              {...control}
              {...verbatim}
              name="include"
              defaultValue={include.join("\n")}
              rows={2}
            />
          )}
        </Field>
        <Field label="Except" optional>
          {(control) => (
            <textarea
              {...control}
              {...verbatim}
              name="exclude"
              defaultValue={exclude.join("\n")}
              rows={2}
            />
          )}
        </Field>
      </div>
    </Confirm>
  );
}

function ReportFalseAlarm({ detail, onClose }: FormProps) {
  function act(text: FormText) {
    const alarm = {
      path: text("path"),
      line: Number(text("line")),
      revision: text("revision") || undefined,
      code: text("code") ? text.verbatim("code") : undefined,
      words: text("words") || undefined,
    };
    return propose(detail, { kind: "false_alarm", rule: detail.id, alarm });
  }
  return (
    <Confirm title="Report a false alarm" verb="Narrow the rule" act={act} onClose={onClose}>
      <p className="muted">
        Name a line that is right. Reflex narrows the rule to spare it, and proves that it still
        catches the mistake.
      </p>
      <div className="columns">
        <Field label="Path">{(control) => <input {...control} {...verbatim} name="path" />}</Field>
        <Field label="Line">
          {(control) => <input {...control} name="line" type="number" min={1} />}
        </Field>
      </div>
      <Field
        label="Revision"
        optional
        hint="The branch that holds the file, if not the rule's own."
      >
        {(control) => <input {...control} {...verbatim} name="revision" />}
      </Field>
      <Field label="The file's text" optional hint="If it is not committed.">
        {(control) => <textarea {...control} {...verbatim} name="code" rows={3} wrap="off" />}
      </Field>
      <Field label="Why it is right" optional>
        {(control) => <input {...control} name="words" autoComplete="off" />}
      </Field>
    </Confirm>
  );
}

function Retire({ detail, onClose }: FormProps) {
  return <RetireRule repository={detail.repository_id} rule={detail.id} onClose={onClose} />;
}
