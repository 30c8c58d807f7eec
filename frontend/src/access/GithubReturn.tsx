import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Redirect } from "wouter";
import { answer, api } from "../api/client";
import { meQuery, queryClient } from "../api/queries";
import { returnPath } from "./github";
import { Doorway, SignedOut } from "./SignIn";

async function finish(query: URLSearchParams) {
  const [code, state] = [query.get("code"), query.get("state")];
  if (!code || !state) throw new Error("GitHub did not sign you in. Nothing has changed.");
  const member = await answer(api.POST("/api/v1/sign-in/github/finish", { body: { code, state } }));
  queryClient.setQueryData(meQuery.queryKey, member);
  return member;
}

/** Where GitHub sends the browser back to. */
export default function GithubReturn() {
  const [search] = useState(location.search);
  // A query, so that the code, which works once, is sent once however often this renders.
  const signIn = useQuery({
    queryKey: ["github-return", search],
    queryFn: () => finish(new URLSearchParams(search)),
    staleTime: "static",
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    retry: false,
  });
  if (signIn.isSuccess) return <Redirect to={returnPath()} replace />;
  return (
    <Doorway>
      {signIn.isError ? (
        <SignedOut error={signIn.error} />
      ) : (
        <output className="muted">Signing in…</output>
      )}
    </Doorway>
  );
}
