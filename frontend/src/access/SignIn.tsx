import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Redirect } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { answer, api } from "../api/client";
import { meQuery, queryClient } from "../api/queries";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { useGithub } from "./github";
import "./SignIn.css";

/** Spends the code of a `/sign-in#CODE` link. */
export function SignIn() {
  const code = useLocationProperty(() => location.hash.slice(1));
  // A query, so that the code, which works once, is sent once however often this renders.
  const signIn = useQuery({
    queryKey: ["sign-in", code],
    queryFn: async () => {
      const member = await answer(api.POST("/api/v1/sign-in", { body: { code } }));
      queryClient.setQueryData(meQuery.queryKey, member);
      return member;
    },
    enabled: code !== "",
    staleTime: "static",
    refetchOnWindowFocus: false,
    retry: false,
  });
  // People open their link a second time; if they are still signed in, that is no error.
  const me = useQuery({ ...meQuery, enabled: signIn.isError });

  if (!code || signIn.isSuccess || me.data) return <Redirect to="/" replace />;
  return (
    <Doorway>
      {signIn.isError && !me.isPending ? (
        <SignedOut error={signIn.error} />
      ) : (
        <output className="muted">Signing in…</output>
      )}
    </Doorway>
  );
}

export function SignedOut({ error = null }: { error?: Error | null }) {
  const github = useGithub({ to: "sign_in" });
  return (
    <>
      <h1>Sign in to Reflex</h1>
      <ErrorNotice error={github?.error ?? error} />
      {github && (
        <div>
          <Button variant="primary" busy={github.isPending} onClick={() => github.mutate()}>
            Sign in with GitHub
          </Button>
        </div>
      )}
      <p className="muted">
        {github ? "Or open" : "Open"} your sign-in link in this browser. <code>reflex up</code>{" "}
        prints one when it starts, and an admin can make one for you. Each link works once.
      </p>
    </>
  );
}

/** The frame of every view that is shown before sign-in. */
export function Doorway({ children }: { children: ReactNode }) {
  return (
    <main className="doorway stack">
      <title>Sign in · Reflex</title>
      <img src="/icon.svg" alt="" width={44} height={44} />
      {children}
    </main>
  );
}
