import { useQuery } from "@tanstack/react-query";
import { Megaphone } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { repositoriesQuery } from "../api/queries";
import type { NewRollout } from "../api/schema";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { showRollout } from "./queries";

interface Props {
  /** The rule, on its own page. */
  of?: Omit<NewRollout, "targets">;
}

export function PromoteButton({ of }: Props) {
  const member = useMember();
  const [isOpen, setOpen] = useState(false);
  if (member.role === "visitor" || !can(member, "maintainer", of && [of.repository])) return null;
  return (
    <>
      <Button icon={Megaphone} onClick={() => setOpen(true)}>
        {of ? "Promote" : "Promote a rule"}
      </Button>
      {isOpen && <PromoteForm of={of} onClose={() => setOpen(false)} />}
    </>
  );
}

function PromoteForm({ of, onClose }: Props & { onClose: () => void }) {
  const member = useMember();
  const [, navigate] = useLocation();
  const all = useQuery(repositoriesQuery).data ?? [];
  const sources = all.filter(({ id }) => can(member, "maintainer", [id]));
  const [chosen, choose] = useState(of?.repository);
  const [isEverywhere, setEverywhere] = useState(true);
  const repository = chosen ?? sources[0]?.id ?? "";
  const others = all.filter(({ id }) => id !== repository);
  async function act(text: FormText) {
    const targets = isEverywhere ? undefined : others.map(({ id }) => id).filter((id) => text(id));
    const body = { repository, rule: of?.rule ?? text("rule"), targets };
    const { id } = showRollout(await answer(api.POST("/api/v1/rollouts", { body })));
    navigate(`/memory/rollouts/${id}`);
  }
  return (
    <Confirm title="Promote a rule" verb="Preview it" act={act} onClose={onClose}>
      <p className="muted">
        Reflex takes the rule as the default branch has it now. Once others approve it, everyone can
        read it, with the code in its examples.
      </p>
      {!of && (
        <div className="columns">
          <Field label="From">
            {(control) => (
              <select {...control} value={repository} onChange={(e) => choose(e.target.value)}>
                {sources.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <Field label="The rule's id">
            {(control) => <input {...control} {...verbatim} name="rule" placeholder="no-print" />}
          </Field>
        </div>
      )}
      <label className="row">
        <input
          type="checkbox"
          checked={isEverywhere}
          onChange={(event) => setEverywhere(event.target.checked)}
        />
        To every repository, present and future
      </label>
      {!isEverywhere && (
        <fieldset className="card padded columns" aria-label="Repositories">
          {others.map(({ id, name }) => (
            <label key={id} className="row">
              <input type="checkbox" name={id} />
              {name}
            </label>
          ))}
        </fieldset>
      )}
    </Confirm>
  );
}
