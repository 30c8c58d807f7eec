import { useQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import { membersQuery, repositoriesQuery } from "../api/queries";
import type { HookSettings, NewHook, PlanApproval, SessionKind } from "../api/schema";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { slackQuery } from "./Slack";

export const HOOK_KINDS: Partial<Record<SessionKind, string>> = {
  triage: "Triage",
  build: "Build",
  insights: "Insights",
};

const APPROVALS: Record<PlanApproval, string> = {
  always: "Always",
  if_large: "For larger tasks",
  never: "Never",
};

export function readHook(text: FormText): NewHook {
  return {
    name: text("name"),
    kind: text("kind") as SessionKind,
    template: text("template"),
    repository: text("repository") || undefined,
    member_id: text("member"),
    approve_plan: text("approval") as PlanApproval,
    channel: text("channel"),
    per_hour: Number(text("per_hour")),
  };
}

interface ChoiceProps {
  label: string;
  hint?: string;
  name: string;
  chosen: string | undefined;
  options: [value: string, name: string][];
}

function Choice({ label, hint, name, chosen, options }: ChoiceProps) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        // A default counts only for the options that are there at first.
        <select
          {...control}
          key={options.length}
          required={false}
          name={name}
          defaultValue={chosen}
        >
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

const named = (items: { id: string; name: string }[] = []) =>
  items.map(({ id, name }): [string, string] => [id, name]);

export function WebhookFields({ settings }: { settings?: HookSettings }) {
  const me = useMember();
  const repositories = named(useQuery(repositoriesQuery).data);
  const members = named(useQuery(membersQuery).data ?? [me]);
  const hasSlack = !!useQuery(slackQuery).data;
  const kinds = { ...(settings && { [settings.kind]: settings.kind }), ...HOOK_KINDS };
  return (
    <>
      <Field label="Name">
        {(control) => (
          <input {...control} name="name" autoComplete="off" defaultValue={settings?.name} />
        )}
      </Field>
      <Choice label="Starts" name="kind" chosen={settings?.kind} options={Object.entries(kinds)} />
      <Choice
        label="Repository"
        name="repository"
        chosen={settings?.repository_id ?? ""}
        options={[["", "Let Reflex choose"], ...repositories]}
      />
      <div className="across">
        <Field label="Template" hint="Each {{ path }} is filled from the payload, as quoted data.">
          {(control) => (
            <textarea
              {...control}
              {...verbatim}
              name="template"
              rows={3}
              placeholder="Find the cause of the alert {{ alerts.0.title }}"
              defaultValue={settings?.template}
            />
          )}
        </Field>
      </div>
      <Choice
        label="Acts as"
        hint="Its sessions have this member's access and budget."
        name="member"
        chosen={settings?.member_id ?? me.id}
        options={members}
      />
      <Choice
        label="A Build's plan waits for approval"
        name="approval"
        chosen={settings?.approve_plan}
        options={Object.entries(APPROVALS)}
      />
      <Field label="Most sessions in an hour">
        {(control) => (
          <input
            {...control}
            type="number"
            name="per_hour"
            min={1}
            max={1000}
            defaultValue={settings?.per_hour ?? 10}
          />
        )}
      </Field>
      {hasSlack && (
        <Field label="Slack channel" optional hint="Each session gets a thread there.">
          {(control) => (
            <input
              {...control}
              {...verbatim}
              name="channel"
              defaultValue={settings?.channel?.name}
            />
          )}
        </Field>
      )}
    </>
  );
}
