import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { repositoriesQuery, tokensQuery } from "../api/queries";
import type { Role, Token, TokenScope } from "../api/schema";
import { Ago } from "../ui/Ago";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { label } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { RemoveButton } from "../ui/RemoveButton";
import { AddForm } from "./AddForm";

const USES: { name: string; scopes: TokenScope[]; role: Role }[] = [
  { name: "Read", scopes: ["read"], role: "guest" },
  { name: "Report catches, as CI does", scopes: ["report"], role: "contributor" },
  { name: "Start and steer work", scopes: ["report", "work"], role: "contributor" },
  { name: "Work, and approve lessons", scopes: ["report", "work", "approve"], role: "maintainer" },
  { name: "Monitor, as Prometheus does", scopes: ["monitor"], role: "admin" },
];

async function add(text: FormText) {
  const body = {
    name: text("name"),
    days: Number(text("days")) || undefined,
    scopes: USES.find(({ name }) => name === text("use"))?.scopes,
    repositories: text("repository") ? [text("repository")] : undefined,
  };
  const { secret } = await answer(api.POST("/api/v1/tokens", { body }));
  return { name: "token", text: secret, advice: "Copy the token. It is shown only now." };
}

export function Tokens() {
  const member = useMember();
  const repositories = useQuery(repositoriesQuery).data ?? [];
  const empty = (
    <EmptyState icon={KeyRound} title="You have no tokens">
      A token acts as you, in the API and for <code>reflex login</code>.
    </EmptyState>
  );
  const list = (tokens: Token[]) => (
    <ul className="card divided">
      {tokens.map((token) => (
        <Row key={token.id} {...token} />
      ))}
    </ul>
  );
  return (
    <>
      <Loaded query={useQuery(tokensQuery)}>
        {(tokens) => (tokens.length ? list(tokens) : empty)}
      </Loaded>
      <AddForm title="Make a token" verb="Make" list={tokensQuery} add={add}>
        <Field label="Name" hint="Where you will use it.">
          {(control) => <input {...control} name="name" autoComplete="off" />}
        </Field>
        <Field label="Expires">
          {(control) => (
            <select {...control} name="days" defaultValue="90">
              <option value="30">In 30 days</option>
              <option value="90">In 90 days</option>
              <option value="365">In a year</option>
              <option value="0">Never</option>
            </select>
          )}
        </Field>
        <Field label="May" hint="Never more than you may at the time.">
          {(control) => (
            <select {...control} name="use">
              {USES.filter(({ role }) => can(member, role)).map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
              <option>Do all that I may</option>
            </select>
          )}
        </Field>
        <Field label="In">
          {({ id }) => (
            <select id={id} name="repository">
              <option value="">All of my repositories</option>
              {repositories.map((repository) => (
                <option key={repository.id} value={repository.id}>
                  {repository.name}
                </option>
              ))}
            </select>
          )}
        </Field>
      </AddForm>
    </>
  );
}

function Row({ id, name, created_at, expires_at, scopes, repositories }: Token) {
  const known = useQuery(repositoriesQuery).data ?? [];
  const nameOf = (wanted: string) => known.find((it) => it.id === wanted)?.name ?? wanted;
  const revoke = (
    <RemoveButton
      verb="Revoke"
      name={name}
      list={tokensQuery}
      remove={() => answer(api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } }))}
    >
      Whatever uses this token stops working at once.
    </RemoveButton>
  );
  return (
    <ListRow icon={KeyRound} title={name} aside={revoke}>
      <Facts>
        {scopes ? label(scopes.join(", ")) : "All that you may"}
        {repositories && `in ${repositories.map(nameOf).join(", ")}`}
        {expires_at
          ? `expires ${new Date(expires_at).toLocaleDateString("en", { dateStyle: "medium" })}`
          : "never expires"}
        {created_at && (
          <span>
            made <Ago at={created_at} />
          </span>
        )}
      </Facts>
    </ListRow>
  );
}
