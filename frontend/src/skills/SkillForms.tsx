import { useQuery } from "@tanstack/react-query";
import { navigate } from "wouter/use-browser-location";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { repositoriesQuery } from "../api/queries";
import type { SkillDetail, SkillVersion } from "../api/schema";
import { Confirm } from "../ui/Confirm";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { decideOn, showSkill } from "./queries";
import { canOn, ORGANIZATION } from "./status";

interface Closable {
  onClose: () => void;
}

const textOf = (text: FormText) => ({
  description: text("description"),
  body: text.verbatim("body"),
});

function open(skill: SkillDetail): void {
  showSkill(skill);
  navigate(`/memory/skills/${skill.id}?version=${skill.versions[0]?.version}`);
}

function TextFields({ description, body }: Partial<SkillVersion>) {
  return (
    <>
      <Field label="Description" hint="What it covers and when to read it. Agents choose by this.">
        {(control) => (
          <textarea {...control} name="description" defaultValue={description} rows={2} />
        )}
      </Field>
      <Field label="Instructions" hint="Markdown.">
        {(control) => (
          <textarea {...control} {...verbatim} name="body" defaultValue={body} rows={10} />
        )}
      </Field>
    </>
  );
}

export function NewSkill({ onClose }: Closable) {
  const member = useMember();
  const repositories = useQuery(repositoriesQuery).data;
  if (!repositories) return null;
  function act(text: FormText) {
    const body = { repository: text("repository") || undefined, name: text("name") };
    return answer(api.POST("/api/v1/skills", { body: { ...body, ...textOf(text) } })).then(open);
  }
  return (
    <Confirm title="Write a skill" verb="Propose it" act={act} onClose={onClose}>
      <div className="columns">
        <Field label="Name">
          {(control) => (
            <input {...control} {...verbatim} name="name" placeholder="add-a-migration" />
          )}
        </Field>
        <Field label="For">
          {(control) => (
            <select {...control} name="repository" required={false}>
              {repositories
                .filter(({ id }) => can(member, "contributor", [id]))
                .map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              {canOn(member, "contributor", {}) && <option value="">{ORGANIZATION}</option>}
            </select>
          )}
        </Field>
      </div>
      <TextFields />
    </Confirm>
  );
}

interface Props extends Closable {
  skill: SkillDetail;
  version?: SkillVersion;
}

export function EditSkill({ skill: { id }, version, onClose }: Props) {
  function act(text: FormText) {
    const body = { ...textOf(text), edit_of: version?.digest };
    const params = { path: { id } };
    return answer(api.POST("/api/v1/skills/{id}/versions", { params, body })).then(open);
  }
  return (
    <Confirm title="Edit the skill" verb="Propose this version" act={act} onClose={onClose}>
      <TextFields {...version} />
    </Confirm>
  );
}

export function RetireSkill({ skill, onClose }: Props) {
  const act = (text: FormText) => decideOn(skill.id, { action: "retire", reason: text("reason") });
  return (
    <Confirm title="Retire the skill" verb="Retire it" destroys act={act} onClose={onClose}>
      <p className="muted">
        A branch takes it out of each repository. Agents load it until that is merged.
      </p>
      <Field label="Reason">
        {(control) => <input {...control} name="reason" autoComplete="off" />}
      </Field>
    </Confirm>
  );
}

export function ShareSkill({ skill, onClose }: Props) {
  const act = () => decideOn(skill.id, { action: "share", digest: skill.digest! });
  return (
    <Confirm title="Share with all repositories" verb="Share it" act={act} onClose={onClose}>
      <p className="muted">
        Every member will see the approved text, and each repository gets a branch with it. This
        cannot be undone, except by retiring the skill everywhere.
      </p>
    </Confirm>
  );
}
