import { useMutation } from "@tanstack/react-query";
import { Pause, Pencil, Play, SkipForward, Zap } from "lucide-react";
import { Link } from "wouter";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import type { Schedule, ScheduleRun } from "../api/schema";
import { KIND_LOOKS, SESSION_LOOKS } from "../sessions/status";
import { Ago } from "../ui/Ago";
import { Mark } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Facts } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { RemoveButton } from "../ui/RemoveButton";
import { saveSchedule, schedulesQuery } from "./queries";

interface Props {
  schedule: Schedule;
  repository?: string;
  /** Absent if the reader may not change it. */
  onEdit?: () => void;
}

const moment = new Intl.DateTimeFormat("en", {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

export function ScheduleRow({ schedule, repository, onEdit }: Props) {
  const { id, settings, owner, next_at, runs } = schedule;
  const { name, paused, task } = settings;
  const params = { path: { id } };
  const action = useMutation({
    mutationFn: (act: () => Promise<unknown>) => act(),
    onSettled: () => queryClient.invalidateQueries(schedulesQuery),
  });
  const runNow = () => answer(api.POST("/api/v1/schedules/{id}/run", { params }));
  const toggle = () => saveSchedule({ ...settings, paused: !paused }, id);
  const buttons = [
    { verb: "Run", icon: Zap, act: () => action.mutate(runNow) },
    {
      verb: paused ? "Resume" : "Pause",
      icon: paused ? Play : Pause,
      act: () => action.mutate(toggle),
    },
    { verb: "Edit", icon: Pencil, act: onEdit },
  ];
  return (
    <li className="padded stack tight">
      <div className="row">
        <strong className="grow">{name}</strong>
        {onEdit &&
          buttons.map(({ verb, icon, act }, index) => (
            <Button
              key={index}
              variant="quiet"
              icon={icon}
              aria-label={`${verb} ${name}`}
              title={verb}
              onClick={act}
            />
          ))}
        {onEdit && (
          <RemoveButton
            verb="Delete"
            name={name}
            list={schedulesQuery}
            remove={() => answer(api.DELETE("/api/v1/schedules/{id}", { params }))}
          >
            It starts no more sessions. Those that it has started stay.
          </RemoveButton>
        )}
      </div>
      <div className="muted small">
        <Facts>
          {task.kind in KIND_LOOKS && KIND_LOOKS[task.kind as keyof typeof KIND_LOOKS].label}
          {repository}
          <span>
            <code>{settings.cron}</code> in {settings.time_zone}
          </span>
          {paused || !next_at ? "Paused" : `Next ${moment.format(next_at)}`}
          {`As ${owner}`}
          {settings.slack_channel}
        </Facts>
      </div>
      <ErrorNotice error={action.error} />
      {runs.length > 0 && (
        <ul className="stack tight small" aria-label={`Latest runs of ${name}`}>
          {runs.map((run) => (
            <Run key={run.due_at} {...run} />
          ))}
        </ul>
      )}
    </li>
  );
}

function Run({ due_at, session_id, status, skipped }: ScheduleRun) {
  return (
    <li className="row">
      <Mark
        {...(status
          ? SESSION_LOOKS[status]
          : { label: "Skipped", tone: "warn", icon: SkipForward })}
      />
      <Facts>
        {status ? (
          <Link href={`/sessions/${session_id}`}>{SESSION_LOOKS[status].label}</Link>
        ) : (
          skipped
        )}
        <Ago at={due_at} />
      </Facts>
    </li>
  );
}
