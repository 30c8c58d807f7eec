import { type QueryKey, useMutation } from "@tanstack/react-query";
import { type ReactNode } from "react";
import { queryClient } from "../api/queries";
import { Button } from "../ui/Button";
import { type FormText, onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { type Secret, SecretNotice } from "./SecretNotice";

interface AddProps {
  title: string;
  verb: string;
  /** The list that the change shows in. */
  list: { queryKey: QueryKey };
  add: (text: FormText) => Promise<Secret>;
  children: ReactNode;
}

/** A form that makes something with a secret. */
export function AddForm({ title, verb, list, add, children }: AddProps) {
  const added = useMutation({
    mutationFn: add,
    onSettled: () => queryClient.invalidateQueries(list),
    gcTime: 0,
  });
  return (
    <Section title={title}>
      <form
        className="card padded stack"
        onSubmit={onSubmit((text, form) => added.mutate(text, { onSuccess: () => form.reset() }))}
      >
        <div className="columns">{children}</div>
        <ErrorNotice error={added.error} />
        <div>
          <Button type="submit" variant="primary" busy={added.isPending}>
            {verb}
          </Button>
        </div>
        {added.data && <SecretNotice {...added.data} />}
      </form>
    </Section>
  );
}
