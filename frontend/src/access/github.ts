import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { siteQuery } from "../api/queries";
import type { GithubErrand } from "../api/schema";

const RETURN_TO = "github-return-to";

/** Sends the browser to GitHub, if this server signs people in there. */
export function useGithub(errand: GithubErrand) {
  const leave = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sign-in/github/start", { body: errand })),
    onSuccess: ({ url }) => {
      const isDoorway = /^\/(join|sign-in)/.test(location.pathname);
      sessionStorage.setItem(RETURN_TO, isDoorway ? "/" : location.pathname + location.search);
      location.assign(url);
    },
  });
  return useQuery(siteQuery).data?.github_sign_in ? leave : undefined;
}

/** The view that the browser left from. */
export function returnPath(): string {
  return (sessionStorage.getItem(RETURN_TO) ?? "/").replace(/^\/+/, "/");
}
