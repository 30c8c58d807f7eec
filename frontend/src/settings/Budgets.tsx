import { useMutation, useQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { budgetsQuery, queryClient } from "../api/queries";
import type { Budgets as Limits } from "../api/schema";
import { Field } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { SaveRow } from "./SaveRow";

const HOLDERS = ["person", "repository"] as const;

export function Budgets() {
  return (
    <Section title="What may be spent in a day" aside="Days are in UTC">
      <Loaded query={useQuery(budgetsQuery)}>{(budgets) => <Form budgets={budgets} />}</Loaded>
    </Section>
  );
}

function Form({ budgets }: { budgets: Limits }) {
  const isAdmin = useMember().role === "admin";
  const save = useMutation({
    mutationFn: (body: Limits) => answer(api.PUT("/api/v1/budgets", { body })),
    onSuccess: (saved) => queryClient.setQueryData(budgetsQuery.queryKey, saved),
  });
  const submit = onSubmit((text) => {
    const of = (holder: string) => ({
      usd: Number(text(`${holder}-usd`)),
      tokens: Number(text(`${holder}-tokens`)),
    });
    save.mutate({ person: of("person"), repository: of("repository") });
  });
  const number = { type: "number", min: 0, readOnly: !isAdmin, onChange: () => save.reset() };
  return (
    <form className="card padded stack" onSubmit={submit}>
      <p className="muted">
        Past a limit, new sessions and follow-ups are refused. The limit on tokens also bounds
        models whose price is not known.
      </p>
      {HOLDERS.map((holder) => (
        <div key={holder} className="columns">
          <Field label={`Dollars per ${holder}`}>
            {(control) => (
              <input
                {...control}
                {...number}
                name={`${holder}-usd`}
                step="any"
                defaultValue={budgets[holder].usd}
              />
            )}
          </Field>
          <Field label={`Tokens per ${holder}`}>
            {(control) => (
              <input
                {...control}
                {...number}
                name={`${holder}-tokens`}
                defaultValue={budgets[holder].tokens}
              />
            )}
          </Field>
        </div>
      ))}
      <SaveRow save={save} what="these" />
    </form>
  );
}
