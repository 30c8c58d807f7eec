import { useMutation } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { queryClient, repositoriesQuery } from "../api/queries";
import type { NewRepository, Repository } from "../api/schema";
import { Button } from "../ui/Button";
import { Field, verbatim } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";

interface Props {
  /** The one to change. Without it, the form registers a new one. */
  repository?: Repository;
  onSaved?: () => void;
}

export function RepositoryForm({ repository, onSaved }: Props) {
  const save = useMutation({
    mutationFn: (body: NewRepository) =>
      answer(
        repository
          ? api.PUT("/api/v1/repositories/{id}", { params: { path: { id: repository.id } }, body })
          : api.POST("/api/v1/repositories", { body }),
      ),
    onSuccess: () => queryClient.invalidateQueries(repositoriesQuery).then(onSaved),
  });
  const submit = onSubmit((text, form) =>
    save.mutate(
      { name: text("name"), source: text("source"), description: text("description") || undefined },
      { onSuccess: () => form.reset() },
    ),
  );
  return (
    <form className="stack" onSubmit={submit}>
      <div className="columns">
        <Field label="Name" hint="What your team calls it.">
          {(control) => (
            <input {...control} name="name" defaultValue={repository?.name} autoComplete="off" />
          )}
        </Field>
        <Field
          label="Source"
          hint={
            <>
              A git URL, or an absolute path under a runner's <code>--root</code>.
            </>
          }
        >
          {(control) => (
            <input {...control} {...verbatim} name="source" defaultValue={repository?.source} />
          )}
        </Field>
      </div>
      <Field
        label="What it is for"
        optional
        hint="It helps Reflex to send a request to the right repository."
      >
        {(control) => (
          <input
            {...control}
            name="description"
            defaultValue={repository?.description ?? ""}
            autoComplete="off"
          />
        )}
      </Field>
      <ErrorNotice error={save.error} />
      <div>
        <Button type="submit" variant="primary" busy={save.isPending}>
          {repository ? "Save" : "Register"}
        </Button>
      </div>
    </form>
  );
}
