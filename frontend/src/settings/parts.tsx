import { type QueryKey, useMutation } from "@tanstack/react-query";
import { KeyRound, type LucideIcon, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { queryClient } from "../api/queries";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Copyable } from "../ui/Copy";
import { type FormText, onSubmit } from "../ui/form";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Section } from "../ui/Page";

/** The list that a change shows in. */
type List = { queryKey: QueryKey };

/** What is shown once, and never again. */
export interface Secret {
  name: string;
  text: string;
  advice: string;
}

export function SecretNotice({ name, text, advice }: Secret) {
  return (
    <output aria-label={`New ${name}`}>
      <Notice tone="accent" icon={KeyRound}>
        <div className="stack tight">
          {advice}
          <Copyable name={name} text={text} />
        </div>
      </Notice>
    </output>
  );
}

export function until(time: number): string {
  return `until ${new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

/** A ref for a control whose state has to go when its form is reset. */
export function onFormReset(reset: () => void) {
  return (control: HTMLSelectElement) => {
    const { form } = control;
    form?.addEventListener("reset", reset);
    return () => form?.removeEventListener("reset", reset);
  };
}

interface AddProps {
  title: string;
  verb: string;
  list: List;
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

interface RemoveProps {
  verb: string;
  icon?: LucideIcon;
  name: string;
  list: List;
  remove: () => Promise<unknown>;
  /** What follows from it. */
  children: ReactNode;
}

export function RemoveButton({ verb, icon = Trash2, name, list, remove, children }: RemoveProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button
        variant="quiet"
        icon={icon}
        aria-label={`${verb} ${name}`}
        title={verb}
        onClick={() => setAsking(true)}
      />
      {asking && (
        <Confirm
          title={`${verb} ${name}?`}
          verb={verb}
          destroys
          act={() => remove().then(() => queryClient.invalidateQueries(list))}
          onClose={() => setAsking(false)}
        >
          <p className="muted">{children}</p>
        </Confirm>
      )}
    </>
  );
}
