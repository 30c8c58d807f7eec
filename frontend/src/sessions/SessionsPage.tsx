import { useInfiniteQuery } from "@tanstack/react-query";
import { GitCompareArrows, Inbox } from "lucide-react";
import { sessionsQuery } from "../api/queries";
import type { Session } from "../api/schema";
import { TeachLink } from "../learn/TeachLink";
import { Ago } from "../ui/Ago";
import { EmptyState } from "../ui/EmptyState";
import { Facts, ListRow, PagedList, StatusFilter, useStatusFilter } from "../ui/List";
import { Page } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { SESSION_LOOKS } from "./status";

export function SessionsPage() {
  const status = useStatusFilter(SESSION_LOOKS);
  const sessions = useInfiniteQuery(sessionsQuery(status));
  const isFirstVisit = !status && sessions.data?.length === 0;
  const empty = status ? (
    <EmptyState icon={Inbox} title="Nothing here">
      No session has this status now.
    </EmptyState>
  ) : (
    <EmptyState icon={GitCompareArrows} title="Correct an agent once" action={<TeachLink />}>
      Show Reflex what an agent wrote and what you changed it to. It finds the rule, proves it
      against your tests, and asks before it writes anything.
    </EmptyState>
  );
  return (
    <Page title="Sessions" action={!isFirstVisit && <TeachLink />}>
      <div className="stack">
        {!isFirstVisit && <StatusFilter looks={SESSION_LOOKS} />}
        <PagedList query={sessions} empty={empty}>
          {(session) => (
            <ListRow
              key={session.id}
              href={`/sessions/${session.id}`}
              title={<Prose text={session.title} />}
              look={SESSION_LOOKS[session.status]}
            >
              {session.summary && (
                <p className="one-line">
                  <Prose text={session.summary} />
                </p>
              )}
              <SessionFacts session={session} />
            </ListRow>
          )}
        </PagedList>
      </div>
    </Page>
  );
}

export function SessionFacts({ session }: { session: Session }) {
  return (
    <Facts>
      {session.repository_name}
      {`started by ${session.created_by}`}
      <Ago at={session.created_at} />
    </Facts>
  );
}
