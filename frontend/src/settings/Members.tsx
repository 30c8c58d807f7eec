import { useMutation, useQuery } from "@tanstack/react-query";
import { Link as LinkIcon, LogOut, Pencil, User } from "lucide-react";
import { useState } from "react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { meQuery, membersQuery, queryClient } from "../api/queries";
import type { Member } from "../api/schema";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import type { FormText } from "../ui/form";
import { until } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { RemoveButton } from "../ui/RemoveButton";
import { AccessFields, accessIn, AccessText } from "./AccessFields";
import { Invitations } from "./Invitations";
import { type Secret, SecretNotice } from "./SecretNotice";

/** The first admin, who stays one. */
const OWNER = "owner";

async function signInLink({ id, name }: Member): Promise<Secret> {
  const { url, expires_at } = await answer(
    api.POST("/api/v1/members/{id}/sign-in-link", { params: { path: { id } } }),
  );
  const advice = `This link signs ${name} in once, ${until(expires_at)}.`;
  return { name: "sign-in link", text: url, advice };
}

export function Members() {
  const me = useMember();
  const isAdmin = me.role === "admin";
  const link = useMutation({ mutationFn: signInLink, gcTime: 0 });
  const actions = (member: Member) => (
    <>
      {isAdmin && member.id !== OWNER && <ChangeAccess {...member} />}
      {(isAdmin || member.id === me.id) && (
        <Button
          variant="quiet"
          icon={LinkIcon}
          aria-label={`Make a sign-in link for ${member.name}`}
          title="Make a sign-in link"
          onClick={() => link.mutate(member)}
        />
      )}
      {isAdmin && member.id !== me.id && <EndAccess {...member} />}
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
                <Facts>
                  <AccessText {...member} />
                  {member.id === me.id && "you"}
                </Facts>
              </ListRow>
            ))}
          </ul>
        )}
      </Loaded>
      {isAdmin ? (
        <Invitations />
      ) : (
        <p className="muted small">An admin can invite people and change their roles.</p>
      )}
    </>
  );
}

function ChangeAccess({ id, name, role, grants }: Member) {
  const [open, setOpen] = useState(false);
  async function save(text: FormText) {
    const params = { path: { id } };
    await answer(api.PUT("/api/v1/members/{id}", { params, body: accessIn(text) }));
    await Promise.all([
      queryClient.invalidateQueries(membersQuery),
      queryClient.invalidateQueries(meQuery),
    ]);
  }
  return (
    <>
      <Button
        variant="quiet"
        icon={Pencil}
        aria-label={`Change the access of ${name}`}
        title="Change access"
        onClick={() => setOpen(true)}
      />
      {open && (
        <Confirm title={`Access of ${name}`} verb="Save" act={save} onClose={() => setOpen(false)}>
          <AccessFields initial={{ role, grants }} />
        </Confirm>
      )}
    </>
  );
}

function EndAccess({ id, name }: Member) {
  const params = { path: { id } };
  return (
    <>
      <RemoveButton
        verb="Sign out"
        icon={LogOut}
        name={name}
        list={membersQuery}
        remove={() => answer(api.POST("/api/v1/members/{id}/sign-out", { params }))}
      >
        Every browser, token and link of theirs stops working. They stay a member, and can sign in
        again with a linked GitHub account or a new link.
      </RemoveButton>
      {id !== OWNER && (
        <RemoveButton
          verb="Remove"
          name={name}
          list={membersQuery}
          remove={() => answer(api.DELETE("/api/v1/members/{id}", { params }))}
        >
          They are signed out, their tokens stop working, and Reflex ignores their linked accounts.
          Their sessions stay.
        </RemoveButton>
      )}
    </>
  );
}
