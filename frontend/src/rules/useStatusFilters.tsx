import { SearchX } from "lucide-react";
import { RepositoryFilter } from "../settings/RepositoryFilter";
import type { Look } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, useChoice, useParameter } from "../ui/Filters";

/** Filters a list of `noun`s by status and repository. `noMatch` is there only while one is set. */
export function useStatusFilters<Status extends string>(noun: string, looks: Record<Status, Look>) {
  const filters = { status: useChoice("status", looks), repository: useParameter("repository")[0] };
  const controls = (
    <>
      <Filter name="status" label="Status" any="Any status" options={optionsOf(looks)} />
      <RepositoryFilter />
    </>
  );
  const noMatch = (filters.status || filters.repository) && (
    <EmptyState icon={SearchX} title={`No ${noun} matches`}>
      Choose another status or repository.
    </EmptyState>
  );
  return { filters, controls, noMatch };
}
