import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { metricsQuery, trendsQuery } from "../api/queries";
import type { NamedUsage, Trends } from "../api/schema";
import { cost, tokenCount, tokens } from "../build/usage";
import { RepositoryFilter } from "../settings/RepositoryFilter";
import { Filter, optionsOf, useChoice, useParameter } from "../ui/Filters";
import { compact, count, DAY, dollars, duration } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { DayChart, type DayChartProps } from "./DayChart";
import { ScriptedCatches } from "./Records";
import { Shares } from "./Shares";
import "./MetricsPage.css";

const USUAL_DAYS = 30;
const RANGES = {
  "7": { label: "Last 7 days" },
  "90": { label: "Last 90 days" },
  "365": { label: "Last year" },
};

/** The address of the rows behind a number. */
type Behind = (
  records: "catches" | "deliveries" | "spending",
  filters?: Record<string, string | number>,
) => string;

interface Props {
  trends: Trends;
  behind: Behind;
}

export default function MetricsPage() {
  const [now] = useState(Date.now);
  const days = Number(useChoice("days", RANGES) ?? USUAL_DAYS);
  const [repository] = useParameter("repository");
  const query = useQuery(trendsQuery({ from: now - (days - 1) * DAY, repository }));
  const action = (
    <div className="row wrap">
      <RepositoryFilter />
      <Filter
        name="days"
        label="Range"
        any={`Last ${USUAL_DAYS} days`}
        options={optionsOf(RANGES)}
      />
    </div>
  );
  function show(trends: Trends) {
    const behind: Behind = (records, filters) => {
      const all = {
        from: trends.from,
        to: trends.to,
        ...(repository && { repository }),
        ...filters,
      };
      return `/metrics/${records}?${new URLSearchParams(Object.entries(all).map(([name, value]) => [name, String(value)]))}`;
    };
    return [Figures, Prevented, Delivered, Cost].map((Part, index) => (
      <Part key={index} trends={trends} behind={behind} />
    ));
  }
  return (
    <Page
      title="Metrics"
      lead="Counted from what happened. Each number leads to the events behind it."
      action={action}
    >
      <Loaded query={query}>{show}</Loaded>
    </Page>
  );
}

function Figures({ trends: { prevented, deliveries, cost: spent }, behind }: Props) {
  const rules = useQuery(metricsQuery).data?.rules;
  const median = deliveries.median_ms;
  // The server lists only the rules that prevented the most.
  const listed = prevented.by_rule.reduce((sum, rule) => sum + rule.count, 0);
  return (
    <div className="figures">
      <Figure
        name="Mistakes prevented"
        value={prevented.total.toLocaleString("en")}
        href={behind("catches")}
      >
        by {listed < prevented.total && "over "}
        {count(prevented.by_rule.length, "rule")}
      </Figure>
      <Figure
        name="Time to pull request"
        value={typeof median === "number" ? duration(median) : "–"}
        href={behind("deliveries")}
      >
        {deliveries.total ? `median of ${deliveries.total.toLocaleString("en")}` : "no branch yet"}
      </Figure>
      <Figure name="Cost" value={cost(spent.total)} href={behind("spending")}>
        {tokens(spent.total)} tokens
      </Figure>
      <Figure
        name="All rules in force"
        value={rules ? String(rules.merged) : "–"}
        href="/memory?status=merged"
      >
        {rules?.approved ?? 0} not yet merged
      </Figure>
    </div>
  );
}

function Figure({
  name,
  value,
  href,
  children,
}: {
  name: string;
  value: string;
  href: string;
  children: ReactNode;
}) {
  return (
    <Link className="figure card padded" href={href}>
      <span className="muted small">{name}</span> <strong>{value}</strong>{" "}
      <span className="muted small">{children}</span>
    </Link>
  );
}

type ChartProps = Props &
  Pick<DayChartProps, "title" | "amounts" | "format" | "isWhole"> & {
    records: Parameters<Behind>[0];
  };

function Chart({ trends: { from, to }, behind, records, ...chart }: ChartProps) {
  return (
    <DayChart
      from={from}
      to={to}
      hrefOf={(day) => behind(records, { from: day, to: day })}
      {...chart}
    />
  );
}

function Prevented({ trends, behind }: Props) {
  const { total, by_day, by_rule, by_repository } = trends.prevented;
  if (total === 0) {
    return (
      <Nothing title="Mistakes prevented">
        A mistake counts when a rule catches it and it is then fixed, or when only a control without
        the memory makes it. <Link href="/teach">Teach a rule</Link> to begin.
      </Nothing>
    );
  }
  const rules = by_rule.map(({ rule, statement, repository_id, count }) => ({
    name: <Prose text={statement ?? rule} />,
    amount: count,
    href: behind("catches", { rule, repository: repository_id }),
  }));
  const repositories = by_repository.map(({ id, name, count }) => ({
    name,
    amount: count,
    href: behind("catches", { repository: id }),
  }));
  return (
    <Section title="Mistakes prevented" aside="By day, in UTC">
      <ScriptedCatches />
      <Chart
        trends={trends}
        behind={behind}
        records="catches"
        title="Mistakes prevented by day"
        amounts={new Map(by_day.map(({ day, count }) => [day, count]))}
        format={compact}
        isWhole
      />
      <div className="columns">
        <Shares title="By rule" rows={rules} />
        <Shares title="By repository" rows={repositories} />
      </div>
    </Section>
  );
}

function Delivered({ trends, behind }: Props) {
  const { total, drafts, p90_ms, by_day } = trends.deliveries;
  if (total === 0)
    return (
      <Nothing title="Time to pull request">
        This is the time from a request to its branch. No Build session has pushed one in these
        days.
      </Nothing>
    );
  const aside = (
    <Link
      className="quiet"
      href={behind("deliveries")}
    >{`Nine in ten within ${duration(p90_ms ?? 0)} · ${count(drafts, "draft")} among ${total}`}</Link>
  );
  return (
    <Section title="Time to pull request" aside={aside}>
      <Chart
        trends={trends}
        behind={behind}
        records="deliveries"
        title="Median time to pull request by day"
        amounts={new Map(by_day.map(({ day, median_ms }) => [day, median_ms / 60_000]))}
        format={(minutes) => duration(minutes * 60_000)}
      />
    </Section>
  );
}

function Cost({ trends, behind }: Props) {
  const { total, by_day, by_person, by_repository, by_model } = trends.cost;
  if (total.turns === 0)
    return <Nothing title="Cost">No model has been used in these days.</Nothing>;
  // Where no price is known, tokens are all that can be compared.
  const isPriced = total.usd > 0;
  const measure = (usage: NamedUsage["usage"]) => (isPriced ? usage.usd : tokenCount(usage));
  const rows = (filter: string, named: NamedUsage[]) =>
    named.map(({ id, name, usage }) => ({
      name,
      amount: measure(usage),
      shown: isPriced ? cost(usage) : tokens(usage),
      href: behind("spending", { [filter]: id }),
    }));
  return (
    <Section
      title="Cost"
      aside={isPriced ? "By day, in UTC" : "In tokens, as no model has a price"}
    >
      <Chart
        trends={trends}
        behind={behind}
        records="spending"
        title="Cost by day"
        amounts={new Map(by_day.map(({ day, usage }) => [day, measure(usage)]))}
        format={isPriced ? dollars : compact}
      />
      <div className="columns">
        <Shares title="By person" rows={rows("person", by_person)} />
        <Shares title="By repository" rows={rows("repository", by_repository)} />
        <Shares title="By model" rows={rows("model", by_model)} />
      </div>
    </Section>
  );
}

function Nothing({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Section title={title}>
      <p className="card padded muted">{children}</p>
    </Section>
  );
}
