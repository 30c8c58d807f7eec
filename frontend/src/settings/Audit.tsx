import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { membersQuery, paged } from "../api/queries";
import type { AuditEntry } from "../api/schema";
import { Ago } from "../ui/Ago";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, SearchBox, useChoice, useParameter } from "../ui/Filters";
import { AGES, DAY, label } from "../ui/format";
import { Facts, ListRow, PagedList } from "../ui/List";

/** The first words of the actions, as docs/access.md lists them. */
const SUBJECTS = [
  "member",
  "invitation",
  "token",
  "sign_in_link",
  "share_link",
  "account",
  "plan",
  "lessons",
  "commit",
  "skill",
  "rollout",
  "exemption",
  "hold_out",
  "suggestion",
  "schedule",
  "repository",
  "runner",
  "forge",
  "slack",
  "webhook",
  "budgets",
  "retention",
  "github_sign_in",
];

const nameOf = (action: string) =>
  label(action.replace(".", " "))
    .replace("Github", "GitHub")
    .replace(/(sign|hold) (in|out)\b/i, "$1-$2");

export function Audit() {
  const members = useQuery(membersQuery).data ?? [];
  const [now] = useState(Date.now);
  const days = useChoice("days", AGES);
  const filters = {
    text: useParameter("q")[0],
    action: useParameter("action")[0],
    actor: useParameter("by")[0],
    from: days && now - Number(days) * DAY,
  };
  const entries = useInfiniteQuery({
    ...paged,
    refetchInterval: false,
    queryKey: ["audit", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/audit", { params: { query: { ...filters, cursor } } })),

    select: ({ pages }) => pages.flatMap((page) => page.entries),
    placeholderData: keepPreviousData,
  });
  const empty = (
    <EmptyState icon={ScrollText} title="No entry matches">
      Every change of access or settings, every sign-in and every decision is recorded here.
    </EmptyState>
  );
  return (
    <div className="stack">
      <search className="row wrap">
        <SearchBox name="q" label="Search the audit log" />
        <Filter
          name="action"
          label="About"
          any="Anything"
          options={SUBJECTS.map((subject) => [subject, nameOf(subject)])}
        />
        <Filter
          name="by"
          label="Done by"
          any="Anyone"
          options={members.map(({ id, name }) => [id, name])}
        />
        <Filter name="days" label="When" any="Any time" options={optionsOf(AGES)} />
      </search>
      <PagedList query={entries} empty={empty}>
        {(entry, index) => <Row key={index} {...entry} />}
      </PagedList>
    </div>
  );
}

function Row({ at, actor_name, via, action, subject, detail }: AuditEntry) {
  const isSession = /^session_[0-9a-f]+$/.test(subject) && /^(plan|lessons)\./.test(action);

  return (
    <ListRow
      href={isSession ? `/sessions/${subject}` : undefined}
      title={`${nameOf(action)}: ${isSession ? detail : subject}`}
    >
      <Facts>
        {!isSession && (detail || undefined)}
        {via ? `by ${actor_name}, with ${via}` : `by ${actor_name}`}
        <Ago at={at} />
      </Facts>
    </ListRow>
  );
}
