import { startSession } from "../sessions/start";
import { Confirm } from "../ui/Confirm";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";

interface Props {
  repository: string;
  rule: string;
  /** What the field starts with. */
  reason?: string;
  onClose: () => void;
}

export function RetireRule({ repository, rule, reason, onClose }: Props) {
  function act(text: FormText) {
    const change = { action: "retire", reason: text("reason") } as const;
    return startSession({ repository, task: { kind: "revise", rule, change } });
  }
  return (
    <Confirm
      title="Retire the rule"
      verb="Propose to retire it"
      destroys
      act={act}
      onClose={onClose}
    >
      <p className="muted">
        It stays in the repository with your reason, and is no longer enforced once the branch is
        merged.
      </p>
      <Field label="Reason">
        {(control) => <input {...control} name="reason" autoComplete="off" defaultValue={reason} />}
      </Field>
    </Confirm>
  );
}
