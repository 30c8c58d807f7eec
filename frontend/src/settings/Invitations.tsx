import { queryOptions, useQuery } from "@tanstack/react-query";
import { Mail } from "lucide-react";
import { answer, api } from "../api/client";
import type { Invitation } from "../api/schema";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { until } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { RemoveButton } from "../ui/RemoveButton";
import { AccessFields, accessIn, AccessText } from "./AccessFields";
import { AddForm } from "./AddForm";

const invitationsQuery = queryOptions({
  // Under the members' key, since changing an admin ends the invitations that they made.
  queryKey: ["members", "invitations"],
  queryFn: () => answer(api.GET("/api/v1/invitations")),
});

async function invite(text: FormText) {
  const body = { name: text("name"), ...accessIn(text) };
  const { invitation, url } = await answer(api.POST("/api/v1/invitations", { body }));
  const advice = `Send this to ${body.name} alone. It works once, ${until(invitation.expires_at)}.`;
  return { name: "invitation link", text: url, advice };
}

export function Invitations() {
  const open = useQuery(invitationsQuery);
  return (
    <>
      <AddForm title="Invite someone" verb="Invite" list={invitationsQuery} add={invite}>
        <Field label="Name">
          {(control) => <input {...control} name="name" autoComplete="off" />}
        </Field>
        <AccessFields initial={{ role: "contributor" }} />
      </AddForm>
      <ErrorNotice error={open.error} />
      {!!open.data?.length && (
        <Section title="Open invitations">
          <ul className="card divided">
            {open.data.map((invitation) => (
              <Row key={invitation.id} {...invitation} />
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

function Row({ id, name, role, grants, invited_by, expires_at }: Invitation) {
  const revoke = (
    <RemoveButton
      verb="Revoke"
      name={`the invitation of ${name}`}
      list={invitationsQuery}
      remove={() => answer(api.DELETE("/api/v1/invitations/{id}", { params: { path: { id } } }))}
    >
      Its link stops working.
    </RemoveButton>
  );
  return (
    <ListRow icon={Mail} title={name} aside={revoke}>
      <Facts>
        <AccessText role={role} grants={grants} />
        {`from ${invited_by}`}
        {until(expires_at)}
      </Facts>
    </ListRow>
  );
}
