import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Plus } from "lucide-react";
import { useState } from "react";
import { can, useMember } from "../access/member";
import { repositoriesQuery } from "../api/queries";
import type { Schedule } from "../api/schema";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { schedulesQuery, templatesQuery } from "./queries";
import { type Draft, ScheduleForm } from "./ScheduleForm";
import { ScheduleRow } from "./ScheduleRow";

export default function SchedulesPage() {
  const member = useMember();
  const registered = useQuery(repositoriesQuery).data ?? [];
  const maintained = registered.filter(({ id }) => can(member, "maintainer", [id]));
  const templates = useQuery(templatesQuery).data ?? [];
  const [editing, setEditing] = useState<{ draft: Draft; id?: string }>();

  const list = (schedules: Schedule[]) => (
    <ul className="card divided">
      {schedules.map((schedule) => {
        const { id, settings } = schedule;
        const repository = registered.find((it) => it.id === settings.repository);
        const editable = maintained.some((it) => it === repository);
        return (
          <ScheduleRow
            key={id}
            schedule={schedule}
            repository={repository?.name}
            onEdit={editable ? () => setEditing({ draft: settings, id }) : undefined}
          />
        );
      })}
    </ul>
  );
  const empty = (
    <EmptyState icon={CalendarClock} title="Nothing is scheduled">
      {maintained.length
        ? "Start from a template, or write your own request."
        : "A maintainer of a repository can add a schedule."}
    </EmptyState>
  );
  const add = maintained.length > 0 && (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({ draft: {} })}>
      New schedule
    </Button>
  );
  return (
    <Page title="Schedules" lead="Sessions that start by the clock." action={add}>
      <Loaded query={useQuery(schedulesQuery)}>{(all) => (all.length ? list(all) : empty)}</Loaded>
      {add && (
        <Section title="Templates" aside="Each reads the repository's forge before it starts">
          <div className="row wrap">
            {templates.map((draft) => (
              <Button key={draft.name} icon={Plus} onClick={() => setEditing({ draft })}>
                {draft.name}
              </Button>
            ))}
          </div>
        </Section>
      )}
      {editing && (
        <ScheduleForm
          {...editing}
          repositories={maintained}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}
