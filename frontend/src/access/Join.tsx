import { useMutation, useQuery } from "@tanstack/react-query";
import { useLocationProperty } from "wouter/use-browser-location";
import { answer, api } from "../api/client";
import type { Invitation } from "../api/schema";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { useGithub } from "./github";
import { startAfresh } from "./leave";
import { Doorway, SignedOut } from "./SignIn";

/** Shows what a `/join#CODE` link offers. Opening it spends nothing. */
export default function Join() {
  const code = useLocationProperty(() => location.hash.slice(1));
  const offer = useQuery({
    queryKey: ["invitation", code],
    queryFn: () => answer(api.POST("/api/v1/join/preview", { body: { code } })),
    refetchOnWindowFocus: false,
  });
  return (
    <Doorway>
      {offer.data && <Offer code={code} invitation={offer.data} />}
      {offer.isError && <SignedOut error={offer.error} />}
    </Doorway>
  );
}

function Offer({ code, invitation }: { code: string; invitation: Invitation }) {
  const { name, role, grants, invited_by } = invitation;
  const github = useGithub({ to: "join", code });
  const join = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/join", { body: { code } })),
    onSuccess: startAfresh,
  });
  const granted = Object.values(grants);
  const where = granted.length === 1 ? "one repository" : `${granted.length} repositories`;
  const as =
    role === "guest" && granted.length > 0
      ? `${[...new Set(granted)].join(" or ")} in ${where}`
      : role;
  return (
    <>
      <h1>Join Reflex</h1>
      <p className="muted">
        {invited_by} has invited you, <strong>{name}</strong>, as {role === "admin" ? "an" : "a"}{" "}
        {as}.
      </p>
      <ErrorNotice error={join.error ?? github?.error ?? null} />
      <div className="row wrap">
        {github && (
          <Button variant="primary" busy={github.isPending} onClick={() => github.mutate()}>
            Join with GitHub
          </Button>
        )}
        <Button
          variant={github ? undefined : "primary"}
          busy={join.isPending || join.isSuccess}
          onClick={() => join.mutate()}
        >
          {github ? "Join without GitHub" : "Join"}
        </Button>
      </div>
      <p className="muted small">
        {github ? "Without GitHub, this" : "This"} browser stays signed in for 30 days, and a new
        sign-in link lets you in after that.
      </p>
    </>
  );
}
