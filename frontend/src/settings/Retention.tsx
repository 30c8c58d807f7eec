import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import { Field } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { SaveRow } from "./SaveRow";

const retentionQuery = queryOptions({
  queryKey: ["retention"],
  queryFn: () => answer(api.GET("/api/v1/retention")),
});

export function Retention() {
  return (
    <Section title="How long ended sessions are kept">
      <Loaded query={useQuery(retentionQuery)}>
        {({ days }) => <Form saved={days ?? null} />}
      </Loaded>
    </Section>
  );
}

function Form({ saved }: { saved: number | null }) {
  const isAdmin = useMember().role === "admin";
  const [typed, setTyped] = useState(String(saved ?? ""));
  const days = typed === "" ? null : Number(typed);
  const save = useMutation({
    mutationFn: () => answer(api.PUT("/api/v1/retention", { body: { days } })),
    onSuccess: (retention) => queryClient.setQueryData(retentionQuery.queryKey, retention),
  });
  const deletesMore = days !== null && days < (saved ?? Infinity);
  return (
    <form className="card padded stack" onSubmit={onSubmit(() => save.mutate())}>
      <p className="muted">
        After this time a session’s request, log, work and report are deleted for good. Its title,
        outcome and cost stay, and so does the audit log. A Studio, a prototype, a rule’s evidence
        and a session that has an open pull request are kept whole.
      </p>
      <Field label="Days" optional hint="Leave it empty to keep everything.">
        {(control) => (
          <input
            {...control}
            type="number"
            min={1}
            max={3650}
            readOnly={!isAdmin}
            value={typed}
            onChange={({ target }) => {
              setTyped(target.value);
              save.reset();
            }}
          />
        )}
      </Field>
      {deletesMore && (
        <label className="row">
          <input key={days} type="checkbox" required />
          Start deleting older sessions now. This cannot be undone.
        </label>
      )}
      <SaveRow save={save} what="this" />
    </form>
  );
}
