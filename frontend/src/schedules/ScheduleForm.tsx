import { useId } from "react";
import type { ForgeRecords, Repository, ScheduleSettings, Task } from "../api/schema";
import { KIND_LOOKS } from "../sessions/status";
import { Confirm } from "../ui/Confirm";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { saveSchedule } from "./queries";

export type Draft = Partial<ScheduleSettings>;

/** The kinds that words alone can ask for. The API takes the others too. */
const KINDS = ["insights", "triage", "build", "review", "qa", "coverage"] as const;

const RECORDS: Record<ForgeRecords, string> = {
  security_alerts: "Security alerts",
  open_pull_requests: "Open pull requests",
  failed_runs: "Failed CI runs",
};

interface Props {
  draft: Draft;
  /** Of the schedule to change. Without it, the form makes a new one. */
  id?: string;
  repositories: Repository[];
  onClose: () => void;
}

export function ScheduleForm({ draft, id, repositories, onClose }: Props) {
  const zones = useId();
  const { task } = draft;
  const isWorded = !task || KINDS.some((kind) => kind === task.kind);
  const request =
    task && "request" in task && typeof task.request === "object" ? task.request : undefined;

  function taskIn(text: FormText): Task {
    if (task && !isWorded) return task;
    const kept = task?.kind === text("kind") ? task : { kind: text("kind") };
    return { ...kept, request: { ...request, text: text("request") } } as Task;
  }
  const save = (text: FormText) =>
    saveSchedule(
      {
        name: text("name"),
        repository: text("repository"),
        cron: text("cron"),
        time_zone: text("time_zone"),
        task: taskIn(text),
        records: (text("records") as ForgeRecords) || undefined,
        slack_channel: text("slack_channel") || undefined,
        paused: draft.paused ?? false,
      },
      id,
    );

  return (
    <Confirm title={id ? "Edit schedule" : "New schedule"} verb="Save" act={save} onClose={onClose}>
      <div className="columns">
        <Field label="Name">
          {(control) => (
            <input {...control} name="name" defaultValue={draft.name} autoComplete="off" />
          )}
        </Field>
        <Field label="Repository">
          {(control) => (
            <select {...control} name="repository" defaultValue={draft.repository}>
              {repositories.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="When" hint="Minute, hour, day, month, weekday.">
          {(control) => (
            <input
              {...control}
              {...verbatim}
              name="cron"
              defaultValue={draft.cron ?? "0 9 * * MON"}
            />
          )}
        </Field>
        <Field label="Time zone">
          {(control) => (
            <input
              {...control}
              name="time_zone"
              list={zones}
              defaultValue={draft.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
            />
          )}
        </Field>
        <Field label="Records to add" optional>
          {(control) => (
            <select {...control} name="records" defaultValue={draft.records ?? ""}>
              <option value="">None</option>
              {Object.entries(RECORDS).map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="Slack channel" optional>
          {(control) => (
            <input
              {...control}
              name="slack_channel"
              defaultValue={draft.slack_channel ?? ""}
              autoComplete="off"
            />
          )}
        </Field>
      </div>
      <datalist id={zones}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone}>{zone}</option>
        ))}
      </datalist>
      {isWorded && (
        <>
          <Field label="Kind of session">
            {(control) => (
              <select {...control} name="kind" defaultValue={task?.kind}>
                {KINDS.map((kind) => (
                  <option key={kind} value={kind}>
                    {KIND_LOOKS[kind].label}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <Field
            label="Request"
            hint="Its sessions will be yours, with your access and your budget."
          >
            {(control) => (
              <textarea {...control} name="request" rows={5} defaultValue={request?.text} />
            )}
          </Field>
        </>
      )}
    </Confirm>
  );
}
