import { useQuery } from "@tanstack/react-query";
import { repositoriesQuery } from "../api/queries";
import { Filter, useParameter } from "../ui/Filters";

export function RepositoryFilter() {
  const repositories = useQuery(repositoriesQuery).data ?? [];
  const [chosen] = useParameter("repository");
  if (repositories.length < 2 && !chosen) return null;
  const options = repositories.map(({ name }) => [name, name] as const);
  return <Filter name="repository" label="Repository" any="All repositories" options={options} />;
}
