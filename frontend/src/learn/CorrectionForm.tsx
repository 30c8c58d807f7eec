import { useMutation } from "@tanstack/react-query";
import type { ChangeEvent } from "react";
import { useMember } from "../access/member";
import type { Repository, Versions } from "../api/schema";
import { startSession } from "../sessions/start";
import { Button } from "../ui/Button";
import { Field, verbatim } from "../ui/Field";
import { useParameter } from "../ui/Filters";
import { type FormText, onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";
import { PatchEditor } from "./PatchEditor";
import { usePrefill } from "./prefill";
import { usePatch } from "./usePatch";
import "./CorrectionForm.css";

const WAYS = [
  { way: "revisions", name: "Two revisions", hint: "Both versions are committed." },
  { way: "edit", name: "Edit the patch", hint: "Fix the agent's branch right here." },
  { way: "files", name: "Paste a file", hint: "Neither version needs a commit." },
] as const;

type Way = (typeof WAYS)[number]["way"];

export function CorrectionForm({ repositories }: { repositories: Repository[] }) {
  const { fields: given, suggested, keep, forget } = usePrefill();
  const [linked, setWay] = useParameter("from");
  const way: Way = WAYS.find(({ way }) => way === (linked ?? given.from))?.way ?? "revisions";
  const [chosen = given.repository, setRepository] = useParameter("repository");
  const repository = (repositories.find(({ name }) => name === chosen) ?? repositories[0]!).name;
  const patch = usePatch(repository, suggested.before ?? undefined);
  const isVisitor = useMember().role === "visitor";
  const post = useMutation({
    mutationFn(text: FormText) {
      const versions = way === "edit" ? patch.versions() : versionsOf(way, text);
      const correction = { versions, words: text("words") || undefined };
      return startSession({ repository, task: { kind: "learn", correction } });
    },
    onSuccess: forget,
  });
  const named = (name: string) => ({
    name,
    defaultValue: given[name] ?? undefined,
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      keep(name, event.target.value),
  });
  const only = (...ways: Way[]) => ({ hidden: !ways.includes(way), disabled: !ways.includes(way) });

  return (
    <form
      className="correction-form card stack loose"
      onSubmit={onSubmit((text) => post.mutate(text))}
    >
      <Field label="Repository">
        {(control) => (
          <select
            {...control}
            value={repository}
            onChange={(event) => setRepository(event.target.value)}
          >
            {repositories.map(({ id, name }) => (
              <option key={id}>{name}</option>
            ))}
          </select>
        )}
      </Field>

      <fieldset className="ways">
        <legend className="visually-hidden">Where the two versions are</legend>
        {WAYS.map((choice) => (
          <label key={choice.way} className="choice">
            <input
              type="radio"
              name="from"
              checked={way === choice.way}
              onChange={() => setWay(choice.way)}
            />
            <strong>{choice.name}</strong>
            <span className="muted small">{choice.hint}</span>
          </label>
        ))}
      </fieldset>

      {/* Every set of fields stays mounted, so that switching loses nothing that was typed. */}
      <fieldset className="columns" {...only("revisions")}>
        <Field label="Agent's revision" hint="The branch, tag or commit with the mistake.">
          {(control) => <input {...control} {...verbatim} {...named("before")} />}
        </Field>
        <Field label="Accepted revision" hint="The one with your correction.">
          {(control) => <input {...control} {...verbatim} {...named("after")} />}
        </Field>
      </fieldset>
      <fieldset className="stack" {...only("edit")}>
        <PatchEditor patch={patch} />
      </fieldset>
      <fieldset className="stack" {...only("files")}>
        <Field
          label="Path"
          hint={`From the repository's root. Paste the whole file on both sides.${isVisitor ? " In this demo your code is parsed, and never run." : ""}`}
        >
          {(control) => (
            <input {...control} {...verbatim} {...named("path")} placeholder="src/orders.py" />
          )}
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

      <fieldset {...only("revisions", "files")}>
        <Field label="Base revision" optional hint="What the agent started from.">
          {(control) => <input {...control} {...verbatim} {...named("base")} />}
        </Field>
      </fieldset>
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

function versionsOf(from: Versions["from"], text: FormText): Versions {
  const base = text("base") || undefined;
  if (from === "revisions") return { from, base, before: text("before"), after: text("after") };
  return {
    from,
    base,
    files: [
      { path: text("path"), before: text.verbatim("agent"), after: text.verbatim("accepted") },
    ],
  };
}
