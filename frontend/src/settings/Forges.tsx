import { queryOptions, useQuery } from "@tanstack/react-query";
import { GitPullRequest, Unplug } from "lucide-react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { randomHex } from "../api/random";
import type { Forge } from "../api/schema";
import { EmptyState } from "../ui/EmptyState";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { RemoveButton } from "../ui/RemoveButton";
import { AddForm } from "./AddForm";
import { FailingEffects } from "./FailingEffects";

const NAMES: Record<Forge["kind"], string> = { github: "GitHub", gitea: "Gitea" };

const forgesQuery = queryOptions({
  queryKey: ["forges"],
  queryFn: () => answer(api.GET("/api/v1/forges")),
});

async function connect(text: FormText) {
  const secret = randomHex(24);
  const { kind } = await answer(
    api.PUT("/api/v1/forges/{kind}", {
      params: { path: { kind: text("kind") } },
      body: {
        url: text("url"),
        token: text("token"),
        handle: text("handle"),
        webhook_secret: secret,
        lend_token: text("git") === "lend",
      },
    }),
  );
  return {
    name: "webhook secret",
    text: secret,
    advice: `In ${NAMES[kind]}, add a JSON webhook to ${location.origin}/webhooks/${kind} for all events, with this secret. It is shown only now.`,
  };
}

export function Forges() {
  const isAdmin = useMember().role === "admin";
  const empty = (
    <EmptyState icon={Unplug} title="No forge is connected">
      With GitHub or Gitea, a mention starts a session and its branch becomes a pull request. An
      admin makes a GitHub App with <code>reflex setup github</code>, or connects with a token.
    </EmptyState>
  );
  const list = (forges: Forge[]) => (
    <ul className="card divided">
      {forges.map((forge) => (
        <Row key={forge.kind} forge={forge} removable={isAdmin} />
      ))}
    </ul>
  );
  return (
    <>
      <Loaded query={useQuery(forgesQuery)}>
        {(forges) => (forges.length ? list(forges) : empty)}
      </Loaded>
      {isAdmin && <FailingEffects />}
      {isAdmin && (
        <AddForm title="Connect with a token" verb="Connect" list={forgesQuery} add={connect}>
          <Field label="Forge" hint="It replaces a connection of the same kind.">
            {(control) => (
              <select {...control} name="kind">
                {Object.entries(NAMES).map(([kind, name]) => (
                  <option key={kind} value={kind}>
                    {name}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <Field label="Address" hint="Where its pages are.">
            {(control) => (
              <input {...control} {...verbatim} name="url" defaultValue="https://github.com" />
            )}
          </Field>
          <Field label="Token" hint="It is stored encrypted, and never shown.">
            {(control) => <input {...control} type="password" name="token" autoComplete="off" />}
          </Field>
          <Field label="Handle" optional hint="What people mention, if not the token's account.">
            {(control) => <input {...control} {...verbatim} name="handle" />}
          </Field>
          <Field label="Runners fetch and push with">
            {(control) => (
              <select {...control} name="git">
                <option value="own">Their own credentials</option>
                <option value="lend">This token</option>
              </select>
            )}
          </Field>
        </AddForm>
      )}
    </>
  );
}

function Row({ forge, removable }: { forge: Forge; removable: boolean }) {
  const { kind, url, login, handle, repositories } = forge;
  const aside = removable && (
    <RemoveButton
      verb="Disconnect"
      name={NAMES[kind]}
      list={forgesQuery}
      remove={() => answer(api.DELETE("/api/v1/forges/{kind}", { params: { path: { kind } } }))}
    >
      Reflex forgets its credentials, stops answering mentions and stops watching pull requests.
    </RemoveButton>
  );
  return (
    <ListRow icon={GitPullRequest} title={NAMES[kind]} aside={aside}>
      <Facts>
        <span>{url}</span>
        <span>writes as {login}</span>
        <span>answers to @{handle}</span>
        <span>registered repositories: {repositories.length}</span>
      </Facts>
    </ListRow>
  );
}
