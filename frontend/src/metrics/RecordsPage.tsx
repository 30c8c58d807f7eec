import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, SearchX } from "lucide-react";
import { Link, Redirect } from "wouter";
import { repositoriesQuery } from "../api/queries";
import { EmptyState } from "../ui/EmptyState";
import { useParameter } from "../ui/Filters";
import { dayName } from "../ui/format";
import { Facts } from "../ui/List";
import { Page } from "../ui/Page";
import { Catches, Deliveries, ScriptedCatches, Spending } from "./Records";

const TITLES = new Map([
  ["catches", "Mistakes prevented"],
  ["deliveries", "Branches delivered"],
  ["spending", "Spending"],
]);

export default function RecordsPage({ records }: { records: string }) {
  const from = Number(useParameter("from")[0]) || undefined;
  const to = Number(useParameter("to")[0]) || undefined;
  const [repository] = useParameter("repository");
  const [rule] = useParameter("rule");
  const [person] = useParameter("person");
  const [model] = useParameter("model");
  const named = useQuery(repositoriesQuery).data?.find(({ id }) => id === repository);
  const title = TITLES.get(records);
  if (!title) return <Redirect href="/metrics" replace />;

  const range = { from, to, repository };
  const lead = (
    <Facts>
      {from && to ? [...new Set([dayName(from), dayName(to)])].join(" to ") : "All days"}
      {named?.name ?? repository}
      {rule}
      {model}
      {person && "one person"}
    </Facts>
  );
  const back = (
    <Link className="button" href="/metrics">
      <ArrowLeft />
      Metrics
    </Link>
  );
  const empty = (
    <EmptyState icon={SearchX} title="Nothing in these days">
      Choose a longer range in the metrics.
    </EmptyState>
  );
  return (
    <Page title={title} lead={lead} action={back}>
      <div className="stack">
        {records === "catches" && <ScriptedCatches />}
        {records === "catches" && <Catches filters={{ ...range, rule }} empty={empty} />}
        {records === "deliveries" && <Deliveries filters={range} empty={empty} />}
        {records === "spending" && <Spending filters={{ ...range, person, model }} empty={empty} />}
      </div>
    </Page>
  );
}
