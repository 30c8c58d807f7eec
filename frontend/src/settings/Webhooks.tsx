import { queryOptions, useQuery } from "@tanstack/react-query";
import { Pencil, RefreshCw, Webhook } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { answer, api } from "../api/client";
import { queryClient, repositoriesQuery } from "../api/queries";
import type { Hook, HookSecret } from "../api/schema";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { Prose } from "../ui/Prose";
import { RemoveButton } from "../ui/RemoveButton";
import { AddForm } from "./AddForm";
import { type Secret, SecretNotice } from "./SecretNotice";
import { HOOK_KINDS, readHook, WebhookFields } from "./WebhookFields";

const hooksQuery = queryOptions({
  queryKey: ["webhooks"],
  queryFn: () => answer(api.GET("/api/v1/webhooks")),
});

function shown({ hook, secret }: HookSecret): Secret {
  const advice = `Have the sender post to ${location.origin}${hook.path}, signed with this secret. It is shown only now.`;
  return { name: "secret", text: secret, advice };
}

const add = (text: FormText) =>
  answer(api.POST("/api/v1/webhooks", { body: readHook(text) })).then(shown);

export function Webhooks() {
  const [rotated, setRotated] = useState<Secret>();
  const empty = (
    <EmptyState icon={Webhook} title="There are no webhooks">
      With one, an alert or a script starts a session from your template. Its requests are signed as
      Standard Webhooks describes.
    </EmptyState>
  );
  const list = (hooks: Hook[]) => (
    <div className="stack">
      <ul className="card divided">
        {hooks.map((hook) => (
          <Row key={hook.id} hook={hook} onRotated={setRotated} />
        ))}
      </ul>
      {rotated && <SecretNotice {...rotated} />}
    </div>
  );
  return (
    <>
      <Loaded query={useQuery(hooksQuery)}>
        {(hooks) => (hooks.length ? list(hooks) : empty)}
      </Loaded>
      <AddForm title="Add a webhook" verb="Add" list={hooksQuery} add={add}>
        <WebhookFields />
      </AddForm>
    </>
  );
}

function Row({ hook, onRotated }: { hook: Hook; onRotated: (secret: Secret) => void }) {
  const { id, path, settings, refusal, last_session_id } = hook;
  const [dialog, setDialog] = useState<"edit" | "rotate">();
  const repository = useQuery(repositoriesQuery).data?.find(
    (it) => it.id === settings.repository_id,
  );
  const params = { path: { id } };
  const close = () => setDialog(undefined);

  async function save(text: FormText) {
    await answer(api.PUT("/api/v1/webhooks/{id}", { params, body: readHook(text) }));
    await queryClient.invalidateQueries(hooksQuery);
  }
  async function rotate(text: FormText) {
    const body = { overlap_hours: Number(text("overlap")) };
    onRotated(shown(await answer(api.POST("/api/v1/webhooks/{id}/secret", { params, body }))));
  }

  const aside = (
    <>
      <Button
        variant="quiet"
        icon={Pencil}
        aria-label={`Edit ${settings.name}`}
        title="Edit"
        onClick={() => setDialog("edit")}
      />
      <Button
        variant="quiet"
        icon={RefreshCw}
        aria-label={`Replace the secret of ${settings.name}`}
        title="Replace the secret"
        onClick={() => setDialog("rotate")}
      />
      <RemoveButton
        verb="Remove"
        name={settings.name}
        list={hooksQuery}
        remove={() => answer(api.DELETE("/api/v1/webhooks/{id}", { params }))}
      >
        Its address stops working at once. The sessions that it started stay.
      </RemoveButton>
      {dialog === "edit" && (
        <Confirm title={`Edit ${settings.name}`} verb="Save" act={save} onClose={close}>
          <div className="columns">
            <WebhookFields settings={settings} />
          </div>
        </Confirm>
      )}
      {dialog === "rotate" && (
        <Confirm title="Replace the secret?" verb="Replace" act={rotate} onClose={close}>
          <Field label="The old secret works">
            {(control) => (
              <select {...control} name="overlap">
                <option value="24">For another day</option>
                <option value="168">For another week</option>
                <option value="0">No longer</option>
              </select>
            )}
          </Field>
        </Confirm>
      )}
    </>
  );
  return (
    <ListRow icon={Webhook} title={settings.name} aside={aside}>
      <Facts>
        {HOOK_KINDS[settings.kind] ?? settings.kind}
        {repository?.name}
        {settings.channel && `#${settings.channel.name}`}
        {`${settings.per_hour} an hour`}
        {last_session_id && <Link href={`/sessions/${last_session_id}`}>last session</Link>}
      </Facts>
      <p>
        <code>{path}</code>
      </p>
      {refusal && (
        <p>
          <strong>The last request started nothing.</strong> <Prose text={refusal} />
        </p>
      )}
    </ListRow>
  );
}
