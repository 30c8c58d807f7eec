import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Filters, sessionsQuery } from "../api/queries";
import type { Session } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Facts, ListRow, PagedList } from "../ui/List";
import { Prose } from "../ui/Prose";
import { KIND_LOOKS, lookOf } from "./status";

export function SessionList({
  filters,
  empty,
}: {
  filters: Filters<"listSessions">;
  empty: ReactNode;
}) {
  const sessions = useInfiniteQuery(sessionsQuery(filters));
  return (
    <PagedList query={sessions} empty={empty}>
      {(session) => <SessionRow key={session.id} session={session} />}
    </PagedList>
  );
}

export function SessionRow({ session }: { session: Session }) {
  return (
    <ListRow
      href={`/sessions/${session.id}`}
      icon={KIND_LOOKS[session.kind].icon}
      title={<Prose text={session.title} />}
      aside={<Badge {...lookOf(session)} />}
    >
      <p className="one-line">
        <SessionFacts session={session}>
          {session.summary && <Prose text={session.summary} />}
        </SessionFacts>
      </p>
    </ListRow>
  );
}

export function SessionFacts({ session, children }: { session: Session; children?: ReactNode }) {
  const repositories = [
    session.repository_name,
    ...session.other_repositories.map(({ name }) => name),
  ];
  return (
    <Facts>
      {KIND_LOOKS[session.kind].label}
      {session.repository_name && repositories.join(", ")}
      {session.created_by}
      <Ago at={session.created_at} />
      {children}
    </Facts>
  );
}
