import { queryOptions, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Share2 } from "lucide-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import type { ShareLink } from "../api/schema";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { onSubmit } from "../ui/form";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import "./ShareButton.css";

const LIFETIMES = { "In an hour": 1, "In a day": 24, "In a week": 168, "In 30 days": 720 };

const linksQuery = (id: string) =>
  queryOptions({
    queryKey: ["share-links", id],
    queryFn: () =>
      answer(api.GET("/api/v1/sessions/{id}/share-links", { params: { path: { id } } })),
  });

/** Makes, lists and revokes a session's share links. It is for contributors. */
export function ShareButton({ session }: { session: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={Share2} onClick={() => setOpen(true)}>
        Share
      </Button>
      {isOpen && (
        <Dialog title="Share the preview" onClose={() => setOpen(false)}>
          <Links id={session} />
        </Dialog>
      )}
    </>
  );
}

function useRefresh(id: string) {
  const client = useQueryClient();
  return () => client.invalidateQueries(linksQuery(id));
}

function Links({ id }: { id: string }) {
  const make = useMutation({
    mutationFn: (hours: number) =>
      answer(
        api.POST("/api/v1/sessions/{id}/share-links", {
          params: { path: { id } },
          body: { minutes: hours * 60 },
        }),
      ),
    onSuccess: useRefresh(id),
  });
  return (
    <>
      <p className="muted">
        Anyone with a link can use the application without signing in, and can read the source code
        that its development server gives out.
      </p>
      <form className="share-form" onSubmit={onSubmit((text) => make.mutate(+text("hours")))}>
        <Field label="Expires">
          {(control) => (
            <select {...control} name="hours" defaultValue={LIFETIMES["In a week"]}>
              {Object.entries(LIFETIMES).map(([name, hours]) => (
                <option key={name} value={hours}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Button type="submit" variant="primary" busy={make.isPending}>
          Make a link
        </Button>
      </form>
      <ErrorNotice error={make.error} />
      <Loaded query={useQuery(linksQuery(id))}>
        {(links) =>
          links.length > 0 && (
            <ul className="share-links card divided" aria-label="Share links">
              {links.map((link) => (
                <Row key={link.id} id={id} link={link} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function Row({ id, link }: { id: string; link: ShareLink }) {
  const revoke = useMutation({
    mutationFn: () =>
      answer(
        api.DELETE("/api/v1/sessions/{id}/share-links/{link}", {
          params: { path: { id, link: link.id } },
        }),
      ),
    onSettled: useRefresh(id),
  });
  const end = new Date(link.expires_at).toLocaleString("en", {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return (
    <li className="padded stack tight">
      <div className="row">
        <span className="grow small muted">
          By {link.created_by}, until {end}
        </span>
        <Button variant="danger" busy={revoke.isPending} onClick={() => revoke.mutate()}>
          Revoke
        </Button>
      </div>
      {link.url && <Copyable name="link" text={link.url} />}
      {link.url && new URL(link.url).hostname.endsWith(".localhost") && (
        <p className="small muted">
          It opens only on this machine, until the operator sets <code>REFLEX_PREVIEW_URL</code>.
        </p>
      )}
      <ErrorNotice error={revoke.error} />
    </li>
  );
}
