import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { LogIn } from "lucide-react";
import { answer, api } from "../api/client";
import { queryClient, siteQuery } from "../api/queries";
import type { GithubClient, NewGithubClient } from "../api/schema";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copy";
import { Field, verbatim } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { RemoveButton } from "../ui/RemoveButton";

const PATH = "/api/v1/sign-in/github";
const settingsQuery = queryOptions({
  queryKey: ["github-sign-in"],
  queryFn: () => answer(api.GET(PATH)),
});

/** The site is read only once, so it is told. */
function noteOnSite(github_sign_in: boolean) {
  queryClient.setQueryData(siteQuery.queryKey, (site) => site && { ...site, github_sign_in });
}

export function GithubSignIn() {
  return (
    <Section title="Sign in with GitHub" aside="Only for linked or invited accounts">
      <Loaded query={useQuery(settingsQuery)}>
        {({ client, callback_url }) =>
          client ? <Client {...client} /> : <Form callbackUrl={callback_url} />
        }
      </Loaded>
    </Section>
  );
}

function Client({ url, client_id }: GithubClient) {
  const turnOff = (
    <RemoveButton
      verb="Turn off"
      name="sign-in with GitHub"
      list={settingsQuery}
      remove={() => answer(api.DELETE(PATH)).then(() => noteOnSite(false))}
    >
      Whoever is signed in stays so, and accounts stay linked.
    </RemoveButton>
  );
  return (
    <ul className="card">
      <ListRow icon={LogIn} title="On" aside={turnOff}>
        <Facts>
          {url}
          {`client ${client_id}`}
        </Facts>
      </ListRow>
    </ul>
  );
}

function Form({ callbackUrl }: { callbackUrl: string }) {
  const save = useMutation({
    mutationFn: (body: NewGithubClient) => answer(api.PUT(PATH, { body })),
    onSuccess: () => {
      noteOnSite(true);
      return queryClient.invalidateQueries(settingsQuery);
    },
    gcTime: 0,
  });
  const submit = onSubmit((text) =>
    save.mutate({ url: text("url"), client_id: text("id"), client_secret: text("secret") }),
  );
  return (
    <form className="card padded stack" onSubmit={submit}>
      <p className="muted">
        <code>reflex setup github</code> turns this on. Or use any GitHub App or OAuth app that has
        this callback URL:
      </p>
      <Copyable name="callback URL" text={callbackUrl} />
      <div className="columns">
        <Field label="Client ID">
          {(control) => <input {...control} {...verbatim} name="id" />}
        </Field>
        <Field label="Client secret">
          {(control) => <input {...control} {...verbatim} type="password" name="secret" />}
        </Field>
        <Field label="Enterprise address" optional>
          {(control) => (
            <input {...control} {...verbatim} name="url" placeholder="https://github.com" />
          )}
        </Field>
      </div>
      <ErrorNotice error={save.error} />
      <div>
        <Button type="submit" variant="primary" busy={save.isPending}>
          Turn on
        </Button>
      </div>
    </form>
  );
}
