import { infiniteQueryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { quickInterval } from "../api/pace";
import { paged, queryClient } from "../api/queries";

export const curationQuery = (id: string) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["curation", id],
    queryFn: ({ pageParam: cursor }) =>
      answer(
        api.GET("/api/v1/repositories/{id}/curation", {
          params: { path: { id }, query: { cursor } },
        }),
      ),
    select: ({ pages }) => ({
      ...pages[0]!,
      suggestions: pages.flatMap((page) => page.suggestions),
    }),
    // It is costly to work out, and only a survey changes it from one moment to the next.
    refetchInterval: ({ state }) =>
      ["queued", "running"].includes(state.data?.pages[0]?.survey?.status ?? "") && quickInterval(),
  });

export const refreshCuration = () => queryClient.invalidateQueries({ queryKey: ["curation"] });
