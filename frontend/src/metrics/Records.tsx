// The rows behind each number.

import { useInfiniteQuery } from "@tanstack/react-query";
import { Coins, GitBranch, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useMember } from "../access/member";
import { catchesQuery, deliveriesQuery, type Filters, spendingQuery } from "../api/queries";
import { cost, tokens } from "../build/usage";
import { placeOf } from "../code/visible";
import { Ago } from "../ui/Ago";
import { count, dayName, duration, label } from "../ui/format";
import { Facts, ListRow, PagedList } from "../ui/List";
import { Prose } from "../ui/Prose";

const SOURCES = {
  session: "In a session",
  scripted: "Scripted agent",
  laptop: "On a laptop",
  ci: "In CI",
};

/** In the demo, every catch is one that a script made. */
export function ScriptedCatches() {
  return (
    useMember().role === "visitor" && (
      <p className="muted small">
        In this demo, a scripted agent made these mistakes, in a fresh session's control.
      </p>
    )
  );
}

export function Catches({ filters, empty }: { filters: Filters<"listCatches">; empty: ReactNode }) {
  return (
    <PagedList query={useInfiniteQuery(catchesQuery(filters))} empty={empty}>
      {(caught, index) => (
        <ListRow
          key={index}
          icon={ShieldCheck}
          href={caught.session_id ? `/sessions/${caught.session_id}` : undefined}
          title={<Prose text={caught.session_title ?? SOURCES[caught.source]} />}
        >
          <Facts>
            {!filters.rule && <span className="mono">{caught.rule}</span>}
            {caught.path && <span className="mono">{placeOf(caught.path, caught.line)}</span>}
            {caught.source === "scripted" && SOURCES.scripted}
            {caught.repository_name}
            {caught.by}
            <Ago at={caught.at} />
          </Facts>
        </ListRow>
      )}
    </PagedList>
  );
}

export function Deliveries({
  filters,
  empty,
}: {
  filters: Filters<"listDeliveries">;
  empty: ReactNode;
}) {
  return (
    <PagedList query={useInfiniteQuery(deliveriesQuery(filters))} empty={empty}>
      {(delivered, index) => (
        <ListRow
          key={index}
          icon={GitBranch}
          href={`/sessions/${delivered.session_id}`}
          title={<Prose text={delivered.session_title} />}
          aside={duration(delivered.duration_ms)}
        >
          <Facts>
            {delivered.draft && "Draft"}
            {delivered.repository_name}
            <span className="mono">{delivered.branch}</span>
            <Ago at={delivered.at} />
          </Facts>
        </ListRow>
      )}
    </PagedList>
  );
}

export function Spending({
  filters,
  empty,
}: {
  filters: Filters<"listSpending">;
  empty: ReactNode;
}) {
  return (
    <PagedList query={useInfiniteQuery(spendingQuery(filters))} empty={empty}>
      {(spent, index) => (
        <ListRow
          key={index}
          icon={Coins}
          href={`/sessions/${spent.session_id}/cost`}
          title={<Prose text={spent.session_title} />}
          aside={cost(spent.usage)}
        >
          <Facts>
            {label(spent.phase)}
            {spent.model}
            {`${count(spent.usage.turns, "turn")}, ${tokens(spent.usage)} tokens`}
            {spent.person_name}
            {spent.repository_name}
            {dayName(spent.day)}
          </Facts>
        </ListRow>
      )}
    </PagedList>
  );
}
