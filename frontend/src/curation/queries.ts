import { queryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { quickInterval } from "../api/pace";
import { queryClient } from "../api/queries";

export const curationQuery = (id: string) =>
  queryOptions({
    queryKey: ["curation", id],
    queryFn: () =>
      answer(api.GET("/api/v1/repositories/{id}/curation", { params: { path: { id } } })),
    // It is costly to work out, and only a survey changes it from one moment to the next.
    refetchInterval: ({ state }) =>
      ["queued", "running"].includes(state.data?.survey?.status ?? "") && quickInterval(),
  });

export const refreshCuration = () => queryClient.invalidateQueries({ queryKey: ["curation"] });
