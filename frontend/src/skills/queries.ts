import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { refetchInterval } from "../api/pace";
import { type Filters, paged, queryClient } from "../api/queries";
import type { SkillDecision, SkillDetail } from "../api/schema";

export const skillsQuery = (filters: Filters<"listSkills">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["skills", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/skills", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.skills),
    placeholderData: keepPreviousData,
  });

export const waitingSkillsQuery = skillsQuery({ waiting: true });

export const skillQuery = (id: string) =>
  queryOptions({
    queryKey: ["skill", id],
    queryFn: () => answer(api.GET("/api/v1/skills/{id}", { params: { path: { id } } })),
    refetchInterval,
  });

/** Shows a skill as the server has just answered it, and reads the lists again. */
export function showSkill(skill: SkillDetail): SkillDetail {
  queryClient.setQueryData(skillQuery(skill.id).queryKey, skill);
  void queryClient.invalidateQueries({ queryKey: ["skills"] });
  void queryClient.invalidateQueries({ queryKey: ["curation"] });
  return skill;
}

export const decideOn = (id: string, body: SkillDecision) =>
  answer(api.POST("/api/v1/skills/{id}/decision", { params: { path: { id } }, body })).then(
    showSkill,
  );
