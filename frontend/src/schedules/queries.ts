import { queryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { refetchInterval } from "../api/pace";
import { queryClient } from "../api/queries";
import type { ScheduleSettings } from "../api/schema";

export const schedulesQuery = queryOptions({
  queryKey: ["schedules"],
  queryFn: () => answer(api.GET("/api/v1/schedules")),
  refetchInterval,
});

export const templatesQuery = queryOptions({
  queryKey: ["schedule-templates"],
  queryFn: () => answer(api.GET("/api/v1/schedule-templates")),
  staleTime: "static",
});

/** Without an id, it makes a new one. */
export async function saveSchedule(body: ScheduleSettings, id?: string): Promise<void> {
  await answer(
    id
      ? api.PUT("/api/v1/schedules/{id}", { params: { path: { id } }, body })
      : api.POST("/api/v1/schedules", { body }),
  );
  await queryClient.invalidateQueries(schedulesQuery);
}
