import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { quickInterval, refetchInterval } from "../api/pace";
import { type Filters, paged, queryClient } from "../api/queries";
import type { RolloutDecision, RolloutDetail, RolloutTarget } from "../api/schema";

export const rolloutsQuery = (filters: Filters<"listRollouts">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["rollouts", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/rollouts", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.rollouts),
    placeholderData: keepPreviousData,
  });

export const waitingRolloutsQuery = rolloutsQuery({ waits_for_me: true });

/** Whether it waits for a runner. */
export function isBusy({ stage, targets }: RolloutDetail): boolean {
  return stage === "reading" || targets.some((target) => target.is_looking);
}

export const rolloutQuery = (id: string) =>
  queryOptions({
    queryKey: ["rollout", id],
    queryFn: () => answer(api.GET("/api/v1/rollouts/{id}", { params: { path: { id } } })),
    refetchInterval: ({ state }) =>
      state.data && isBusy(state.data) ? quickInterval() : refetchInterval(),
  });

export const matchesQuery = (id: string, { repository_id, looked_at }: RolloutTarget) =>
  queryOptions({
    queryKey: ["rollout-matches", id, repository_id, looked_at],
    queryFn: () =>
      answer(
        api.GET("/api/v1/rollouts/{id}/matches/{repository}", {
          params: { path: { id, repository: repository_id } },
        }),
      ),
    placeholderData: keepPreviousData,
  });

export const policyQuery = queryOptions({
  queryKey: ["rollout-policy"],
  queryFn: () => answer(api.GET("/api/v1/rollout-policy")),
});

/** Shows a rollout as the server has just answered it, and reads the lists again. */
export function showRollout(rollout: RolloutDetail): RolloutDetail {
  queryClient.setQueryData(rolloutQuery(rollout.id).queryKey, rollout);
  void queryClient.invalidateQueries({ queryKey: ["rollouts"] });
  return rollout;
}

export const decideOn = (id: string, body: RolloutDecision) =>
  answer(api.POST("/api/v1/rollouts/{id}/decision", { params: { path: { id } }, body })).then(
    showRollout,
  );
