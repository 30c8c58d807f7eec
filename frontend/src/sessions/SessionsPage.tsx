import { useQuery } from "@tanstack/react-query";
import { GitCompareArrows, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { can, useMember } from "../access/member";
import { NeedsContributor } from "../access/Needs";
import { membersQuery } from "../api/queries";
import { TeachLink } from "../learn/TeachLink";
import { Checklist } from "../settings/Checklist";
import { RepositoryFilter } from "../settings/RepositoryFilter";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, SearchBox, useChoice, useParameter } from "../ui/Filters";
import { AGES, DAY } from "../ui/format";
import { onDemand } from "../ui/onDemand";
import { Page } from "../ui/Page";
import { SessionList } from "./SessionList";
import { KIND_LOOKS, SESSION_LOOKS } from "./status";
import "./SessionsPage.css";

const Composer = onDemand(() => import("./Composer"), null);

const { read: _unlisted, ...KINDS } = KIND_LOOKS;

export function SessionsPage({ composing = false }: { composing?: boolean }) {
  const member = useMember();
  const isVisitor = member.role === "visitor";
  const works = can(member, "contributor");
  const members = useQuery({ ...membersQuery, enabled: !isVisitor }).data ?? [];
  const [now] = useState(Date.now);
  const days = useChoice("days", AGES);
  const filters = {
    text: useParameter("q")[0]?.trim() || undefined,
    status: useChoice("status", SESSION_LOOKS),
    kind: useChoice("kind", KINDS),
    repository: useParameter("repository")[0],
    created_by: useParameter("by")[0],
    from: days && now - Number(days) * DAY,
  };
  const clear = (
    <Link className="button" href="/sessions">
      Clear the filters
    </Link>
  );
  const empty = Object.values(filters).some(Boolean) ? (
    <EmptyState icon={SearchX} title="No session matches" action={clear}>
      Search looks at titles, requests, follow-ups and results.
    </EmptyState>
  ) : (
    <EmptyState icon={GitCompareArrows} title="Correct an agent once" action={<TeachLink />}>
      Show Reflex what an agent wrote and what you changed it to. It finds the rule, proves it
      against your tests, and asks before it writes anything.
    </EmptyState>
  );
  return (
    <Page title="Sessions">
      {!works && composing && <NeedsContributor to="start a session" />}
      {!isVisitor && works && (
        <>
          <div className="composer stack">
            <Composer focused={composing} />
          </div>
          {member.role === "admin" && <Checklist />}
        </>
      )}
      <div className="stack">
        <search className="row wrap">
          <SearchBox name="q" label="Search sessions" />
          <Filter
            name="status"
            label="Status"
            any="Any status"
            options={optionsOf(SESSION_LOOKS)}
          />
          <Filter name="kind" label="Kind" any="Any kind" options={optionsOf(KINDS)} />
          <RepositoryFilter />
          {members.length > 1 && (
            <Filter
              name="by"
              label="Started by"
              any="Anyone"
              options={members.map(({ id, name }) => [id, name])}
            />
          )}
          <Filter name="days" label="Started" any="Any time" options={optionsOf(AGES)} />
        </search>
        <SessionList filters={filters} empty={empty} />
      </div>
    </Page>
  );
}
