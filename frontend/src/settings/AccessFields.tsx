import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";
import { rank, ROLES } from "../access/member";
import { repositoriesQuery } from "../api/queries";
import type { Access, Role } from "../api/schema";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { label } from "../ui/format";

import "./AccessFields.css";

const GRANTABLE = ["viewer", "contributor", "maintainer"] as const;

export const accessIn = (text: FormText): Access => JSON.parse(text("access"));

/** A ref for a control whose state has to go when its form is reset. */
function onFormReset(reset: () => void) {
  return (control: HTMLSelectElement) => {
    const { form } = control;
    form?.addEventListener("reset", reset);
    return () => form?.removeEventListener("reset", reset);
  };
}

/** A role and its grants, for `accessIn`. */
export function AccessFields({ initial }: { initial: Access }) {
  const repositories = useQuery(repositoriesQuery).data ?? [];
  const [{ role, grants = {} }, setAccess] = useState(initial);
  const higher = GRANTABLE.filter((it) => rank(it) > rank(role));
  const inForce = Object.entries(grants).filter(([, granted]) => rank(granted) > rank(role));
  const access = { role, grants: Object.fromEntries(inForce) };
  const others = repositories.filter(({ id }) => !access.grants[id]);
  // A grant of no more than the role is none.
  const grant = (id: string, to: Role) => setAccess({ role, grants: { ...grants, [id]: to } });
  return (
    <>
      <Field label="Role in every repository" hint={ROLES[role as keyof typeof ROLES]}>
        {(control) => (
          <select
            {...control}
            ref={onFormReset(() => setAccess(initial))}
            defaultValue={initial.role}
            onChange={(event) => setAccess({ role: event.target.value as Role, grants })}
          >
            {Object.keys(ROLES).map((it) => (
              <option key={it} value={it}>
                {label(it)}
              </option>
            ))}
          </select>
        )}
      </Field>
      <input type="hidden" name="access" value={JSON.stringify(access)} />
      {higher.length > 0 && repositories.length > 0 && (
        <div className="access-fields field stack tight">
          {inForce.map(([id, granted]) => {
            const name = repositories.find((it) => it.id === id)?.name ?? id;
            return (
              <div key={id} className="grant row">
                <span className="grow one-line">{name}</span>
                <select
                  aria-label={`Role in ${name}`}
                  value={granted}
                  onChange={(event) => grant(id, event.target.value as Role)}
                >
                  {higher.map((it) => (
                    <option key={it} value={it}>
                      {label(it)}
                    </option>
                  ))}
                </select>
                <Button
                  variant="quiet"
                  icon={X}
                  aria-label={`Remove the grant in ${name}`}
                  onClick={() => grant(id, "guest")}
                />
              </div>
            );
          })}
          {others.length > 0 && (
            <select
              aria-label="Grant a higher role in"
              value=""
              onChange={(event) => grant(event.target.value, higher[0]!)}
            >
              <option value="">Grant a higher role in…</option>
              {others.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </div>
      )}
    </>
  );
}

const MAX_NAMED = 4;

/** "Viewer; maintainer in shop". */
export function AccessText({ role, grants = {} }: Access) {
  const repositories = useQuery(repositoriesQuery).data ?? [];
  const granted = GRANTABLE.toReversed().flatMap((it) => {
    const names = repositories.filter(({ id }) => grants[id] === it).map(({ name }) => name);
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
    return names.length > 0 ? [`${it} in ${names.slice(0, MAX_NAMED).join(", ")}${more}`] : [];
  });
  return [label(role), ...granted].join("; ");
}
