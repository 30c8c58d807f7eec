import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { answer, api } from "../api/client";
import type { NewSession, Repository, Versions } from "../api/schema";
import { Button } from "../ui/Button";
import { Field, verbatim } from "../ui/Field";
import { type FormText, onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";
import { usePrefill } from "./prefill";
import "./CorrectionForm.css";

const SOURCES = [
  { from: "revisions", name: "Two revisions", hint: "Both versions are committed." },
  { from: "files", name: "Paste a file", hint: "The agent's version was never committed." },
] as const;

export function CorrectionForm({ repositories }: { repositories: Repository[] }) {
  const [, navigate] = useLocation();
  const given = usePrefill();
  const [from, setFrom] = useState<Versions["from"]>(
    given.from === "files" ? "files" : "revisions",
  );
  const post = useMutation({
    mutationFn: (body: NewSession) => answer(api.POST("/api/v1/sessions", { body })),
    onSuccess: (session) => navigate(`/sessions/${session.id}`),
  });
  const named = (name: string) => ({ name, defaultValue: given[name] ?? undefined });
  const submit = onSubmit((text, form) => {
    const correction = {
      versions: versionsOf(from, text, form),
      words: text("words") || undefined,
    };
    post.mutate({ repository: text("repository"), task: { kind: "learn", correction } });
  });

  return (
    <form className="correction-form card stack loose" onSubmit={submit}>
      <Field label="Repository">
        {(control) => (
          <select {...control} {...named("repository")}>
            {repositories.map(({ id, name }) => (
              <option key={id}>{name}</option>
            ))}
          </select>
        )}
      </Field>

      <fieldset className="columns">
        <legend className="visually-hidden">Where the two versions are</legend>
        {SOURCES.map((source) => (
          <label key={source.from} className="choice">
            <input
              type="radio"
              name="from"
              checked={from === source.from}
              onChange={() => setFrom(source.from)}
            />
            <strong>{source.name}</strong>
            <span className="muted small">{source.hint}</span>
          </label>
        ))}
      </fieldset>

      {/* Both sets of fields stay mounted, so that switching loses nothing that was typed. */}
      <fieldset className="columns" hidden={from !== "revisions"} disabled={from !== "revisions"}>
        <Field label="Agent's revision" hint="The branch, tag or commit with the mistake.">
          {(control) => <input {...control} {...verbatim} {...named("before")} />}
        </Field>
        <Field label="Accepted revision" hint="The one with your correction.">
          {(control) => <input {...control} {...verbatim} {...named("after")} />}
        </Field>
      </fieldset>
      <fieldset className="stack" hidden={from !== "files"} disabled={from !== "files"}>
        <Field label="Path" hint="From the repository's root. Paste the whole file on both sides.">
          {(control) => <input {...control} {...verbatim} {...named("path")} />}
        </Field>
        <div className="columns">
          <Field label="Agent's version">
            {(control) => (
              <textarea {...control} {...verbatim} {...named("agent")} rows={12} wrap="off" />
            )}
          </Field>
          <Field label="Accepted version">
            {(control) => (
              <textarea {...control} {...verbatim} {...named("accepted")} rows={12} wrap="off" />
            )}
          </Field>
        </div>
      </fieldset>

      <Field label="Base revision" optional hint="What the agent started from.">
        {(control) => <input {...control} {...verbatim} {...named("base")} />}
      </Field>
      <Field label="What you told the agent" optional hint="It becomes the rule's rationale.">
        {(control) => <textarea {...control} {...named("words")} rows={2} />}
      </Field>

      <ErrorNotice error={post.error} />
      <div>
        <Button type="submit" variant="primary" busy={post.isPending}>
          Find and prove the rule
        </Button>
      </div>
    </form>
  );
}

function versionsOf(from: Versions["from"], text: FormText, form: HTMLFormElement): Versions {
  const base = text("base") || undefined;
  if (from === "revisions") return { from, base, before: text("before"), after: text("after") };
  const code = (name: string) => (form.elements.namedItem(name) as HTMLTextAreaElement).value;
  return {
    from,
    base,
    files: [{ path: text("path"), before: code("agent"), after: code("accepted") }],
  };
}
