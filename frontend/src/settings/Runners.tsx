import { useQuery } from "@tanstack/react-query";
import { CircleDot, Server, Unplug } from "lucide-react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { runnersQuery } from "../api/queries";
import type { Runner } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { RemoveButton } from "../ui/RemoveButton";
import { AddForm } from "./AddForm";

async function add(text: FormText) {
  const { token } = await answer(api.POST("/api/v1/runners", { body: { name: text("name") } }));
  return {
    name: "command",
    text: `REFLEX_RUNNER_TOKEN=${token} reflex runner --server ${location.origin}`,
    advice: "Run this on the runner's machine. Its token is shown only now.",
  };
}

export function Runners() {
  const isAdmin = useMember().role === "admin";
  const empty = (
    <EmptyState icon={Unplug} title="No runner is online">
      A runner does the work of every session, in a sandbox.{" "}
      {isAdmin ? "Add one below." : "Ask an admin to add one."}
    </EmptyState>
  );
  const list = (runners: Runner[]) => (
    <ul className="card divided">
      {runners.map((runner) => (
        <Row key={runner.id} runner={runner} removable={isAdmin} />
      ))}
    </ul>
  );
  return (
    <>
      <Loaded query={useQuery(runnersQuery)}>
        {(runners) => (runners.length ? list(runners) : empty)}
      </Loaded>
      {isAdmin && (
        <AddForm title="Add a runner" verb="Add" list={runnersQuery} add={add}>
          <Field label="Name">
            {(control) => <input {...control} name="name" autoComplete="off" />}
          </Field>
        </AddForm>
      )}
    </>
  );
}

function Row({
  runner: { id, name, online, instances, isolation, last_seen_at },
  removable,
}: {
  runner: Runner;
  removable: boolean;
}) {
  const aside = (
    <>
      {online ? (
        <Badge
          label={instances > 1 ? `${instances} online` : "Online"}
          tone="good"
          icon={CircleDot}
        />
      ) : (
        <Badge label="Offline" tone="neutral" icon={Unplug} />
      )}
      {removable && (
        <RemoveButton
          verb="Remove"
          name={name}
          list={runnersQuery}
          remove={() => answer(api.DELETE("/api/v1/runners/{id}", { params: { path: { id } } }))}
        >
          Its token stops working. Another runner takes over what it is working on.
        </RemoveButton>
      )}
    </>
  );
  const noSandbox = (
    <span className="toned" data-tone="warn">
      No sandbox: run <code>reflex doctor</code> on its machine
    </span>
  );
  return (
    <ListRow icon={Server} title={name} aside={aside}>
      {last_seen_at ? (
        <Facts>
          {isolation ? `Isolation: ${isolation}` : noSandbox}
          <span>
            seen <Ago at={last_seen_at} />
          </span>
        </Facts>
      ) : (
        "It has not connected yet."
      )}
    </ListRow>
  );
}
