import { useMutation, useQuery } from "@tanstack/react-query";
import { Link as LinkIcon, User } from "lucide-react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { membersQuery } from "../api/queries";
import type { Member, Role } from "../api/schema";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { label } from "../ui/format";
import { ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { AddForm, RemoveButton, type Secret, SecretNotice } from "./parts";

async function signInLink({ id, name }: Member): Promise<Secret> {
  const { url, expires_at } = await answer(
    api.POST("/api/v1/members/{id}/sign-in-link", { params: { path: { id } } }),
  );
  const until = new Date(expires_at).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return {
    name: "sign-in link",
    text: url,
    advice: `This link signs ${name} in once, until ${until}.`,
  };
}

async function add(text: FormText) {
  const body = { name: text("name"), role: text("role") as Role };
  return signInLink((await answer(api.POST("/api/v1/members", { body }))).member);
}

export function Members() {
  const me = useMember();
  const isAdmin = me.role === "admin";
  const link = useMutation({ mutationFn: signInLink, gcTime: 0 });
  const actions = (member: Member) => (
    <>
      {(isAdmin || member.id === me.id) && (
        <Button
          variant="quiet"
          icon={LinkIcon}
          aria-label={`Make a sign-in link for ${member.name}`}
          title="Make a sign-in link"
          onClick={() => link.mutate(member)}
        />
      )}
      {isAdmin && member.id !== me.id && (
        <RemoveButton
          verb="Remove"
          name={member.name}
          list={membersQuery}
          remove={() =>
            answer(api.DELETE("/api/v1/members/{id}", { params: { path: { id: member.id } } }))
          }
        >
          They are signed out, and their tokens stop working. Their sessions stay.
        </RemoveButton>
      )}
    </>
  );
  return (
    <>
      <ErrorNotice error={link.error} />
      {link.data && <SecretNotice {...link.data} />}
      <Loaded query={useQuery(membersQuery)}>
        {(members) => (
          <ul className="card divided">
            {members.map((member) => (
              <ListRow key={member.id} icon={User} title={member.name} aside={actions(member)}>
                {label(member.role)}
                {member.id === me.id && " (you)"}
              </ListRow>
            ))}
          </ul>
        )}
      </Loaded>
      {isAdmin && (
        <AddForm title="Add a member" verb="Add" list={membersQuery} add={add}>
          <Field label="Name">
            {(control) => <input {...control} name="name" autoComplete="off" />}
          </Field>
          <Field
            label="Role"
            hint="An admin also manages repositories, runners, budgets and members."
          >
            {(control) => (
              <select {...control} name="role">
                <option value="member">Member</option>
                <option value="admin">Admin</option>
              </select>
            )}
          </Field>
        </AddForm>
      )}
    </>
  );
}
