import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { CircleAlert, ExternalLink, Hash, Link2, Unplug } from "lucide-react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import type { SlackApp } from "../api/schema";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Field, verbatim } from "../ui/Field";
import { type FormText, onSubmit } from "../ui/form";
import { until } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { RemoveButton } from "../ui/RemoveButton";
import { FailingEffects } from "./FailingEffects";
import { SecretNotice } from "./SecretNotice";

export const slackQuery = queryOptions({
  queryKey: ["slack"],
  queryFn: () => answer(api.GET("/api/v1/slack")),
});

const checkQuery = queryOptions({
  queryKey: ["slack", "check"],
  queryFn: () => answer(api.GET("/api/v1/slack/check")),
});

const manifestQuery = queryOptions({
  queryKey: ["slack-manifest"],
  queryFn: () => answer(api.GET("/api/v1/slack/manifest")),
});

export function Slack() {
  const isAdmin = useMember().role === "admin";
  const query = useQuery(slackQuery);
  const empty = (
    <EmptyState icon={Unplug} title="Slack is not connected">
      With Slack, <code>/reflex</code> or a mention starts a session, and its plan and result come
      back to the thread. An admin connects it here, or with <code>reflex setup slack</code>.
    </EmptyState>
  );
  return (
    <>
      <Loaded query={query}>
        {(slack) => (slack ? <Connected slack={slack} removable={isAdmin} /> : empty)}
      </Loaded>
      {query.data && <LinkAccount />}
      {isAdmin && <FailingEffects />}
      {isAdmin && query.isSuccess && <Connect isAgain={!!query.data} />}
    </>
  );
}

function Connected({ slack, removable }: { slack: SlackApp; removable: boolean }) {
  const check = useQuery(checkQuery);
  const aside = removable && (
    <RemoveButton
      verb="Disconnect"
      name="Slack"
      list={slackQuery}
      remove={() => answer(api.DELETE("/api/v1/slack"))}
    >
      Reflex forgets its credentials, and stops answering and posting there.
    </RemoveButton>
  );
  return (
    <div className="stack">
      <ul className="card divided">
        <ListRow icon={Hash} title={slack.team} aside={aside}>
          <Facts>
            <span>answers to @{slack.handle} and /reflex</span>
            {check.data?.problems.length === 0 && <span>its token works</span>}
          </Facts>
        </ListRow>
      </ul>
      {check.data?.problems.map((problem) => (
        <Notice key={problem} tone="bad" icon={CircleAlert}>
          {problem}
        </Notice>
      ))}
    </div>
  );
}

function LinkAccount() {
  const code = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/slack/link-code")),
    gcTime: 0,
  });
  return (
    <Section title="Link your Slack account">
      <p className="muted">
        Once it is linked, Reflex acts on what you ask in Slack, in your name and with your role.
        Accounts lists your links.
      </p>
      <ErrorNotice error={code.error} />
      {code.data ? (
        <SecretNotice
          name="command"
          text={`/reflex link ${code.data.code}`}
          advice={`Send this in Slack, and give it to nobody else. It works once, ${until(code.data.expires_at)}.`}
        />
      ) : (
        <div>
          <Button icon={Link2} busy={code.isPending} onClick={() => code.mutate()}>
            Get a code
          </Button>
        </div>
      )}
    </Section>
  );
}

function connect(text: FormText) {
  const body = {
    token: text("token"),
    signing_secret: text("secret"),
    api_url: text("api") || undefined,
  };
  return answer(api.PUT("/api/v1/slack", { body }));
}

function Connect({ isAgain }: { isAgain: boolean }) {
  const manifest = useQuery(manifestQuery);
  const connected = useMutation({
    mutationFn: connect,
    onSuccess: () => queryClient.invalidateQueries(slackQuery),
    gcTime: 0,
  });
  return (
    <Section title={isAgain ? "Replace the credentials" : "Connect"}>
      <form
        className="card padded stack"
        onSubmit={onSubmit((text, form) =>
          connected.mutate(text, { onSuccess: () => form.reset() }),
        )}
      >
        {!isAgain && <ErrorNotice error={manifest.error} />}
        {!isAgain && manifest.data && (
          <div className="row wrap">
            <a className="button" href={manifest.data.create_url} target="_blank" rel="noreferrer">
              <ExternalLink /> Make the app in Slack
            </a>
            <span className="muted">Install it in your workspace, and copy these from it.</span>
          </div>
        )}
        <div className="columns">
          <Field label="Bot token" hint="Under OAuth & Permissions. It starts with xoxb-.">
            {(control) => <input {...control} type="password" name="token" autoComplete="off" />}
          </Field>
          <Field label="Signing secret" hint="Under Basic Information.">
            {(control) => <input {...control} type="password" name="secret" autoComplete="off" />}
          </Field>
          <Field label="API address" optional hint="For GovSlack, https://slack-gov.com/api.">
            {(control) => <input {...control} {...verbatim} name="api" />}
          </Field>
        </div>
        <ErrorNotice error={connected.error} />
        <div>
          <Button type="submit" variant="primary" busy={connected.isPending}>
            Connect
          </Button>
        </div>
        {connected.isSuccess && isAgain && (
          <output className="muted">
            Connected. Under the app’s Event Subscriptions, press Retry if its address is not yet
            verified.
          </output>
        )}
      </form>
    </Section>
  );
}
